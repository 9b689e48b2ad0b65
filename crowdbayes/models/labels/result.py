"""The result of a model for labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crowdbayes.core.calibration import Calibration
from crowdbayes.core.results.fit import Fit
from crowdbayes.core.workers.flags import confusions, judge_workers
from crowdbayes.models.labels.agreement import against_the_others, krippendorff_alpha
from crowdbayes.models.labels.checking import VoteCounts
from crowdbayes.models.labels.expected_errors import ExpectedErrors, expected_errors, prior_sample_size
from crowdbayes.models.labels.gold_regression import GoldRegression
from crowdbayes.models.labels.gold_temperature import GoldTemperature
from crowdbayes.models.labels.tally import softmax
from crowdbayes.models.labels.votes import Labels


@dataclass(frozen=True)
class Ties(Calibration):
    """Classes whose logits differ by less than the optimiser can resolve are tied."""

    name, corrects = "ties", "gaps"

    tolerance: float = 0.01

    def __call__(self, fit: Any, gaps: np.ndarray) -> np.ndarray:
        gaps[gaps < self.tolerance] = 0.0
        return gaps


class LabelsFit(Fit[Labels]):
    """Each task's most probable class and how sure it is, read from the model's output "label_logits"."""

    reads = "label_logits"
    calibrations = (Ties(), GoldTemperature(), GoldRegression(), VoteCounts(), *Fit.calibrations)
    correctable = ("abilities", "logits", "gaps", "temperature", "probabilities", "predictive")
    shown = ("probabilities", "expected_errors", "workers")

    @property
    def answers(self) -> pd.DataFrame:
        """The same as `items`."""
        return self.items

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Task x class. Gold tasks are certain, and correct the others."""
        gold, temperature = self.table.gold, self.corrected("temperature", 1.0)
        chances = self.corrected("probabilities", softmax(self._gaps() / -temperature))
        del self._logits
        chances[gold >= 0] = gold[gold >= 0, None] == np.arange(self.table.n_classes)
        return pd.DataFrame(chances, self.ids("tasks"), self.ids("classes"), copy=False)

    @cached_property
    def labels(self) -> pd.Series:
        """The most probable class. A tie goes to the first of its classes in `probabilities`."""
        return pd.Series(self.table.classes[self._leaders.argmax(1)], self.ids("tasks"), name="label")

    @cached_property
    def confidence(self) -> pd.Series:
        return pd.Series(self.probabilities.to_numpy().max(1), self.ids("tasks"), name="confidence")

    @cached_property
    def tied(self) -> pd.Series:
        return pd.Series(self._leaders.sum(1) > 1, self.ids("tasks"), name="tied")

    @cached_property
    def items(self) -> pd.DataFrame:
        """By task: label, confidence, votes, the share of them for the label, and whether tied or gold."""
        table = self.table
        votes = np.bincount(table.task, minlength=table.n_tasks)
        agree = np.bincount(table.task, table.label == self._leaders.argmax(1)[table.task], table.n_tasks)
        return self.labels.to_frame().assign(
            confidence=self.confidence.to_numpy(),
            votes=votes,
            agreement=agree / np.maximum(votes, 1),
            tied=self.tied.to_numpy(),
            gold=table.gold >= 0,
        )

    def doubtful(self, n: int = 20) -> pd.DataFrame:
        """The `n` labels most likely to be wrong, each with the class that comes second."""
        open_tasks = np.flatnonzero(self.table.gold < 0)
        rows = open_tasks[np.argsort(self.confidence.to_numpy()[open_tasks], kind="stable")[: max(n, 0)]]
        others = self.probabilities.to_numpy()[rows]
        others[np.arange(len(rows)), self._leaders[rows].argmax(1)] = -1.0
        return (
            self.items.iloc[rows].drop(columns="gold").assign(runner_up=self.table.classes[others.argmax(1)])
        )

    @cached_property
    def expected_errors(self) -> ExpectedErrors:
        """How many labels are wrong: `.estimate`, and a 90% interval from `.low` to `.high`."""
        size = prior_sample_size(self) + np.count_nonzero(self.table.checks >= 0)
        return expected_errors(self.confidence.to_numpy()[self.table.gold < 0], size)

    @cached_property
    def agreement(self) -> float:
        """Krippendorff's alpha: 1 is perfect agreement between workers, 0 is chance."""
        return krippendorff_alpha(self.table)

    def _verdicts(self) -> pd.DataFrame:
        table, chances = self.table, self.probabilities.to_numpy()
        votes = against_the_others(table, chances, self.model.voice)
        verdicts = judge_workers(votes, table.n_workers, chances.mean(0))
        verdicts.insert(
            verdicts.columns.get_loc("flag"), "confuses", confusions(votes, table.n_workers, table.classes)
        )
        return verdicts

    def logits(self) -> np.ndarray:
        """Tasks x classes: the model's own log odds, before any calibration."""
        if self.posterior.at_mode:
            return self.mode("label_logits")
        return np.asarray(np.log(self.mean("label_logits", softmax).clip(min=1e-300)))

    def summary(self) -> str:
        lines = [super().summary()]
        if self.table.n_classes == 1:
            lines.append("Every vote is for one class, so the votes cannot show how often that is wrong")
        else:
            lines.append(f"Expected errors: {self.expected_errors}")
        if np.isfinite(self.agreement):
            lines.append(f"Agreement (Krippendorff's alpha): {self.agreement:.2f}")
        return "\n".join(lines)

    @cached_property
    def _leaders(self) -> np.ndarray:
        return np.asarray(self.probabilities.to_numpy() == self.confidence.to_numpy()[:, None])

    @cached_property
    def _logits(self) -> np.ndarray:
        return self.corrected("logits", self.logits())

    def _gaps(self) -> np.ndarray:
        return self.corrected("gaps", np.asarray(self._logits.max(1, keepdims=True) - self._logits))
