"""The approximate engines of a network, and how right their stated errors are."""

import numpy as np

import crowdbayes as cb
from benchmarks import simulated
from benchmarks.timing import cpu_seconds


def engines():
    """Medians over 24 simulated networks of 45 x 60 with 16 positive responses, against the exact answer."""
    cases = [
        simulated.network(45, 60, 8, 16, prior, leak, seed)
        for prior, leak in ((0.05, 0.01), (1e-3, 0), (1e-4, 1e-3))
        for seed in range(10, 18)
    ]
    exact = [cb.infer(*case) for case in cases]
    for method in ("gibbs", "importance", "variational"):
        seconds, worst, off, within, covered = [], [], [], [], []
        for seed, (case, truth) in enumerate(zip(cases, exact, strict=True)):
            took, found = cpu_seconds(cb.infer, *case, method, seed=seed)
            error, width = abs(found.marginals - truth.marginals), 2 if found.samples else 1
            seconds.append(took)
            worst.append(error.max())
            off.append(abs(found.log_evidence - truth.log_evidence))
            within.extend((error <= width * found.error)[found.error > 0])
            covered.append(off[-1] <= width * found.log_evidence_error)
        yield {
            "engine": method,
            "CPU seconds": np.median(seconds),
            "largest marginal error": np.median(worst),
            "worst": max(worst),
            "within the stated range": np.mean(within),
            "log evidence error": np.median(off),
            "cases within its range": sum(covered),
        }


def many_causes():
    """Inquiries into 134 independent causes at a prior of 0.01, with 405 questions, on simulated patients."""
    keys = {"plain": cb.datasets.random_key(134, 405).replace(prior=0.01), "shared": shared_symptoms()}
    for key, noise, given, confidence, trials in (
        ("shared", 0.1, True, 0.8, 150),
        ("shared", 0.1, False, 0.98, 60),
        ("plain", 0.1, True, 0.98, 60),
    ):
        random, options = (
            np.random.default_rng(1),
            {"confidence": confidence, "noise": noise if given else None},
        )
        ended = [cpu_seconds(diagnosed, keys[key], noise, random, options) for _ in range(trials)]
        decided = [(inquiry, truth) for _, (inquiry, truth) in ended if inquiry.answer is not None]
        responses = sum(len(inquiry.responses) for _, (inquiry, _) in ended)
        yield {
            "key": key,
            "noise": f"{noise}, {'given' if given else 'not given'}",
            "trials": trials,
            "decided": len(decided),
            "right": sum(inquiry.answer == truth for inquiry, truth in decided),
            "stated": sum(inquiry.confidence for inquiry, _ in decided),
            "responses": responses / trials,
            "CPU seconds a response": sum(seconds for seconds, _ in ended) / responses,
        }


def shared_symptoms():
    """Each cause has 8 to 20 symptoms, of links from 0.3 to 0.95, and a few symptoms have many causes."""
    random, link, commonness = np.random.default_rng(0), np.zeros((134, 405)), np.arange(1, 406) ** -0.8
    for row in link:
        own = random.choice(405, random.integers(8, 21), replace=False, p=commonness / commonness.sum())
        row[own] = random.uniform(0.3, 0.95, len(own))
    return cb.NoisyOR.from_table(link, prior=0.01)


def diagnosed(net, noise, random, options):
    """An inquiry of at most 300 responses into one patient, and the causes that they have."""
    present = random.random(len(net.prior)) < net.prior
    traits = random.random(len(net.leak)) > (1 - net.link[present]).prod(axis=0)
    inquiry, worker = cb.Inquiry(net, exactly_one=False, budget=300, **options), 0
    while not inquiry.done:
        if (question := inquiry.ask(worker)) is None:
            worker += 1
        else:
            m = net.question_index(question)
            inquiry.tell(
                worker, question, (traits[m] or random.random() < net.leak[m]) != (random.random() < noise)
            )
    return inquiry, tuple(net.candidates[present].tolist())


SECTIONS = [engines, many_causes]
