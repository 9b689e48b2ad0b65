import shutil

import numpy as np
import pandas as pd
import pytest

import crowdbayes as cb

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MARKUP = [
    "</script><script>document.title='ran'</script>",
    "<img src=absent.png onerror=\"document.title='ran'\">",
    '"><marquee><!--<script>',
    "</title></noscript><marquee>{{ 7 * 7 }} &amp; ü",
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and afterwards checks that it logged no error and asked for nothing but itself."""
    path, faults, requests, pages = tmp_path / "report.html", [], set(), []

    def visit(html, **options):
        path.write_text(html, encoding="utf-8")
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.add(request.url))
        page.goto(path.as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert faults == []
    assert requests == {path.as_uri()}


def part(page, title):
    return page.locator(f'section:has(> h2:text-is("{title}"))').first


def column(table, number):
    return table.locator(f"tbody tr > :nth-child({number})").all_text_contents()


def test_a_hundred_thousand_items_can_be_paged_searched_and_sorted(visit):
    task = np.arange(100_000)
    frame = pd.DataFrame({"task": task, "worker": task % 50, "label": np.where(task % 1000, "cat", "Okapi")})
    frame.loc[len(frame)] = [54321, 0, "cat"]
    page = visit(cb.report.render(cb.fit(cb.MajorityVote(frame))))
    table = part(page, "Labels")
    status, search = table.locator("output"), table.get_by_role("searchbox")
    assert page.locator("*").count() < 2000

    table.get_by_role("button", name="Next").click()
    assert status.text_content() == "16 to 30 of 100,000"
    assert column(table, 1) == [str(n) for n in range(15, 30)]
    search.fill("okapi")
    assert status.text_content() == "1 to 15 of 100"
    search.fill("no such task")
    assert status.text_content() == "No match"
    search.fill("")
    for name, first in (("votes", "54321"), ("task", "99999")):
        table.get_by_role("button", name=name).dblclick()
        assert column(table, 1)[0] == first
    search.fill("7")
    assert column(table, 1)[:2] == ["7", "99997"]


def test_an_interval_is_drawn_where_its_numbers_say(visit, joint):
    ranking = joint["preferences"].ranking
    table = part(visit(cb.report.render(joint)), "Ranking")
    assert list(map(float, column(table, 3))) == pytest.approx(list(ranking["score"][:15]), abs=0.006)
    track, bar = (table.locator(f".interval {tag}").nth(3).bounding_box() for tag in ("div", "i"))
    drawn = (np.array([0, bar["width"]]) + bar["x"] - track["x"]) / track["width"]
    least, most = ranking["low"].min(), ranking["high"].max()
    assert least + drawn * (most - least) == pytest.approx(ranking[["low", "high"]].to_numpy()[3], abs=0.02)


@pytest.mark.parametrize("scripts", [True, False])
def test_users_text_stays_text(visit, scripts):
    rows = [(worker, a, b, a) for worker in MARKUP for a in MARKUP for b in MARKUP if a < b]
    pairs = pd.DataFrame(rows, columns=["worker", "left", "right", "label"])
    labels = cb.Labels(pairs[["worker", "left", "label"]].rename(columns={"left": "task"}))
    labels.notes.append(MARKUP[1])
    tables = [labels, cb.Preferences(pairs), cb.Similarities(pairs.assign(label=1))]
    html = cb.report.render(cb.fit(dict(zip(MARKUP, tables, strict=False))), title=MARKUP[3])
    page = visit(html, java_script_enabled=scripts)
    assert page.title() == MARKUP[3]
    assert page.locator("img, marquee").count() == 0
    assert page.locator("script:not([type])").count() == 1
    assert page.locator("summary").all_text_contents()[:3] == MARKUP[:3]
    assert MARKUP[1] in page.locator("li").all_text_contents()
    assert column(part(page, "Ranking"), 1) == sorted(MARKUP)


def test_it_fits_a_phone(visit, joint):
    page = visit(cb.report.render(joint, title="x" * 200), viewport={"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
