"""Networks, their engines, planners, inquiries and campaigns. All are simulated."""

import itertools
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import crowdbayes as cb
from benchmarks import simulated
from crowdbayes.evaluation.compare_planners import every_planner
from crowdbayes.inference.network.engine import Refused, engines

Cases = Iterator[tuple[str, Callable]]

NUMBERS = itertools.count()
KEYS = ((30, 70), (1000, 5000))
#: Candidates, questions, links a candidate and positive responses.
EVIDENCE = ((18, 30, 5, 9), (1000, 5000, 8, 40), (1000, 5000, 50, 2500), (1000, 5000, 2500, 2500))
RESPONSES = 20


@cache
def scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory()


def new_path(suffix: str) -> Path:
    return Path(scratch().name, f"{next(NUMBERS)}{suffix}")


def answer(network: cb.NoisyOR, evidence: dict, method: str) -> None:
    with suppress(Refused):  # which should be prompt too
        cb.infer(network, evidence, method)


def inference() -> Cases:
    for k, m, links, positives in EVIDENCE:
        case = simulated.network(k, m, links, positives, prior=1 / k, seed=1)
        size = f"{k:,} x {m:,}, {links:,} links a candidate, {positives:,} positives"
        for method in ("auto", *engines()) if positives < 100 else ("auto",):
            yield f"infer, {method}, {size}", partial(answer, *case, method)
        yield f"infer, exactly one, {size}", partial(cb.infer, *case, exactly_one=True)


def declaring(key: cb.NoisyOR) -> Cases:
    graph = nx.DiGraph(
        zip(*map(pd.Index.take, (key.candidates, key.questions), key.link.nonzero()), strict=True)
    )
    yield "from_table", partial(cb.NoisyOR.from_table, key.to_table())
    yield "from_graph", partial(cb.NoisyOR.from_graph, graph)
    yield "to_pgmpy", key.to_pgmpy
    yield "from_pgmpy", partial(cb.NoisyOR.from_pgmpy, key.to_pgmpy())
    yield "print", partial(repr, key)
    for suffix in (".json", ".xml"):
        key.save(path := new_path(suffix))
        yield f"save {suffix}", partial(key.save, path)
        yield f"load {suffix}", partial(cb.NoisyOR.load, path)


def responses(key: cb.NoisyOR, items: int, each: int) -> tuple[pd.DataFrame, pd.Series]:
    """Answers that are wrong one time in ten, a third of them to the item's own questions; and the truth."""
    random = np.random.default_rng(0)
    truth, task = random.integers(len(key.candidates), size=items), np.arange(items).repeat(each)
    own = np.concatenate([random.choice(np.flatnonzero(key.link[k]), each) for k in truth])
    question = np.where(
        random.random(len(task)) < 1 / 3, own, random.integers(len(key.questions), size=len(task))
    )
    columns = {
        "task": task,
        "worker": random.integers(200, size=len(task)),
        "question": key.questions[question],
        "answer": (key.link[truth[task], question] > 0) ^ (random.random(len(task)) < 0.1),
    }
    return pd.DataFrame(columns), pd.Series(key.candidates[truth])


def learning() -> Cases:
    for shape, items in (((12, 20), 200), ((100, 200), 2000)):
        key = cb.datasets.random_key(*shape, seed=1)
        past, truth = responses(key, items, 25)
        size = f"{shape[0]} x {shape[1]}, {len(past):,} responses"
        yield f"learn with truth, {size}", partial(cb.NoisyOR.learn, past, truth)
        yield f"learn from a key, {size}", partial(cb.NoisyOR.learn, past, key=key)
        yield f"learn from neither, {size}", partial(cb.NoisyOR.learn, past, candidates=12)
    key = cb.datasets.random_key(*KEYS[-1], seed=1)
    past, truth = responses(key, 2000, 25)
    yield "learn with both, 1,000 x 5,000, 50,000 responses", partial(cb.NoisyOR.learn, past, truth, key=key)


def inquiries(key: cb.NoisyOR) -> Cases:
    (crowd,) = cb.datasets.simulated_crowds(key, 1)

    def inquire(net: cb.NoisyOR = key, **options) -> cb.Inquiry:
        return crowd.serve(cb.Inquiry(net, budget=RESPONSES, **options))

    ended = inquire()
    for name, planner in every_planner().items():
        yield f"{RESPONSES} responses, {name}", partial(inquire, planner=planner, noise=0.2)
    yield f"{RESPONSES} responses, noise unknown", inquire
    yield (
        f"{RESPONSES} responses, with departures",
        partial(inquire, key.replace(departure=0.02, unlisted=0.05)),
    )
    yield (
        f"{RESPONSES} responses, several causes",
        partial(inquire, key.replace(prior=1e-4), exactly_one=False),
    )
    yield "first Inquiry", lambda: cb.Inquiry(key.replace())
    yield "explain and history", lambda: (str(ended.explain()), ended.history)


def campaigns(key: cb.NoisyOR) -> Cases:
    items, past = range(20 * len(key.candidates)), responses(key, 100, 10)[0]

    def begun() -> cb.Campaign:
        return cb.Campaign(key, items, new_path(".db"))

    def ask_and_tell() -> None:
        with begun() as campaign:
            for worker in range(RESPONSES):
                campaign.tell(worker, *campaign.ask(worker), worker % 5 == 0)

    def rounds() -> None:
        with begun() as campaign:
            campaign.read_round(campaign.write_round(None, 500).assign(worker="ann", answer="no"))

    def reopen() -> tuple:
        with cb.Campaign.open(path) as campaign:
            return campaign.status, campaign.results, campaign.workers, campaign.responses, campaign.belief(0)

    with cb.Campaign(key, items, path := new_path(".db")) as campaign:
        campaign.read_round(past)
    yield f"Campaign of {len(items):,} items, {RESPONSES} asks and tells", ask_and_tell
    yield f"Campaign of {len(items):,} items, a round of 500", rounds
    yield f"Campaign of {len(past):,} responses, open and summarise", reopen


def cases() -> Cases:
    yield from inference()
    yield from learning()
    for k, m in KEYS:
        key = cb.datasets.random_key(k, m, seed=1)
        for name, work in itertools.chain(declaring(key), inquiries(key), campaigns(key)):
            yield f"{name}, {k:,} x {m:,}", work
