"""Inquiries, campaigns and learned keys. Leuven and the birds are real, and the other cases simulated."""

import itertools
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from unittest import mock

import numpy as np
import pandas as pd

import crowdbayes as cb
from benchmarks import real
from benchmarks.ablations.ablation import Patch, change
from crowdbayes.inference.beliefs.item import Grid
from crowdbayes.inference.learning.lesson import Lesson

ANIMALS = {
    "empty": "",
    "wildebeest": "animal horns mane big dark",
    "zebra": "animal stripes mane big",
    "gazelle": "animal horns",
    "buffalo": "animal horns big",
    "lion": "animal catlike big",
    "leopard": "animal catlike spots",
    "jackal": "animal bushy",
}
TRAPS = pd.Series(ANIMALS).str.get_dummies(" ")
NOISE = 0.04 + 0.01 * np.arange(8)


def ticks(rng, candidates, questions):
    key = pd.DataFrame(rng.random((candidates, questions)) < 0.35).astype(int)
    return key.add_prefix("q").rename(index="c{}".format)


def mostly(rng, key, name, share, items):
    return np.where(rng.random(items) < share, name, rng.choice(key.index, items))


def campaign(rng, key, shown, truth, noise=NOISE, rounds=False, lazy=np.inf, budget=4000):
    """Simulated workers answer from what each item shows. Worker 0 says only no after `lazy` answers."""
    shown, given = shown.astype(bool).to_dict("records"), itertools.count()
    run, sheets = cb.Campaign(key, range(len(shown)), budget=budget), 0

    def answer(worker, item, question):
        return (shown[item][question] ^ (rng.random() < noise[worker])) and (worker > 0 or next(given) < lazy)

    while rounds and len(sheet := run.write_round(None, workers=range(len(noise)))):
        rows, sheets = sheet[["worker", "task", "question"]].to_numpy(), sheets + 1
        run.read_round(sheet.assign(answer=[answer(int(w), item, q) for w, item, q in rows]))
    while not run.done:
        for worker in range(len(noise)):
            if asked := run.ask(worker):
                run.tell(worker, *asked, answer(worker, *asked))
    found = run.answers
    truth = [name if name in run.net.candidates else "none of these" for name in truth]
    return scored(found.assign(truth=truth)) | ({"rounds": sheets} if rounds else {})


def scored(found):
    """Shares of all the items: decided rightly, and decided wrongly."""
    decided, right = found.answer.notna(), found.leader == found.truth
    shares = {
        "right": (decided & right).mean(),
        "wrong": (decided & ~right).mean(),
        "cost": found.responses.mean(),
    }
    return shares | {"stated": found.confidence.mean(), "leader": right.mean()}


def inquiries(net, crowds, **options):
    ended = [crowd.serve(cb.Inquiry(net.replace(), **options)) for crowd in crowds]
    rows = [(one.answer, one.leader, len(one.responses), one.confidence) for one in ended]
    found = pd.DataFrame(rows, columns=["answer", "leader", "responses", "confidence"])
    found["truth"] = [crowd.truth for crowd in crowds]
    return scored(found)


def sound(rng, items=60, **how):
    key = ticks(rng, 10, 16)
    truth = rng.choice(key.index, items)
    return campaign(rng, key, key.loc[truth], truth, **how)


def few_items(rng):
    return sound(rng, 6, noise=[0.1] * 5 + [0.3, 0.5, 0.9])


def guessers(rng):
    return sound(rng, 6, noise=[0.5] * 8, budget=400)


def guessers_on_two(rng):
    return sound(rng, 2, noise=[0.5] * 10, budget=300)


def lazy_worker(rng):
    return sound(rng, 100, noise=NOISE[:3], lazy=60)


def empty_photos(rng, **how):
    truth = np.r_[["empty"] * 10, mostly(rng, TRAPS, "empty", 0.8, 110)]
    return campaign(rng, TRAPS, TRAPS.loc[truth], truth, **how)


def rare_animals(rng):
    truth = mostly(rng, TRAPS, "empty", 0.93, 200)
    return campaign(rng, TRAPS, TRAPS.loc[truth], truth)


def in_rounds(rng):
    return empty_photos(rng, rounds=True)


def one_volunteer(rng):
    truth = ["empty"] * 2 + [*rng.choice(TRAPS.index, 24)]
    return campaign(rng, TRAPS, TRAPS.loc[truth], truth, noise=[0.02])


def typos(rng):
    key = ticks(rng, 12, 20)
    truth, typed, wrong = (
        mostly(rng, key, "c0", 0.4, 80),
        key.copy(),
        rng.choice(key.columns, 3, replace=False),
    )
    typed.loc["c0", wrong] = 1 - key.loc["c0", wrong]
    return campaign(rng, typed, key.loc[truth], truth)


def missing_neighbour(rng):
    truth = mostly(rng, TRAPS, missing := rng.choice(["empty", "wildebeest"]), 0.4, 80)
    return campaign(rng, TRAPS.drop(missing), TRAPS.loc[truth], truth)


def missing_kind(rng):
    key = ticks(rng, 11, 24)
    truth = mostly(rng, key, "c0", 0.25, 80)
    return campaign(rng, key[1:], key.loc[truth], truth)


def lone(rng, noise=0.1, departure=0.0):
    net = cb.NoisyOR.from_table(ticks(rng, 20, 24))
    crowds = cb.datasets.simulated_crowds(net.replace(departure=departure), 30, noise, rng.integers(1000))
    return inquiries(net, crowds, budget=150)


