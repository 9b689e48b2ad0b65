"""Write the samples for today's fit format, from simulated votes. Run it once, when the version goes up."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from pyro.distributions import Normal

import crowdbayes as cb
from crowdbayes.core.kind import BUILT_IN
from crowdbayes.datasets import simulated
from crowdbayes.inference.saving import VERSION

#: Few draws keep the samples small.
FEW_DRAWS = 4
MODELS = {
    model.__name__: model for kind in map(cb.Kind.named, BUILT_IN) for model in map(kind.model, kind.models)
}


def fits():
    ability = simulated.abilities(6, 3)
    labels, truth = simulated.labels(ability[0], 16, votes_per_task=4)
    duels, stars = simulated.preferences(ability[1], 5, 80).votes, labels.task % 4 + labels.label
    answers = labels.frame.assign(question="striped", answer=labels.label == 0).drop(columns="label")
    tables = {
        "labels": labels,
        "preferences": cb.Preferences(duels.frame.assign(task=np.arange(len(duels)) % 9)),
        "similarities": simulated.similarities(ability[2], 8, 80, n_clusters=2).votes,
        "ratings": cb.Ratings(labels.frame.assign(label=stars)),
        "responses": cb.Responses(answers),
    }
    key = cb.NoisyOR.from_table(pd.DataFrame({"striped": [1, 0]}, ["zebra", "horse"]))
    for name, model in MODELS.items():
        yield name, cb.fit(model(tables[model.takes.kind], *[key] * (name == "ResponseModel")))
    yield "labels_with_gold", (with_gold := cb.fit(cb.Labels(labels.frame, gold=truth[:8])))
    yield "scored_labels", with_gold.score(labels.frame[::2])
    yield (
        "ratings_with_gold",
        cb.fit(cb.Ratings(tables["ratings"].frame, gold=pd.Series(2.0, truth.index[:3]))),
    )
    yield "item_priors", cb.fit(cb.HBTL(duels, priors={"score": Normal(torch.linspace(-1, 1, 5), 0.5)}))
    yield "uncalibrated", cb.fit(with_gold.table, calibration=None)
    del tables["responses"]
    yield "composite_by_laplace", cb.fit(tables, cb.engines.Laplace(draws=FEW_DRAWS))


def shown(fit):
    votes = fit.table.frame.to_csv(index=False, lineterminator="\n")
    names = ("labels", "confidence", "scores", "values", "clusters")
    return {name: getattr(fit, name).tolist() for name in names if hasattr(fit, name)} | {
        "votes": hashlib.sha256(votes.encode()).hexdigest()[:16],
        "draws": {site: np.abs(fit.draws(site)).sum().item() for site in fit.sites},
        "workers": fit.workers.round(6).to_csv(lineterminator="\n"),
        "calibration": list(fit.calibration),
    }


if __name__ == "__main__":
    (folder := Path(__file__).parent / f"fit_{VERSION}").mkdir()
    lines = []
    for name, whole in fits():
        whole.posterior.n_draws = FEW_DRAWS
        whole.save(path := folder / f"{name}.npz")
        with np.load(path) as archive:
            arrays = dict(archive)
        np.savez_compressed(path, **arrays)
        tasks = whole if isinstance(whole, Mapping) else {"": whole}
        lines.append(f'"{name}": {json.dumps({task: shown(fit) for task, fit in tasks.items()})}')
    (folder / "shown.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
