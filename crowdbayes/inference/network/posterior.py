"""What `infer` returns."""

from dataclasses import dataclass
from functools import cached_property
from html import escape

import numpy as np
import pandas as pd

from crowdbayes.inference.network.engine import Exactness
from crowdbayes.models.network.checks import Floats
from crowdbayes.models.network.noisy_or import NoisyOR

SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class NetworkPosterior:
    """Errors are standard errors if `kind` is "stochastic", and bounds otherwise; 0 means rounding alone."""

    net: NoisyOR
    marginals: pd.Series
    """By candidate: P(true | evidence)."""
    log_evidence: float
    log_evidence_error: float
    _error: Floats
    method: str
    """The engine that gave the answer."""
    kind: Exactness
    samples: int | None = None

    @cached_property
    def error(self) -> pd.Series:
        """By candidate: the error of its marginal."""
        return pd.Series(self._error, self.net.candidates, name="error")

    @property
    def exact(self) -> bool:
        return self.kind == "exact"

    @property
    def answers(self) -> pd.DataFrame:
        """Each candidate's prior, probability and error, the most probable first."""
        prior = self.net.prior / (self.net.prior.sum() if self.method == "exactly-one" else 1)
        columns = {"prior": prior, "probability": self.marginals.to_numpy(), "error": self._error}
        frame = pd.DataFrame(columns, self.net.candidates)
        return frame.iloc[np.argsort(-self.marginals.to_numpy(), kind="stable")]

    def _summary(self) -> tuple[str, pd.DataFrame, list[str]]:
        how = {
            "exact": "exact",
            "stochastic": f"{self.samples or 0:,} samples; errors are standard errors",
            "variational": "approximate; errors are bounds",
        }[self.kind]
        error = "" if self.exact else f" +/- {self.log_evidence_error:.2g}"
        headline = f"Posterior by {self.method} ({how}): log evidence {self.log_evidence:.4f}{error}"
        top = self.answers.head(SHOWN).drop(columns=["error"] if self.exact else [])
        notes = [f"... and {n:,} more candidates"] if (n := len(self.marginals) - SHOWN) > 0 else []
        for group in self.net.indistinguishable():
            if top.index.isin(group).any():
                names = ", ".join(map(str, group[:SHOWN])) + ", ..." * (len(group) > SHOWN)
                notes.append(f"No question separates {names}.")
        return headline, top.rename_axis(None).map("{:.4g}".format), notes

    def __repr__(self) -> str:
        headline, top, notes = self._summary()
        return "\n".join([headline, top.to_string(), *notes])

    def _repr_html_(self) -> str:
        headline, top, notes = self._summary()
        below = "".join(f"<p>{escape(note)}</p>" for note in notes)
        return f"<p><b>{escape(headline)}</b></p>{top.to_html()}{below}"
