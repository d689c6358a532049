"""``"gbm"``: stochastic gradient boosting, by LightGBM."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from fitbook._support.arrays import Array, Prediction
from fitbook.errors import MAX_LEVELS, MAX_TREES
from fitbook.models._base import Grid, Method, Model, Parameter, Params, TrainingSet, share_fits
from fitbook.models._trees.grower import TreeData
from fitbook.models._trees.scales import RankScale, TargetScale

#: The numbers of trees that a search tries first, and those that it may go on to.
_STRETCHES = ([10, 20, 35, 50, 75, 100, 150], [200, 250, 350, 500], [750, 1000, 1500], [2250, 3000])
#: A search adds trees only where that promises to lower the best loss by this share.
_WORTHWHILE = 0.005
_ROWS_WORTH_THREADS = 5_000
_SETTINGS = {
    "num_threads": 1,
    "verbosity": -1,
    "force_row_wise": True,
    # Keep every distinct value that fits into the 255 bins, whatever the leaf size.
    "min_data_in_bin": 1,
    "feature_pre_filter": False,
    # Let a split divide the levels into any two sets, as in R, with no penalty on small ones.
    # Past 255 levels, LightGBM keeps the rarest 1% of the rows together on one side.
    "max_cat_to_onehot": 1,
    "max_cat_threshold": MAX_LEVELS,
    "min_data_per_group": 1,
    "cat_smooth": 1,
    "cat_l2": 0,
    "bagging_freq": 1,
}
_VARIANTS: dict[str, dict[str, Any]] = {
    "classic": {},
    "penalised": {"bagging_fraction": 0.8, "feature_fraction_bynode": 0.5},
    "linear": {"extra_trees": True, "linear_tree": True, "linear_lambda": 3},
}


def _lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise ImportError(
            '"gbm" needs LightGBM, which could not load its OpenMP library. On macOS, run '
            "`brew install libomp`; on Debian or Ubuntu, `apt-get install libgomp1`."
        ) from error
    return lightgbm


def _coded(ranks: Array, scale: RankScale, is_linear: bool) -> Array:
    """The ranks as LightGBM should read them. It is quickest with none below 0."""
    # It would read a missing value as 0, the lowest rank, in a feature that had none in training.
    coded = np.where(np.isnan(ranks), scale.medians, ranks)
    coded = scale.standardise(coded) if is_linear else coded
    if (many := scale.multi_level).features:
        # A missing value is one more level. LightGBM divides the levels itself, since their best
        # order changes from tree to tree.
        coded[:, many.features] = np.minimum(many.number(ranks), many.starts[1:]) - many.starts[:-1]
    return coded


def _binned(training: TrainingSet, is_linear: bool) -> Any:
    """The rows in LightGBM's bins, which the candidates share."""
    data = training.once(TreeData.of)
    return _lightgbm().Dataset(
        _coded(data.ranks, data.rank_scale, is_linear),
        training.y if training.labels else data.target[:, 0],
        weight=None if training.weights is None else training.relative_weights,
        categorical_feature=data.rank_scale.multi_level.features,
        params=_SETTINGS | {"linear_tree": is_linear, "seed": training.seed},
    ).construct()  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class Boosted(Model):
    _booster: Any
    _rank_scale: RankScale
    _target_scale: TargetScale
    _is_linear: bool
    _n_jobs: int

    def __repr__(self) -> str:
        return f"{self._booster.num_trees()} boosted trees"

    def _encode(self, X: Array) -> Array:
        return _coded(self._rank_scale.apply(X), self._rank_scale, self._is_linear)

    def _sum_trees(self, X: Array, start: int = 0) -> Array:
        threads = self._n_jobs if len(X) >= _ROWS_WORTH_THREADS else 1
        return self._booster.predict(X, start, raw_score=True, num_threads=threads)

    def _from_sums(self, sums: Array) -> Prediction:
        """For classes, the trees add up to log-odds."""
        scale = self._target_scale
        if scale.n_classes > 2:
            return scale.prediction(softmax(sums, axis=1))
        return scale.prediction((expit(sums) if scale.n_classes else sums)[:, None])

    def _predict_encoded(self, X: Array) -> Prediction:
        return self._from_sums(self._sum_trees(X))

    def _gains(self) -> Array:
        total = self._booster.feature_importance("gain") * self._target_scale.spread**2
        return total / self._booster.current_iteration()


