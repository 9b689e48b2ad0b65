"""Opening the formats of earlier releases.

Format 1 stored no answers, which are worked out here as its release did. Format 2 held the calibration of
labels as one record, and no other.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from crowdbayes.core.workers.copying import Rings
from crowdbayes.models.labels.dependence import Dependence, vote_weight
from crowdbayes.models.labels.gold_regression import GoldRegression
from crowdbayes.models.labels.gold_temperature import GoldTemperature
from crowdbayes.models.labels.result import LabelsFit, Ties
from crowdbayes.models.preferences.default import PreferenceModel
from crowdbayes.models.preferences.residuals import CrowdScale, crowd_scale
from crowdbayes.models.preferences.result import PreferencesFit
from crowdbayes.models.ratings.scale import Growth
from crowdbayes.models.responses.result import ResponsesFit


def _calibration(hedge: Any, temperature: float, corrections: tuple[Any, ...], tie: float) -> dict[str, Any]:
    return {
        "dependence": hedge,
        "ties": Ties(tie),
        "gold_temperature": GoldTemperature(temperature) if temperature != 1 else None,
        "gold_regression": GoldRegression(corrections, sum(x[0] for x in corrections))
        if corrections
        else None,
    }


RECORDS = {
    "Calibration": _calibration,
    "Hedge": Dependence,
    "Correction": lambda share, trust, offsets, weights: (share, trust, offsets, weights),
}


def upgrade_header(contents: dict[str, Any]) -> None:
    """Give a header of format 1 the entries of format 2."""
    contents.update(priors={}, unsaved=[], shown={})
    for task in contents["tasks"]:
        table = task["table"]
        task.update(arguments=task["options"], rings=Rings.none(len(table["workers"])), shown={})
        if task["kind"] == "preferences":
            task["scale"]["knows_sides"] = True
            table.update(prompts=pd.Index([]), prompt=np.full(len(table["worker"]), -1, np.int8))
        if task["built_in"] and task["kind"] == "ratings":
            task["scale"].update(growth=Growth(), is_checked=True)


def upgrade_result(fit: Any, shown: dict[str, Any], version: int) -> None:
    """Give a result the calibrations that it was made with, where today's would come out otherwise."""
    fit._applied |= shown.pop("calibration", {})
    if isinstance(fit, ResponsesFit) and "probabilities" not in shown:
        fit._applied["overlap"] = None  # the site had it applied already
    if version == 1 and isinstance(fit, LabelsFit):
        _first_labels(fit)
    if version == 1 and isinstance(fit, PreferencesFit) and "slope" in fit.sites:
        # The slope, an ability discounted for a short record, is what the votes saw.
        given = {"ability": fit.mode("slope")} if isinstance(fit.model, PreferenceModel) else {}
        shown["scale"] = crowd_scale(fit, given)
        fit._applied["crowd_scale"] = CrowdScale(shown["scale"])


def _first_labels(fit: LabelsFit) -> None:
    table, dependence = fit.table, Dependence(overlap=0.1, lure=0.0).fitted(fit)
    fit._applied |= {"dependence": dependence, "ties": Ties(0.002), "gold_regression": None}
    if dependence:
        weight = vote_weight(fit.mean("strength"), fit.mean("bias") if "bias" in fit.sites else None)
        gaps = -log_softmax(dependence.discounted(fit.logits(), table, weight[table.worker]), 1)
        tail = max(0.4 * dependence.presumed, 1e-9)
        fit._logits = np.log1p(tail * (gaps - gaps.min(1, keepdims=True))) / -tail
    checks, table.checks = table.checks, table.gold  # all gold was taken for a test
    fit.applied("gold_temperature")
    table.checks = checks
