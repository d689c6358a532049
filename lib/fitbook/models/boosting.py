"""``"gbm"``: stochastic gradient boosting, by LightGBM with the settings of R's gbm."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from fitbook._support.arrays import Array, Prediction
from fitbook.errors import MAX_LEVELS, MAX_TREES
from fitbook.models._base import Grid, Method, Model, Parameter, Params, TrainingSet
from fitbook.models._trees.grower import TreeData
from fitbook.models._trees.scales import RankScale, TargetScale

#: The numbers of trees that a search with no grid tries first, and those it may go on to.
_STRETCHES = ([10, 20, 35, 50, 75, 100, 150, 200, 300, 400], [600, 800, 1200, 1600], [2400, 3200])
_DEPTHS = [1, 2, 4, 8, 16, 32]
_ROWS_WORTH_THREADS = 5_000
_ONE_QUIET_THREAD = {"num_threads": 1, "verbosity": -1}


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise ImportError(
            '"gbm" needs LightGBM, which could not load its OpenMP library. On macOS, run '
            "`brew install libomp`; on Debian or Ubuntu, `apt-get install libgomp1`."
        ) from error
    return lightgbm


def _coded(ranks: Array, scale: RankScale) -> Array:
    """The ranks as LightGBM should read them. It is quickest with none below 0."""
    # It would read a missing value as 0, the lowest rank, in a feature that had none in training.
    coded = np.where(np.isnan(ranks), scale.medians, ranks)
    if (many := scale.multi_level).features:
        # A missing value is one more level. LightGBM divides the levels itself, since their best
        # order changes from tree to tree.
        coded[:, many.features] = np.minimum(many.number(ranks), many.starts[1:]) - many.starts[:-1]
    return coded


def _binned(training: TrainingSet) -> Any:
    """The rows in LightGBM's bins, which no tuning parameter changes."""
    data = TreeData.of(training)
    settings = {"min_data_in_bin": 1, "feature_pre_filter": False, "seed": training.seed}
    dataset = _lightgbm().Dataset(
        _coded(data.ranks, data.rank_scale),
        training.y if training.labels else data.target[:, 0],
        weight=None if training.weights is None else training.relative_weights,
        categorical_feature=data.rank_scale.multi_level.features,
        params=settings | _ONE_QUIET_THREAD,
    )
    return dataset.construct()


def _from_raw(raw: Array, target: TargetScale) -> Prediction:
    """Turn sums of trees, which for classes are log-odds, into predictions."""
    if target.n_classes > 2:
        return target.prediction(softmax(raw, axis=1))
    return target.prediction((expit(raw) if target.n_classes else raw)[:, None])


@dataclass(frozen=True, eq=False, repr=False)
class Boosted(Model):
    _booster: Any
    _rank_scale: RankScale
    _target_scale: TargetScale
    _n_jobs: int

    def __repr__(self) -> str:
        return f"{self._booster.num_trees()} boosted trees"

    def _encode(self, X: Array) -> Array:
        return _coded(self._rank_scale.apply(X), self._rank_scale)

    def _predict_encoded(self, X: Array) -> Prediction:
        threads = self._n_jobs if len(X) >= _ROWS_WORTH_THREADS else 1
        raw = self._booster.predict(X, raw_score=True, num_threads=threads)
        return _from_raw(raw, self._target_scale)

    def _gains(self) -> Array:
        total = self._booster.feature_importance("gain") * self._target_scale.spread**2
        return total / self._booster.current_iteration()