def lone_departing(rng):
    return lone(rng, departure=0.1)


def worse_crowd(rng):
    """A key learned from people who err at 0.1, and used on people who err at 0.3."""
    key = ticks(rng, 8, 16)
    truth = pd.Series(rng.choice(key.index, 80))
    cells = key.loc[truth].reset_index(drop=True).rename_axis(index="task", columns="question").stack()
    votes = [(cells ^ (rng.random(len(cells)) < 0.1)).rename("answer").reset_index() for _ in range(2)]
    past = pd.concat(votes, keys=["ann", "bob"], names=["worker"]).reset_index("worker")
    net = cb.NoisyOR.learn(past, truth)
    return inquiries(net, cb.datasets.simulated_crowds(cb.NoisyOR.from_table(key), 30, 0.3), budget=150)


def leuven(rng):
    """A key from three people, and the fourth as every new worker."""
    frame = pd.read_csv(real.path(f"identification/leuven/{rng.choice(['bird', 'fruit', 'mammal'])}.csv"))
    frame, truth = (
        frame.rename(columns={"candidate": "task"}),
        pd.Series(dict(zip(frame.candidate, frame.candidate, strict=True))),
    )
    own = frame.worker == rng.choice(frame.worker.unique())
    net = cb.NoisyOR.learn(frame[~own], truth)
    return inquiries(net, cb.datasets.replayed_crowds(net, frame[own], truth, replace=True))


def birds(rng, learn=False):
    """Twelve CUB photos, on the bare key or on one learned from the other photos."""
    net = cb.NoisyOR.load(real.path("identification/cub200/matrix.csv"))
    truth = pd.read_csv(real.path("identification/cub_s/truth.csv"), index_col="task").label
    frame, some = (
        pd.read_csv(real.path("identification/cub_s/answers.csv")),
        truth.sample(12, random_state=rng),
    )
    frame["answer"] = frame.pop("p_yes") >= 0.5
    net = cb.NoisyOR.learn(frame[~frame.task.isin(some.index)], key=net) if learn else net
    return inquiries(net, cb.datasets.replayed_crowds(net, frame, some), budget=60)


def learned_birds(rng):
    return birds(rng, learn=True)


class Unheld(Lesson):
    step_holding_the_key = Lesson.step


def everywhere(name: str, value: object) -> Patch:
    """A name stands for another value, in every module of asking that has it."""

    @contextmanager
    def patch() -> Iterator[None]:
        folders = "collection", "inference.beliefs", "inference.learning"
        packages = [import_module(f"crowdbayes.{folder}") for folder in folders]
        names = [x.name for own in packages for x in pkgutil.walk_packages(own.__path__, f"{own.__name__}.")]
        if not (modules := [module for module in map(import_module, names) if name in vars(module)]):
            raise LookupError(f"no module of asking has {name}")
        with ExitStack() as stack:
            for module in modules:
                stack.enter_context(mock.patch.object(module, name, value))
            yield

    return patch


def measured(case: Callable) -> pd.DataFrame:
    seeds = 8 if case in (guessers, guessers_on_two, few_items, missing_kind) else 3
    return pd.DataFrame(case(np.random.default_rng(seed)) for seed in range(seeds))


usual = cache(measured)


class Asking:
    """A section with a row for each case that the part was made for."""

    def __init__(self, name: str, patch: Patch, *cases: Callable) -> None:
        self.__name__, self.__doc__, self.patch, self.cases = name, None, patch, cases

    def __call__(self) -> Iterator[dict]:
        for case in self.cases:
            with self.patch():
                without = measured(case)
            yield {"part": self.__name__, "case": case.__name__, "change": change(usual(case), without)}


SECTIONS = [
    Asking("quick_unlisted_row", everywhere("UNLISTED_ITEMS", 20), missing_kind),
    Asking("items_at_stake", everywhere("ITEMS_AT_STAKE", np.inf), missing_neighbour, sound),
    Asking("lookalikes", everywhere("MOST_LOOKALIKES", 0), missing_neighbour, typos),
    Asking("sorting_the_unlisted", everywhere("sort_the_unlisted", lambda lesson: None), typos),
    Asking("holding_the_key", everywhere("Lesson", Unheld), missing_kind),
    Asking("variety", everywhere("VARIETY", 0), missing_kind),
    Asking("pilot", everywhere("PILOT_ROUNDS", 0), in_rounds),
    Asking("guessing_crowd", everywhere("GUESSING", -np.inf), guessers_on_two, guessers),
    Asking("common_error_rate", everywhere("CERTAIN", -np.inf), few_items, one_volunteer),
    Asking("runs_left_out", everywhere("UNLIKELY", np.inf), lazy_worker),
    Asking("least_need", everywhere("LEAST_NEED", 0), rare_animals),
    Asking("varied_overlap", everywhere("VARIED_OVERLAP", 0), birds),
    Asking("roughness", everywhere("ROUGHNESS", Grid.at(0)), lone_departing, lone),
    Asking("patience", everywhere("PATIENCE", 1e9), lone_departing),
    Asking("worse_crowd", everywhere("ADDED_NOISE", Grid.at(0)), worse_crowd, leuven),
    Asking("shared_disagreement", everywhere("MOST_SHARED", 0), leuven),
    Asking("unlisted_without_a_key", everywhere("UNLISTED_WITHOUT_KEY", 0.05), leuven),
    Asking("hard_items", everywhere("HARD_ITEMS", 0), learned_birds),
]
