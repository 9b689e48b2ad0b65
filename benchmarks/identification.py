"""Learned keys and campaigns on real responses: Leuven, Galaxy Zoo and CUB. Name some to run only those."""

import sys

import pandas as pd
from common import DATA

import crowdbayes as cb
from crowdbayes.datasets import galaxies

FOLDER = DATA / "identification"


def outcome(inquiry, truth):
    decided = inquiry.answer is not None
    right = inquiry.leader == truth
    return {"decided": decided, "right": right, "confidence": inquiry.confidence, "responses": inquiry.spent}


def describe(title, rows):
    decided = rows[rows.decided]
    print(
        f"{title}: {rows.decided.mean():.1%} decided; of those {decided.right.mean():.1%} right after "
        f"{decided.responses.mean():.1f} responses; {rows.responses.mean():.1f} over all {len(rows)}"
    )


def leuven():
    """Each person in turn answers, on a key from the other three: alone, or posing as every new worker."""
    rows = []
    for name in ("bird", "fruit", "mammal", "sport"):
        frame = pd.read_csv(FOLDER / "leuven" / f"{name}.csv").rename(columns={"candidate": "task"})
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
        describe(f"Leuven, the fourth person {how}", part)
        for name, one in part.groupby("set"):
            describe(f"  {name}", one)


def galaxy_zoo():
    votes = galaxies.galaxy_votes(FOLDER / "gz2" / "counts.csv").sample(frac=1, random_state=1)
    replayed, others = votes[:2000], votes[2000:]
    counts = others.rename_axis(columns="answer").stack()
    responses = counts.index.repeat(counts).to_frame(index=False)
    questions = {answer: question for question, answers in galaxies.TREE.items() for answer in answers}
    responses = responses.assign(question=responses.answer.map(questions), worker=responses.index)
    net = cb.NoisyOR.learn(responses, galaxies.full_vote(others), key=galaxies.galaxy_zoo(choices=True))
    crowds = galaxies.galaxy_crowds(replayed, choices=True, replace=False)
    rows = pd.DataFrame([outcome(crowd.serve(cb.Inquiry(net)), crowd.truth) for crowd in crowds])
    describe("Galaxy Zoo", rows)
    print(f"  {rows.responses.sum() / replayed.sum().sum():.1%} of the votes on the tree's eight questions")


def cub():
    """Soft answers become yes at 0.5 and above."""
    key = pd.read_csv(FOLDER / "cub200" / "matrix.csv", index_col=0)
    truth = pd.read_csv(FOLDER / "cub_s" / "truth.csv", index_col="task").label
    responses = pd.read_csv(FOLDER / "cub_s" / "answers.csv")
    responses = responses.assign(answer=responses.pop("p_yes") >= 0.5)
    declared = cb.NoisyOR.from_table(key)

    def calibration(title, rows):
        print(
            f"CUB, {title}: stated {rows.confidence.mean():.3f}, right {rows.right.mean():.3f}, "
            f"{rows.decided.mean():.1%} decided, {rows.responses.mean():.0f} responses"
        )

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
    calibration(
        "a campaign told every answer",
        results.assign(right=results.leader == truth, decided=results.answer.notna()),
    )
    half = responses.task.isin(truth.index[::2]).to_numpy()
    for title, known in (("with", truth), ("without", None)):
        nets = [(cb.NoisyOR.learn(responses[part], known, key=declared), ~part) for part in (half, ~half)]
        rows = [row for net, rest in nets for row in inquire(net, responses[rest])]
        calibration(f"inquiries, learned on the other photos {title} truth", pd.DataFrame(rows))
    calibration("lone inquiries on the bare key", pd.DataFrame(inquire(declared, responses)))


if __name__ == "__main__":
    for measure in (leuven, galaxy_zoo, cub):
        if measure.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            measure()
