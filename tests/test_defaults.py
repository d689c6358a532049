"""A call with no grid reaches the method's best."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso
from sklearn.neighbors import KNeighborsClassifier

import fitbook as fb
import hard_tables
from real_tables import NAMES, folds, real_table
from tables import RESPONSES, TREE_METHODS, from_r, only, outputs

BEST_IN_R = from_r("best_scores")


@pytest.mark.parametrize(
    "method", ["rpart", *(pytest.param(m, marks=pytest.mark.slow) for m in TREE_METHODS[1:])]
)
def test_a_plain_call_is_near_rs_best(method):
    ratios = {}
    for name in NAMES:
        fit = fb.train("y ~ .", real_table(name), method, resampling=folds(name))
        # R chose by Accuracy, and is scored by it.
        fit = fit.select(metric="Accuracy") if fit.classes else fit
        assert fit.holdouts[0][:10].tolist() == BEST_IN_R[name]["first_holdout"]
        score = fit.resample_scores[fit.metric].mean()
        ratios[name] = (1 - score if fit.classes else score) / BEST_IN_R[name][method]["error"]
    print(method, {name: round(ratio, 3) for name, ratio in ratios.items()})
    assert np.mean(list(ratios.values())) < 1.03
    assert max(ratios.values()) < 1.1


def test_rpart_tries_each_subtree_at_its_geometric_middle():
    fit = fb.train("medv ~ .", fb.load("Boston"))
    path = fit.model.cp_table()
    assert [fit.model.prune(cp).n_leaves for cp in fit.results.cp] == path.leaves.tolist()
    np.testing.assert_allclose(fit.results.cp[1:], np.sqrt(path.cp * path.cp.shift())[1:])
    assert fit.results.RMSE.min() < 4.6


def test_a_long_path_is_thinned_but_keeps_both_ends():
    fit = fb.train("y ~ .", only("y", n=5000), resampling=fb.CV(2))
    sizes, path = [fit.model.prune(cp).n_leaves for cp in fit.results.cp], fit.model.cp_table()
    assert len(set(sizes)) == len(sizes) == 100 < len(path)
    assert [*sizes[:8], sizes[-1]] == [*path.leaves[:8], path.leaves.iloc[-1]]


def test_boosting_adds_trees_only_while_they_pay():
    data, options = real_table("Credit"), {"resampling": fb.CV(5)}
    fit = fb.train("y ~ .", data, "gbm", **options)
    assert fit.best_tune["n_trees"] > 500
    assert fit.results.n_trees.is_monotonic_increasing
    again = fb.train("y ~ .", data, "gbm", tune_grid=fit.results[list(fit.best_tune)], **options)
    np.testing.assert_allclose(fit.results.RMSE, again.results.RMSE)
    noise = data.assign(y=np.random.default_rng(0).normal(size=len(data)))
    assert fb.train("y ~ .", noise, "gbm", **options).results.n_trees.max() == 150


@pytest.mark.parametrize("response", RESPONSES)
def test_a_grid_from_best_tune_gives_the_plain_calls_model(response):
    data = only(response).assign(a=lambda d: d.a.mask(d.index % 9 == 0))
    fit = fb.train(f"{response} ~ .", data, "gbm", resampling=fb.CV(3))
    again = fb.train(f"{response} ~ .", data, "gbm", tune_grid=fit.best_tune, resampling=None)
    np.testing.assert_array_equal(outputs(again, data), outputs(fit, data))
    assert set(fit.results.variant) == {"penalised", "linear"}
    assert len(fb.plot.tuning(fit).child_axes) == 2


def test_linear_leaves_mind_neither_units_nor_outliers():
    data, new = only("y", n=400), only("y", n=400, seed=1)
    grid = {"n_trees": 60, "interaction_depth": 2, "variant": "linear"}

    def predict(change):
        return fb.train("y ~ .", change(data), "gbm", tune_grid=grid, resampling=None).predict(
            change(new)
        )

    plain = predict(lambda d: d)
    np.testing.assert_allclose(
        predict(lambda d: d.assign(a=1e-9 * d.a, b=d.b + 1e9)), plain, atol=1e-4
    )
    spoilt = predict(lambda d: d.assign(a=d.a.mask(d.index % 100 == 0, 1e12)))
    assert (spoilt - plain).abs().median() < 0.3
    assert spoilt.between(data.y.min() - 2, data.y.max() + 2).all()


@pytest.mark.parametrize("grid", [{"shrinkage": [0.01]}, {"n_minobsinnode": [5]}], ids=str)
def test_a_partial_grid_searches_trees_and_depth(boston, grid):
    fit = fb.train("medv ~ .", boston[0], "gbm", tune_grid=grid, resampling=fb.CV(3))
    assert "variant" not in fit.results
    assert {name: fit.results[name].unique().tolist() for name in grid} == grid
    # Fifty stumps score 8.1 and 4.7.
    assert fit.score(boston[1]).RMSE < 4


@pytest.mark.parametrize(
    "method", ["rpart", "treebag", "rf", "gbm", "glm", KNeighborsClassifier()], ids=str
)
def test_a_plain_call_chooses_classes_by_a_proper_score(method):
    train = partial(fb.train, "label ~ .", only("label", n=60), method, resampling=fb.CV(2))
    fit = train()
    assert fit.metric == ("LogLoss" if method == "gbm" else "Brier")
    assert fit.best_index == fit.results[fit.metric].round(12).idxmin()
    assert train(tune_grid=fit.best_tune).metric == "Accuracy"
    assert fb.compare({"a": fit, "b": fit.select(threshold="best")}).metric == "Accuracy"


@pytest.mark.parametrize("make", hard_tables.SEEDS, ids=lambda make: make.__name__)
def test_untuned_boosting_is_at_rs_level_on_hard_tables(make):
    in_r, scores, first = from_r("hard_scores")[make.__name__], [], []
    for train, test in map(make, hard_tables.SEEDS[make]):
        fit = fb.train("y ~ .", train, "gbm", resampling=None)
        scores.append(fit.score(test)["Accuracy" if fit.positive is None else "ROC"])
        first.append(fit.importance().index[0])
    assert np.mean(scores) > np.mean(in_r["score"]) - 0.02
    assert first.count("kind") >= in_r["first"].count("kind") - 2


@pytest.mark.parametrize(("levels", "effect"), [(100, 0), (150, 0), (100, 5)])
@pytest.mark.parametrize("method", ["rf", "gbm"])
def test_many_levels_cost_no_more_whole_than_as_dummies(method, levels, effect):
    def error(seed, dummies):
        rng, data = np.random.default_rng(seed), fb.load("Boston")
        codes = rng.integers(levels, size=len(data))
        data = data.assign(
            z=pd.Categorical(codes), medv=data.medv + rng.normal(0, effect, levels)[codes]
        )
        train, test = fb.split(data, "medv", seed=seed)
        # A plain forest has five times the trees, and the same candidates.
        options = {"tune_grid": {"ntree": 100}, "tune_length": 3, "resampling": fb.OOB()}
        options = options if method == "rf" else {"resampling": fb.CV(3)}
        fit = fb.train("medv ~ .", train, method, dummies=dummies, **options)
        return fit.score(test[test.z.isin(train.z)]).RMSE

    whole, as_dummies = (sum(error(seed, dummies) for seed in range(3)) for dummies in (None, True))
    assert whole < 1.05 * as_dummies


def test_a_small_table_can_be_boosted():
    assert fb.train("y ~ .", only("y", n=35), "gbm").score().R2 > 0.2


@pytest.mark.parametrize(
    ("method", "options", "edge"),
    [
        ("rpart", {"tune_length": 3}, "the smallest cp"),
        ("rpart", {}, None),
        ("rpart", {"tune_grid": {"cp": [0.1, 1e-9]}}, None),
        ("gbm", {"tune_length": 2}, "the largest n_trees and the largest interaction_depth"),
        ("rf", {"tune_grid": {"mtry": [1, 2], "ntree": [50]}}, "the largest mtry"),
        ("rf", {"tune_grid": {"mtry": [1, 13], "ntree": [50]}}, None),
        (Lasso(), {"tune_grid": {"alpha": [1.0, 10.0]}}, "the smallest alpha"),
    ],
)
def test_the_summary_says_when_the_grid_could_go_on(method, options, edge):
    text = " ".join(repr(fb.train("medv ~ .", fb.load("Boston"), method, **options)).split())
    assert f"edge of the grid ({edge})" in text if edge else "edge" not in text


@pytest.mark.parametrize(
    ("formula", "estimator", "name", "simple_to_complex"),
    [
        ("y ~ .", Lasso(), "alpha", [3, 1, 0.3, 0.1, 0.03, 0.01, 0.001]),
        ("label ~ .", KNeighborsClassifier(), "n_neighbors", [60, 30, 15, 7, 3, 1]),
    ],
)
def test_the_simplest_estimator_in_any_order(formula, estimator, name, simple_to_complex):
    data, values = only(formula[:-4]), simple_to_complex
    fits = [
        fb.train(formula, data, estimator, tune_grid={name: order}, rule="one_se")
        for order in (values, values[::-1], values[1::2] + values[::2])
    ]
    scores, best = fits[0].results[fits[0].metric], fits[0].select(rule="best").best_index
    within = (scores - scores[best]).abs() <= fits[0].results[f"{scores.name}SD"][best] / 10**0.5
    assert within.sum() > 1
    assert [fit.best_tune[name] for fit in fits] == [values[within.idxmax()]] * 3


@pytest.mark.parametrize(
    ("method", "options", "in_r"),
    [("rpart", {"tune_length": 10}, 67), ("treebag", {}, 61), ("gbm", {"tune_length": 3}, 45)],
)
def test_carets_grids_on_bikeshare(method, options, in_r):
    # With dummies these are 98, 87 and 59.
    fit = fb.train("y ~ .", real_table("Bikeshare"), method, resampling=fb.CV(3), **options)
    assert fit.results.RMSE.min() == pytest.approx(in_r, rel=0.1)