class Boosting(Method):
    title = "Stochastic gradient boosting"
    staged = "n_trees"
    untuned: Mapping[str, Any] = {"n_trees": 100, "interaction_depth": 3}

    def parameters(self, n_features: int) -> dict[str, Parameter | None]:
        return {
            "n_trees": Parameter(1, MAX_TREES),
            "interaction_depth": Parameter(1, 1_000),
            "shrinkage": Parameter(1e-6, 1, whole=False),
            "n_minobsinnode": Parameter(1, complexity_rises=False),
        }

    def caret_grid(self, training: TrainingSet, length: int) -> Grid:
        return {
            "n_trees": range(50, 50 * length + 1, 50),
            "interaction_depth": range(1, length + 1),
            "shrinkage": [0.1],
            "n_minobsinnode": [10],
        }

    def default_grid(self, training: TrainingSet, given: Grid) -> Grid:
        if given:
            return self.caret_grid(training, 1)
        return {
            "n_trees": _STRETCHES[0],
            "interaction_depth": _DEPTHS[:4],
            "shrinkage": [0.05],
            # In a small table, leaves of ten would leave a tree hardly any choice.
            "n_minobsinnode": [min(10, max(1, len(training.y) // 15))],
        }

    def extend(self, candidates: list[Params], best: Params) -> list[Params]:
        """More trees if the best had the most, or else deeper ones if it had the deepest."""
        most = {params["interaction_depth"]: params["n_trees"] for params in candidates}
        depth, sizes = best["interaction_depth"], list(chain.from_iterable(_STRETCHES))
        more = []
        if best["n_trees"] == most[depth] < sizes[-1]:
            stretch = next(stretch for stretch in _STRETCHES if stretch[0] > most[depth])
            # Shallower trees need more rounds, so they may yet overtake it.
            more = [
                (d, n) for d in most if depth // 2 <= d <= depth for n in stretch if n > most[d]
            ]
        elif depth == max(most) < _DEPTHS[-1]:
            more = [(2 * depth, n) for n in sizes if n <= most[depth]]
        return [best | {"interaction_depth": d, "n_trees": n} for d, n in more]

    def fit(self, training: TrainingSet, params: Params) -> Boosted:
        (booster,) = self._boost(training, [params])
        data = TreeData.of(training)
        return Boosted(booster.free_dataset(), data.rank_scale, data.target_scale, training.n_jobs)

    def predict_stages(
        self, training: TrainingSet, candidates: list[Params], X: Array
    ) -> Iterator[Prediction]:
        data = TreeData.of(training)
        ranks, done = _coded(data.rank_scale.apply(X), data.rank_scale), 0
        raw: Any = 0
        for booster in self._boost(training, candidates):
            # A round that finds no split adds no tree, so count what is there.
            if booster.current_iteration() > done:
                raw = raw + booster.predict(
                    ranks, start_iteration=done, raw_score=True, num_threads=1
                )
                done = booster.current_iteration()
            yield _from_raw(raw, data.target_scale)

    def _boost(self, training: TrainingSet, candidates: list[Params]) -> Iterator[Any]:
        """One booster, yielded as it reaches each candidate's number of trees."""
        params, n_classes = candidates[0], len(training.labels)
        rows, smallest = len(training.y), params["n_minobsinnode"]
        if rows < max(4 * smallest, 20):
            raise ValueError(
                f"{rows} rows are too few to boost: each tree sees half of them, and a split "
                f"needs two leaves of n_minobsinnode={smallest}. It takes {max(4 * smallest, 20)} "
                "rows, or a lower n_minobsinnode in tune_grid."
            )
        settings = {
            "objective": {0: "regression", 2: "binary"}.get(n_classes, "multiclass"),
            "num_class": n_classes if n_classes > 2 else 1,
            "num_leaves": params["interaction_depth"] + 1,
            "learning_rate": params["shrinkage"],
            "min_data_in_leaf": smallest,
            # Half the rows and one more. At a half or less LightGBM copies them for every tree,
            # which takes a quarter longer.
            "bagging_fraction": (rows // 2 + 1.01) / rows,
            "bagging_freq": 1,
            # Any two sets of levels, as in R, however rare the levels are.
            "max_cat_to_onehot": 1,
            "max_cat_threshold": MAX_LEVELS,
            "min_data_per_group": 1,
            "cat_smooth": 1,
            "seed": training.seed,
            "force_row_wise": True,
        }
        booster = _lightgbm().Booster(settings | _ONE_QUIET_THREAD, training.once(_binned))
        rounds = 0
        for candidate in candidates:
            while rounds < candidate["n_trees"]:
                training.stop.check()
                booster.update()
                rounds += 1
            yield booster
