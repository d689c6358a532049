"""A scheme with the resamples that it drew, and what they say that new rows are like.

Every claim about new rows follows from here: scores, thresholds, intervals, permutation
importance and standard errors.
"""

import warnings
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np

from fitbook._data.response import Response
from fitbook._resampling.r_stream import RStream
from fitbook._resampling.schemes import CV, LOOCV, OOB, Bootstrap, Resample, Scheme, from_splitter
from fitbook._support.arrays import Array


@dataclass(frozen=True, eq=False)
class Resampling:
    scheme: Scheme
    #: Empty for out-of-bag rows, and where there is no scheme.
    resamples: list[Resample]
    groups: Array | None
    n: int

    @classmethod
    def draw(cls, scheme: Any, response: Response, groups: Array | None, seed: int) -> "Resampling":
        """Draw every resample, and check that none is empty or splits a group."""
        n, drawn = len(response.values), []
        if isinstance(scheme, CV | LOOCV | Bootstrap):
            # caret seeds its resampling with one draw from the user's stream.
            drawn = list(scheme.draw(response, RStream(RStream(seed).index(2**31 - 1) + 1)))
        elif not isinstance(scheme, OOB | None):
            with warnings.catch_warnings():
                # A splitter that has no use for the groups is still checked against them.
                warnings.filterwarnings("ignore", "The groups parameter is ignored")
                drawn = list(from_splitter(scheme, response, groups, seed))
        if not all(0 < len(one.held_out) < n for one in drawn):
            raise ValueError(f"{n} rows are too few for {scheme}: a resample has an empty side.")
        numbered = [one._replace(number=at) for at, one in enumerate(drawn, start=1)]
        return cls(scheme, numbered, groups, n)

    def __post_init__(self) -> None:
        if (groups := self.groups) is None:
            return
        sides = ((one.held_out, one.training_rows(self.n)) for one in self.resamples)
        if self.is_out_of_bag or any(np.isin(groups[a], groups[b]).any() for a, b in sides):
            advice = "Use a splitter made for groups, such as scikit-learn's GroupKFold."
            if self._keeps_time_order:
                advice = (
                    "To keep time order, sort the rows by time. If the groups are times, such as "
                    f"dates, give TimeSeriesSplit gap={np.bincount(groups).max() - 1}. If they "
                    "are units that you follow through time, such as shops, leave groups= out."
                )
            raise ValueError(
                f"groups= was given, but resampling by {self} puts rows of one group on both "
                f"sides of a split. {advice}"
            )

    @property
    def _keeps_time_order(self) -> bool:
        """Whether every resample is fitted only to rows that come before those it holds out."""
        is_before = (r.training_rows(self.n).max() < np.min(r.held_out) for r in self.resamples)
        return bool(self.resamples) and all(is_before)

    def __str__(self) -> str:
        return " ".join(str(self.scheme or "none").split())

    @property
    def is_out_of_bag(self) -> bool:
        return isinstance(self.scheme, OOB)

    @property
    def rows_are_independent(self) -> bool:
        """Whether out-of-bag rows, and least squares' formulas, may stand in for new rows."""
        return self.groups is None and isinstance(self.scheme, CV | LOOCV | Bootstrap | OOB | None)

    def covariance(self) -> dict[str, Any]:
        """statsmodels' options for standard errors that allow for dependence among the rows."""
        if self.groups is not None:
            return {"cov_type": "cluster", "cov_kwds": {"groups": self.groups}, "use_t": True}
        if not self.rows_are_independent and self._keeps_time_order:
            return {"cov_type": "HAC", "cov_kwds": {"maxlags": isqrt(self.n)}, "use_t": True}
        return {}

    @property
    def is_pooled(self) -> bool:
        """Single held-out rows are scored together: one row has no R² and no Kappa."""
        return all(len(resample.held_out) == 1 for resample in self.resamples)

    @property
    def scored_parts(self) -> list[Array]:
        """The rows behind each score."""
        parts = [resample.held_out for resample in self.resamples]
        return [np.concatenate(parts)] if parts and self.is_pooled else parts

    def check_holds_out(self, wanted: str) -> None:
        if self.scheme is None:
            raise ValueError(
                f"A fit with resampling=None holds out no rows, so it has no {wanted}. Train it "
                "with resampling, such as fb.CV(10)."
            )
