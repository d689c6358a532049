"""A scheme together with the resamples that it drew."""

from dataclasses import dataclass

import numpy as np

from fitbook._resampling.schemes import OOB, Resample, Scheme
from fitbook._support.arrays import Array


@dataclass(frozen=True, eq=False)
class Resampling:
    scheme: Scheme
    #: Empty for out-of-bag rows, and where there is no scheme.
    resamples: list[Resample]
    groups: Array | None

    def __str__(self) -> str:
        return " ".join(str(self.scheme or "none").split())

    @property
    def is_out_of_bag(self) -> bool:
        return isinstance(self.scheme, OOB)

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
