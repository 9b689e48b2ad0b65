"""Learned keys and campaigns on real responses: Leuven, Galaxy Zoo and CUB."""

import pandas as pd

import crowdbayes as cb
from benchmarks import real
from crowdbayes.datasets import galaxies


def path(name):
    return real.path(f"identification/{name}")


def outcome(inquiry, truth):
    decided = inquiry.answer is not None
    right = inquiry.leader == truth
    return {"decided": decided, "right": right, "confidence": inquiry.confidence, "responses": inquiry.spent}


def summary(rows):
    decided = rows[rows.decided]
    return {
        **rows.mean(),
        "right if decided": decided.right.mean(),
        "responses if decided": decided.responses.mean(),
        "items": len(rows),
    }


def leuven():
    """Each person in turn answers, on a key from the other three: alone, or posing as every new worker."""
    rows = []
    for name in ("bird", "fruit", "mammal", "sport"):
        frame = pd.read_csv(path(f"leuven/{name}.csv")).rename(columns={"candidate": "task"})
        for person, own in frame.groupby("worker"):
            net = cb.NoisyOR.learn(frame[frame.worker != person], {task: task for task in frame.task})
            for truth, answers in own.pivot(index="task", columns="question", values="answer").iterrows():
                for how, workers in (("as every worker", None), ("alone", 1)):
                    inquiry, worker = cb.Inquiry(net, workers=workers), 0
                    while not inquiry.done:
                        if (question := inquiry.ask(worker)) is None:
                            worker += 1
                        else:
                            inquiry.tell(worker, question, answers[question])
                    rows.append({"set": name, "how": how, **outcome(inquiry, truth)})
    for how, part in pd.DataFrame(rows).groupby("how"):
        for name, one in [("all", part), *part.groupby("set")]:
            yield {"the fourth person": how, "set": name} | summary(one.drop(columns=["set", "how"]))


def galaxy_zoo():
    """Inquiries replay the votes on 2,000 galaxies, with a key learned from the other galaxies."""
    votes = galaxies.galaxy_votes(path("gz2/counts.csv")).sample(frac=1, random_state=1)
    replayed, others = votes[:2000], votes[2000:]
    counts = others.rename_axis(columns="answer").stack()
    responses = counts.index.repeat(counts).to_frame(index=False)
    questions = {answer: question for question, answers in galaxies.TREE.items() for answer in answers}
    responses = responses.assign(question=responses.answer.map(questions), worker=responses.index)
    net = cb.NoisyOR.learn(responses, galaxies.full_vote(others), key=galaxies.galaxy_zoo(choices=True))
    crowds = galaxies.galaxy_crowds(replayed, choices=True, replace=False)
    rows = pd.DataFrame([outcome(crowd.serve(cb.Inquiry(net)), crowd.truth) for crowd in crowds])
    yield summary(rows) | {"share of the votes on the tree": rows.responses.sum() / replayed.sum().sum()}


def cub():
    """The CUB birds. Soft answers become yes at 0.5 and above."""
    key = pd.read_csv(path("cub200/matrix.csv"), index_col=0)
    truth = pd.read_csv(path("cub_s/truth.csv"), index_col="task").label
    responses = pd.read_csv(path("cub_s/answers.csv"))
    responses = responses.assign(answer=responses.pop("p_yes") >= 0.5)
    declared = cb.NoisyOR.from_table(key)

    def inquire(net, photos):
        for photo, own in photos.groupby("task"):
            inquiry = cb.Inquiry(net, workers=own.worker.nunique())
            for worker, sheet in own.groupby("worker"):
                answers = dict(zip(sheet.question, sheet.answer, strict=True))
                while (question := inquiry.ask(worker)) is not None:
                    inquiry.tell(worker, question, answers[question])
            yield outcome(inquiry, truth[photo])

    campaign = cb.Campaign(declared, truth.index)
    campaign.read_round(responses)
    results = campaign.results
    rows = results[["confidence", "responses"]].assign(
        decided=results.answer.notna(), right=results.leader == truth
    )
    yield {"how": "a campaign told every answer"} | summary(
        rows[["decided", "right", "confidence", "responses"]]
    )
    half = responses.task.isin(truth.index[::2]).to_numpy()
    for title, known in (("with", truth), ("without", None)):
        nets = [(cb.NoisyOR.learn(responses[part], known, key=declared), ~part) for part in (half, ~half)]
        rows = [row for net, rest in nets for row in inquire(net, responses[rest])]
        yield {"how": f"inquiries, learned on the other photos {title} truth"} | summary(pd.DataFrame(rows))
    yield {"how": "lone inquiries on the bare key"} | summary(pd.DataFrame(inquire(declared, responses)))


SECTIONS = [leuven, galaxy_zoo, cub]
