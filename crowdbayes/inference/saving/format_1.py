"""Format 1 stored no answers. They are worked out here as the release that wrote it did."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from crowdbayes.core.workers.copying import Rings
from crowdbayes.models.labels.default import LabelModel
from crowdbayes.models.labels.dependence import Hedge, vote_weight
from crowdbayes.models.labels.gold_temperature import Calibration
from crowdbayes.models.labels.result import LabelsFit
from crowdbayes.models.preferences.default import PreferenceModel
from crowdbayes.models.preferences.residuals import crowd_scale
from crowdbayes.models.preferences.result import PreferencesFit
from crowdbayes.models.ratings.scale import Growth


def upgrade(contents: dict[str, Any]) -> None:
    """Give a header the entries of format 2."""
    contents.update(priors={}, unsaved=[], shown={})
    for task in contents["tasks"]:
        table = task["table"]
        task.update(arguments=task["options"], rings=Rings.none(len(table["workers"])), shown={})
        if task["kind"] == "preferences":
            task["scale"]["knows_sides"] = True
            table.update(prompts=pd.Index([]), prompt=np.full(len(table["worker"]), -1, np.int8))
        if task["built_in"] and task["kind"] == "ratings":
            task["scale"].update(growth=Growth(), is_checked=True)


def answers(fit: Any) -> dict[str, Any]:
    """Those of a task's answers that today's code would give otherwise."""
    if isinstance(fit, LabelsFit):
        return _labels(fit)
    if isinstance(fit, PreferencesFit) and "slope" in fit.sites:
        # The slope, an ability discounted for a short record, is what the votes saw.
        given = {"ability": fit.mode("slope")} if isinstance(fit.model, PreferenceModel) else {}
        return {"scale": crowd_scale(fit, given)}
    return {}


def _labels(fit: LabelsFit) -> dict[str, Any]:
    table, logits, hedge = fit.table, fit.logits(), None
    if isinstance(fit.model, LabelModel):
        shown = min(float(fit.mean("dependence")) / 0.6, 1.0) ** 2
        presumed = max(shown, min(2 * table.n_tasks / len(table), 0.75))
        hedge = Hedge(tally=3 * shown, overlap=0.1 * presumed, lure=0.0)
        weight = vote_weight(fit.mean("strength"), fit.mean("bias") if "bias" in fit.sites else None)
        gaps = -log_softmax(hedge.discounted(logits, table, weight[table.worker]), 1)
        tail = max(0.4 * presumed, 1e-9)
        logits = np.log1p(tail * (gaps - gaps.min(1, keepdims=True))) / -tail
    calibration = Calibration(hedge, tie=0.002).tempered(logits, table.gold)
    chances = calibration(logits, table, fit.model.voice)
    return {
        "calibration": calibration,
        "probabilities": pd.DataFrame(chances, fit.ids("tasks"), fit.ids("classes")),
    }