class Boosting(Method):
    title = "Stochastic gradient boosting"
    staged = "n_trees"
    proper_score = "LogLoss"
    untuned: Mapping[str, Any] = {"n_trees": 100, "interaction_depth": 3}

    def parameters(self, n_features: int) -> dict[str, Parameter | None]:
        return {
            "n_trees": Parameter(1, MAX_TREES),
            "interaction_depth": Parameter(1, 1_000),
            "shrinkage": Parameter(1e-6, 1, whole=False),
            "n_minobsinnode": Parameter(1, complexity_rises=False),
            "variant": Parameter(0, optional=True, choices=tuple(_VARIANTS)),
        }

    def caret_grid(self, training: TrainingSet, length: int) -> Grid:
        grid: Grid = {"shrinkage": [0.1], "n_minobsinnode": [10]}
        steps = range(1, length + 1)
        return grid | {"n_trees": [50 * step for step in steps], "interaction_depth": steps}

    def default_grid(self, training: TrainingSet, given: Grid) -> Grid:
        grid = self.caret_grid(training, 1) | {"n_trees": _STRETCHES[0]}
        large = int(np.clip(len(training.y) // 250, 12, 48))
        if given:
            return grid | {"interaction_depth": [1, 2, 4, large]}
        plain: Grid = {"n_minobsinnode": [2], "variant": ["penalised", "linear"]}
        return grid | plain | {"interaction_depth": [2, large]}

    def extend(self, candidates: list[Params], losses: Array, given: set[str]) -> list[Params]:
        """More trees for each setting that would lead, if it improved again as it just did."""
        more, target = [], np.nanmin(losses) - _WORTHWHILE * abs(np.nanmin(losses))
        for group in [] if "n_trees" in given else share_fits(candidates, "n_trees"):
            last, (earlier, _, latest) = candidates[group[-1]], losses[group[-3:]]
            if latest - (earlier - latest) < target:
                sizes = next((s for s in _STRETCHES if s[0] > last["n_trees"]), [])
                more += [last | {"n_trees": n} for n in sizes]
        return more

    def fit(self, training: TrainingSet, params: Params) -> Boosted:
        (model,) = self._boost(training, [params])
        model._booster.free_dataset()
        return model

    def predict_stages(
        self, training: TrainingSet, candidates: list[Params], X: Array
    ) -> Iterator[Prediction]:
        done, sums = 0, np.zeros(())
        for model in self._boost(training, candidates):
            X = X if done else model._encode(X)
            # A round that finds no split adds no tree, so count what is there.
            if (grown := model._booster.current_iteration()) > done:
                done, sums = grown, sums + model._sum_trees(X, done)
            yield model._from_sums(sums)

    def _boost(self, training: TrainingSet, candidates: list[Params]) -> Iterator[Boosted]:
        """One model, yielded as it reaches each candidate's number of trees."""
        params, data, n_classes = candidates[0], training.once(TreeData.of), len(training.labels)
        rows, smallest = len(training.y), params["n_minobsinnode"]
        if rows < max(4 * smallest, 20):
            raise ValueError(
                f"{rows} rows are too few to boost. It takes 20, and four times n_minobsinnode "
                f"(now {smallest}), since a tree may see half the rows and needs two leaves."
            )
        variant, many = params.get("variant", "classic"), data.rank_scale.multi_level
        settings = {
            "objective": {0: "regression", 2: "binary"}.get(n_classes, "multiclass"),
            "num_class": n_classes if n_classes > 2 else 1,
            "num_leaves": params["interaction_depth"] + 1,
            "learning_rate": params["shrinkage"],
            "min_data_in_leaf": smallest,
            # For a rare class, the sum of p(1 − p) in a leaf can be near 0. LightGBM divides its
            # steps and its gains by that, so add 1 to it, or the steps would diverge.
            "lambda_l2": 1 if n_classes or variant != "classic" else 0,
            "seed": training.seed,
        }
        if variant == "classic":
            # Each row is drawn by itself, so a tree sees about this share. At half the rows or
            # fewer, LightGBM would copy them for every tree, which takes a quarter longer.
            settings["bagging_fraction"] = (rows // 2 + 1.01) / rows
        else:
            # The gain that a category finds by chance grows with its levels, so discount it.
            discounts = np.ones(data.ranks.shape[1])
            discounts[many.features] = np.minimum(1, 4 / np.diff(many.starts))
            settings |= {"feature_contri": discounts.tolist(), "max_cat_to_onehot": 4}
        binned = training.once(_binned, is_linear=(is_linear := variant == "linear"))
        booster = _lightgbm().Booster(_SETTINGS | settings | _VARIANTS[variant], binned)
        for rounds in np.diff([0, *(one["n_trees"] for one in candidates)]):
            for _ in range(rounds):
                training.stop.check()
                booster.update()
            yield Boosted(booster, data.rank_scale, data.target_scale, is_linear, training.n_jobs)
