// Tables come as columns of JSON, and only the page in view becomes elements. Text never becomes markup.
"use strict";
const PAGE = 15;
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const isText = column => column.decimals === undefined;
const digits = (value, n = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: n, maximumFractionDigits: n, signDisplay: "negative" });

function cell(column, row) {
  const value = column.values[row];
  if (isText(column)) return element("td", {}, element("bdi", {}, value));
  let text = "";
  if (value !== null) text = column.share ? `${digits(100 * value, 1)}%` : digits(value, column.decimals);
  if (column.name === "confidence" && text === "100.0%") text = ">99.9%";
  return element("td", { className: "number" }, text);
}

// A function from a row to its drawn interval, on one scale for the whole table.
function intervals([estimate, low, high]) {
  const least = low.reduce((a, b) => Math.min(a, b ?? a), Infinity);
  const span = high.reduce((a, b) => Math.max(a, b ?? a), -Infinity) - least || 1;
  const along = value => `${100 * (value - least) / span}%`;
  return row => element("td", { className: "interval" }, element("div", {},
    element("i", { style: `left:${along(low[row])};width:${along(least + high[row] - low[row])}` }),
    element("b", { style: `left:${along(estimate[row])}` })));
}

function mount(host) {
  const { columns, interval } = JSON.parse(host.firstElementChild.textContent);
  const draw = interval.length ? intervals(interval.map(k => columns[k].values)) : null;
  const order = columns[0].values.map((_, row) => row);
  let rows = order, page = 0, folded;

  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search", oninput: filter });
  const status = element("output", {});
  const turn = (text, step) => element("button", { onclick: () => show(page + step) }, text);
  const back = turn("Previous", -1), forward = turn("Next", 1), body = element("tbody", {});
  const heads = columns.map((column, k) => element("th", { className: isText(column) ? "" : "number" },
    element("button", { onclick: () => sort(k) }, column.name)));

  function show(wanted) {
    page = wanted;
    const first = page * PAGE, shown = rows.slice(first, first + PAGE), last = first + shown.length;
    body.replaceChildren(...shown.map(row =>
      element("tr", {}, ...columns.map(column => cell(column, row)), ...(draw ? [draw(row)] : []))));
    status.value = shown.length ? `${digits(first + 1)} to ${digits(last)} of ${digits(rows.length)}` : "No match";
    back.disabled = page === 0;
    forward.disabled = last >= rows.length;
  }

  // Whole cells come before parts of cells, or the id 7 would be lost among 17 and 70.
  function filter() {
    const query = search.value.trim().toLowerCase(), whole = [], partial = [];
    folded ??= columns.filter(isText).map(column => column.values.map(text => text.toLowerCase()));
    for (const row of order) {
      if (!query || folded.some(texts => texts[row] === query)) whole.push(row);
      else if (folded.some(texts => texts[row].includes(query))) partial.push(row);
    }
    rows = whole.concat(partial);
    show(0);
  }

  function sort(k) {
    const sign = heads[k].ariaSort === "ascending" ? -1 : 1, { values } = columns[k];
    const compare = isText(columns[k]) ? collator.compare : (a, b) => a - b;
    heads.forEach(head => head.removeAttribute("aria-sort"));
    heads[k].ariaSort = sign > 0 ? "ascending" : "descending";
    order.sort((a, b) => sign * compare(values[a], values[b]));
    filter();
  }

  const head = element("tr", {}, ...heads, ...(draw ? [element("th", {}, "90% interval")] : []));
  host.replaceChildren(
    ...(order.length > PAGE ? [element("div", { className: "controls" }, search, status, back, forward)] : []),
    element("div", { className: "scroll" }, element("table", {}, element("thead", {}, head), body)));
  show(0);
}

document.querySelectorAll(".table").forEach(mount);
