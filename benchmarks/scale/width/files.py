"""Tables, readers, plots, the report and the commands. All votes are simulated."""

import io
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import crowdbayes as cb
from benchmarks.scale import files as scale_files
from benchmarks.scale.width.ask import KEYS, Cases, new_path, responses, scratch
from benchmarks.speed import files as speed_files
from crowdbayes.datasets import simulated


def tables() -> Cases:
    for n in (3000, 1_500_000):
        for kind in scale_files.KINDS:
            table, votes = getattr(cb, kind.title()), scale_files.simulated(kind, n)
            yield f"{table.__name__} from a frame, {n:,} votes", partial(table, votes.to_pandas())
            for form, write in scale_files.WRITERS.items():
                write(votes, path := new_path(""))
                yield f"read {kind} from {form}, {n:,} votes", partial(cb.read, path)


def readers() -> Cases:
    for n in (500, 150_000):
        for name, path, _ in speed_files.written(Path(scratch().name), n):
            yield f"read {name}", partial(cb.read, path)
    for k, m in KEYS:
        yield (
            f"read a key, {k:,} x {m:,}",
            partial(cb.NoisyOR.load, speed_files.write_key(new_path(".csv"), k, m)),
        )


def drawn(plot: Callable, *arguments, **options) -> Callable:
    def draw() -> None:
        plot(*arguments, **options).figure.savefig(io.BytesIO())
        plt.close("all")

    return draw


def pictures_of_fits(tasks: int, items: int, workers: int) -> Cases:
    """The models are the quickest of their kinds, since the fits are only inputs here."""
    ability, report = simulated.abilities(workers)[0], cb.report
    votes, truth = simulated.labels(ability, tasks, votes_per_task=3)
    labels = cb.fit(cb.OneCoin(votes))
    ranking = cb.fit(cb.BradleyTerry(simulated.preferences(ability, items, 5 * items).votes))
    rough = cb.engines.MAP(tolerance=100)
    clusters = cb.fit(
        cb.GaussianSimilarity(simulated.similarities(ability, items // 10, 2 * items).votes), rough
    )
    few = simulated.labels(ability, items, votes_per_task=3).votes
    ratings = cb.fit(cb.Ratings(few.frame.assign(label=few.label)), rough)
    joint = cb.fit({"one": cb.OneCoin(few), "other": cb.OneCoin(few)}, rough)
    for name, fit in {
        "labels": labels,
        "a ranking": ranking,
        "ratings": ratings,
        "clusters": clusters,
    }.items():
        fit.tables()  # the command line has computed these for its CSV files
        yield f"report of {name}, {fit.table.describe()}", partial(report.render, fit)
    report.render(joint)  # which finds the workers' intervals
    yield f"report of a composite, {workers:,} workers", partial(report.render, joint)
    yield f"plot_ranking, {items:,} items", drawn(report.plot_ranking, ranking, top=None)
    yield f"plot_embedding, {items // 10:,} items", drawn(report.plot_embedding, clusters)
    yield f"plot_abilities, {workers:,} workers", drawn(report.plot_abilities, labels)
    yield f"plot_abilities of a composite, {workers:,} workers", drawn(report.plot_abilities, joint)
    yield f"plot_calibration, {tasks:,} tasks", drawn(report.plot_calibration, labels, truth)
    yield f"plot_convergence, {tasks:,} tasks", drawn(report.plot_convergence, labels)
    yield f"ItemPlanner, {tasks:,} tasks", partial(cb.planners.ItemPlanner().next, labels, tasks // 10)
    yield (
        f"PairPlanner, {items // 5:,} pairs of {items:,} items",
        partial(cb.planners.PairPlanner().next, ranking, items // 5),
    )


def pictures_of_a_key(key: cb.NoisyOR) -> Cases:
    evidence = dict.fromkeys(key.questions[np.flatnonzero(key.link[0])], True)
    inquiry = cb.datasets.simulated_crowds(key, 1)[0].serve(
        cb.Inquiry(key, cb.planners.Random(), budget=2000)
    )
    engines = partial(cb.compare_inference, key, evidence, samples=[100, 1000])
    planners = partial(
        cb.compare_planners, key, [cb.planners.Random()], trials=20, per_trial=True, budget=500
    )
    yield "compare_inference", engines
    yield "compare_planners", planners
    yield "plot_network", drawn(cb.report.plot_network, key, evidence)
    yield "plot_inference_error", drawn(cb.report.plot_inference_error, engines())
    yield "plot_belief", drawn(cb.report.plot_belief, inquiry)
    yield "plot_planners", drawn(cb.report.plot_planners, planners())


def command(*words) -> Callable:
    """The command in a new process. A word that is a function is called for each run."""

    def run() -> None:
        line = [sys.executable, "-m", "crowdbayes", *(str(w() if callable(w) else w) for w in words)]
        subprocess.run(line, check=True, capture_output=True, input=b"no\nquit\n")

    return run


def campaign_commands(key: cb.NoisyOR) -> Cases:
    key.save(net := new_path(".json"))
    past = responses(key, 30, 10)[0]
    past.to_csv(answers := new_path(".csv"), index=False)
    past[["task"]].drop_duplicates().to_csv(items := new_path(".csv"), index=False)
    cb.Campaign(net, items, file := new_path(".db")).close()
    for verb, *words in (
        ("create", partial(new_path, ".db"), "--key", net, "--items", items),
        ("write", file, partial(new_path, ".csv")),
        ("read", file, answers),
        ("update", file, "--release"),
        ("status", file),
        ("answer", file, "--worker", "ann"),
        ("export", file, "--out", partial(new_path, "")),
    ):
        yield f"crowdbayes campaign {verb}", command("campaign", verb, *words)


def commands() -> Cases:
    out = "--out", partial(new_path, "")
    yield "crowdbayes --help", command("--help")
    yield "crowdbayes demo", command("demo")
    for n in (500, 150_000):
        speed_files.simulated(n).to_csv(path := new_path(".csv"), index=False)
        yield f"crowdbayes aggregate, {n:,} votes", command("aggregate", path, *out)
    for paper, *words in (("bio-hmc", "--network", "6x12"), ("composite",)):
        yield (
            f"crowdbayes reproduce {paper}, one trial",
            command("reproduce", paper, *words, "--trials", 1, "--jobs", 1, *out),
        )


def cases() -> Cases:
    yield from tables()
    yield from readers()
    yield from pictures_of_fits(400, 150, 25)
    yield from pictures_of_fits(1_000_000, 100_000, 50_000)
    yield from commands()
    for k, m in KEYS:
        key = cb.datasets.random_key(k, m, seed=1)
        for name, work in (*pictures_of_a_key(key), *campaign_commands(key)):
            yield f"{name}, {k:,} x {m:,}", work
