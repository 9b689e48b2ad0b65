"""The result of a model for labels."""

from functools import cached_property

import numpy as np
import pandas as pd

from crowdbayes.inference.results import calibration
from crowdbayes.inference.results.agreement import belief_of_others, krippendorff_alpha
from crowdbayes.inference.results.base import Fit
from crowdbayes.inference.results.flags import judge_workers
from crowdbayes.models.labels.base import LabelTask


class LabelsFit(Fit):
    """Each task's most probable class and how sure it is, read from the model's site "label_logits"."""

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Task x class. Gold tasks are certain, and calibrate the others."""
        if self.posterior.at_mode:
            logits = self.mode("label_logits")
        else:
            logits = np.log(self.mean("label_logits", calibration.softmax).clip(min=1e-300))
        if isinstance(self.model, LabelTask):
            logits = self.model.hedge(
                logits, {site: self.mean(site) for site in self.model.hedged_by if site in self.sites}
            )
        probabilities = calibration.calibrated(logits, self.table.gold, self._worth)
        return pd.DataFrame(probabilities, self.ids("tasks"), self.ids("classes"), copy=False)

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
    def expected_errors(self) -> calibration.ExpectedErrors:
        """How many labels are wrong: `.estimate`, and a 90% interval from `.low` to `.high`."""
        known = self.table.gold >= 0
        return calibration.expected_errors(self.confidence.to_numpy()[~known], self._worth + known.sum())

    @cached_property
    def agreement(self) -> float:
        """Krippendorff's alpha: 1 is perfect agreement between workers, 0 is chance."""
        return krippendorff_alpha(self.table)

    @cached_property
    def workers(self) -> pd.DataFrame:
        """Votes, ability with its 90% interval, informedness and a flag.

        Informedness is the share of a worker's votes that follow the truth and not a habit, so always giving
        the commonest class earns none. The flag is "guessing", "constant", "inverted" or empty.
        """
        table = self.table
        belief = belief_of_others(table, self.probabilities.to_numpy())
        checked = (np.bincount(table.task, minlength=table.n_tasks) > 1) | (table.gold >= 0)
        rows = checked[table.task]
        informedness, flag = judge_workers(
            table.worker[rows], table.label[rows], belief[rows], table.n_workers, table.n_classes
        )
        workers = super().workers.assign(informedness=informedness, flag=flag)
        if self.model.has_ability:
            # One answer throughout says nothing, though a model may take it for being mostly right.
            workers.loc[flag == "constant", ["ability", "low", "high"]] = 0.0
        return workers

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"labels": self.items} | super().tables()

    def preview(self) -> pd.DataFrame:
        return self.items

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

    @property
    def _worth(self) -> float:
        return calibration.WORTH_HEDGED if "dependence" in self.sites else calibration.WORTH_PLAIN
