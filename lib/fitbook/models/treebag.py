"""``"treebag"``: bagged trees, as R's ipred grows them."""

from collections.abc import Callable, Sequence
from typing import Any

from fitbook.arrays import Array
from fitbook.models import pruning
from fitbook.models.bag import MAX_TREES, Bagging, Member, grower
from fitbook.models.base import Parameter, Params, Sample


class Treebag(Bagging):
    title = "Bagged trees"
    staged = "nbagg"

    def parameters(self, sample: Sample) -> dict[str, Parameter | None]:
        return {"nbagg": Parameter(1, MAX_TREES)}

    def default_grid(self, sample: Sample, length: int) -> dict[str, Sequence[Any]]:
        return {"nbagg": [25]}

    def grower(self, sample: Sample, params: Params, seed: int) -> Callable[[Array], Member]:
        if sample.labels:
            return grower(sample, seed, cp=None)
        return grower(sample, seed, cp=0.01, **pruning.GROWTH)
