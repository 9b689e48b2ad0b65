"""What the words in a column's name suggest. Names only propose: the cells decide."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache

from crowdbayes.tables.synonyms import (
    ANSWER_NAMES,
    RATING_NAMES,
    SYNONYMS,
    TASK_NOUNS,
    TRUTH_NAMES,
    WORKER_NOUNS,
    plain,
    words,
)


def _set(names: str) -> frozenset[str]:
    return frozenset(words(names))


IDS = _set("id idx index uid uuid key hash name no number num code pid")
WORKERS = {*WORKER_NOUNS, *words("turk expert annotater username listener reader email")}
#: Also in numbered names, as "ann1" is. Alone, one of these is a worker's own name.
NUMBERED_WORKERS = {*WORKERS, "ann", "anno", "human"}
TASKS = {*TASK_NOUNS, *words("text url stimulus stimuli clip audio segment word pair post q filename")}
ANSWERS = {"label", *ANSWER_NAMES, *RATING_NAMES, "grade"}
#: Worked out from the votes, or known beforehand.
DERIVED = {*TRUTH_NAMES, *words("gold golden true correct majority maj majorityvote consensus final")}
DERIVED |= _set("finallabel mean avg average median mode total sum count std stdev sd var variance entropy")
DERIVED |= _set("agreement aggregate aggregated agg normalized adjudicated pct percent prob num")
DERIVED |= _set("unanimous resolved reconciled")
REMARKS = _set("comment note feedback remark reason why explanation rationale justification")
#: When and how a vote was cast. A second one is the same question asked again.
OCCASIONS = _set("time timestamp date duration second elapsed rt created updated started submitted start end")
OCCASIONS |= _set("assignment hit session batch round trial repeat repetition rep replicate attempt run pass")
OCCASIONS |= _set("order position status confidence trust ip browser unnamed seed wave")
#: What is asked about an item, and what an item is made of.
ASPECTS = _set("aspect criterion criteria dimension metric attribute property facet trait measure variable")
PARTS = _set("model system sys method algorithm variant engine generator condition candidate")
PARTS |= _set("split subset dataset query")
#: Columns of these names are questions. They agree with each other as workers would, so only the name tells.
QUALITIES = _set("accuracy adequacy arousal clarity coherence consistency correctness dominance fluency")
QUALITIES |= _set("grammaticality helpfulness informativeness naturalness quality relevance valence")
COUNTS = _set("n count freq frequency nvote numvote votecount")
_SIDES = {"left": "right", "1": "2", "a": "b", "first": "second", "0": "1"}


@lru_cache(maxsize=4096)
def tokens(name: Hashable) -> tuple[str, ...]:
    """The words and numbers in a name, in lower case and singular."""
    found = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+", str(name).replace("IDs", "Ids"))
    return tuple(re.sub(r"(?<=\w[^suiy])s$", "", word.casefold()) for word in found)


def noun(name: Hashable) -> str:
    """The word that says what the column holds: "worker" in "mturk_worker_id"."""
    return next((word for word in reversed(tokens(name)) if word not in IDS), "")


def mentions(name: Hashable, vocabulary: Iterable[str]) -> bool:
    """Whether a name has one of these words. A whole sentence, such as a question, has none."""
    own = tokens(str(name).rpartition(".")[2] or name)
    return len(own) <= 4 and "?" not in str(name) and not set(own).isdisjoint(vocabulary)


def is_derived(name: Hashable) -> bool:
    return mentions(name, DERIVED) or name == "n" or re.match("n_|n[A-Z]", str(name)) is not None


def is_id(name: Hashable) -> bool:
    return (tokens(name) or ("",))[-1] in IDS


def is_count(name: Hashable) -> bool:
    return plain(name).rstrip("s") in COUNTS


def is_bookkeeping(name: Hashable) -> bool:
    return is_circumstance(name) or is_derived(name)


def is_circumstance(name: Hashable) -> bool:
    """A remark, or when and how a vote was cast. A "comment_id" is an item's."""
    return mentions(name, OCCASIONS) or (mentions(name, REMARKS) and tokens(name)[-1] not in IDS)


def for_role(names: Iterable[Hashable], role: str) -> list[Hashable]:
    """The columns named like the task, the worker or the label: the usual names first, then looser ones."""
    rank = {name: place for place, name in reversed(list(enumerate(SYNONYMS[role])))}
    ranked = {name: rank.get(plain(str(name).rpartition(".")[2]), len(rank)) for name in names}
    loose = {"task": _is_task, "worker": _is_worker, "label": _is_answer}[role]
    return sorted(
        (name for name in ranked if ranked[name] < len(rank) or loose(name)), key=ranked.__getitem__
    )


def is_usual(name: Hashable, role: str) -> bool:
    return plain(str(name).rpartition(".")[2]) in SYNONYMS[role]


def _is_worker(name: Hashable) -> bool:
    own = tokens(name)
    two_words = len(own) == 2 and (own[1] == "by" or (own[0] in WORKERS and own[1] in ("model", "llm")))
    return (
        two_words
        or own[:1] == ("prolific",)
        or (noun(name) in WORKERS and mentions(name, WORKERS) and not is_derived(name))
    )


def _is_task(name: Hashable) -> bool:
    named = noun(name) in TASKS or is_id(name)
    return named and len(tokens(name)) <= 5 and not _is_worker(name) and not is_bookkeeping(name)


def _is_answer(name: Hashable) -> bool:
    return (tokens(name) or ("",))[-1] in ANSWERS and not is_bookkeeping(name)


def twins(names: Iterable[Hashable]) -> list[tuple[Hashable, Hashable]]:
    """The pairs of names that differ only as left and right, 1 and 2, or a and b do, and have no third."""
    by_words = {tokens(name): name for name in names}
    return [
        (name, by_words[twin])
        for own, name in by_words.items()
        for j, word in enumerate(own)
        if word in _SIDES and (twin := (*own[:j], _SIDES[word], *own[j + 1 :])) in by_words
        if not any(
            (*own[:j], third, *own[j + 1 :]) in by_words
            for third in {"0": "2", "1": "03", "a": "c"}.get(word, "")
        )
    ]


def families(names: Iterable[Hashable]) -> dict[str, list[Hashable]]:
    """Columns whose names differ only in a number or a letter, under a pattern such as "rater*_label"."""
    found: dict[str, list[Hashable]] = defaultdict(list)
    for name in names:
        text = str(name)
        slots = [*re.finditer(r"\d+", text)] or [
            *re.finditer(r"(?<=[a-z _.-])[A-Z](?![a-zA-Z])|(?<=[ _.-])[a-z](?![a-zA-Z])", text)
        ]
        if slots and "*" not in text:
            slot = next((slot for slot in slots if noun(text[: slot.start()]) in NUMBERED_WORKERS), slots[-1])
            found[f"{text[: slot.start()]}*{text[slot.end() :]}"].append(name)
    return {pattern: family for pattern, family in found.items() if len(family) > 1}


def crossings(names: Sequence[Hashable]) -> Iterator[dict[str, list[Hashable]]]:
    """If the names join each of some beginnings to each of some ends: the families by either."""
    parts = [re.fullmatch(r"([^_ .*-]+)([_ .-]+)([^*]+)", str(name)) for name in names]
    if all(parts):
        for pattern in (r"*\2\3", r"\1\2*"):
            found: dict[str, list[Hashable]] = defaultdict(list)
            for name, match in zip(names, filter(None, parts), strict=True):
                found[match.expand(pattern)].append(name)
            if len(found) > 1 and len(sizes := set(map(len, found.values()))) == 1 and sizes != {1}:
                yield found
