"""The table of calls in "Coming from R", row by row. reference/make_calls.R has the R side.

test_agreement.py has the rows on splitting, folds, scores, other metrics and confusion matrices.
"""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fitbook as fb
from tables import from_r

R = from_r("calls")


def agree(ours, theirs):
    assert_allclose(ours, theirs, atol=1e-6, rtol=1e-7)


def weights(data):
    return 0.5 + np.arange(1, len(data) + 1) * 7 % 11


def test_tune_results_predictions_and_saved_predictions(boston):
    fit = fb.train("medv ~ .", boston[0], tune_length=10)
    agree(fit.results[["cp", "RMSE"]].T, [R["tune"]["cp"], R["tune"]["RMSE"]])
    agree(fit.best_tune["cp"], R["tune"]["best"])
    agree(fit.resample_scores.RMSE, R["tune"]["resample"])
    agree(fit.held_out().pred.sort_index(), R["tune"]["held_out"])
    agree(fit.predict(boston[1]), R["tune"]["predict"])
    agree(fit.select(rule="one_se").best_tune["cp"], R["one_se"])
    line = fb.train("medv ~ .", boston[0], "lm")
    agree(fb.compare({"a": fit, "b": line}).differences["mean"], R["compare"])


@pytest.mark.parametrize(
    ("name", "scheme"), [("repeats", fb.CV(5, 3)), ("loocv", fb.LOOCV()), ("boot", fb.Bootstrap())]
)
def test_resampling(boston, name, scheme):
    agree(fb.train("medv ~ .", boston[0], "lm", resampling=scheme).results.RMSE, R["schemes"][name])


def test_a_grid_and_no_resampling_and_importance(boston):
    fit = fb.train("medv ~ .", boston[0], tune_grid={"cp": [0.01, 0.05]})
    agree(fit.results.RMSE, R["grid"]["RMSE"])
    alone = fb.train("medv ~ .", boston[0], tune_grid={"cp": [0.02]}, resampling=None)
    agree(alone.predict(boston[1]), R["none"])
    assert dict(alone.importance().loc[lambda s: s > 0]) == pytest.approx(R["importance"])


def test_coefficients_and_intervals(boston):
    fit = fb.train("medv ~ .", boston[0], "lm")
    agree(np.column_stack([fit.model.results.params, fit.model.results.bse]), R["coefficients"])
    agree(fit.predict_interval(boston[1].head(5), level=0.9), R["interval"])


def test_probabilities_and_thresholds(mroz):
    fit = fb.train("lfp ~ .", mroz[0], "glm", positive="no")
    agree(fit.predict_proba(mroz[1]).yes, R["probabilities"])
    for row in R["thresholds"]:
        scores = fit.select(threshold=row["prob_threshold"]).resample_scores.mean()
        agree(scores[["Sens", "Spec", "Accuracy"]], list(row.values())[1:])


@pytest.mark.parametrize(("form", "dummies"), [("dummies", True), ("whole", None)])
def test_factors(form, dummies):
    birds = fb.load("Penguins")[["Body Mass (g)", "Species", "Island", "Sex"]].dropna()
    fit = fb.train("Body Mass (g) ~ .", birds, tune_grid={"cp": [0.01, 0.3]}, dummies=dummies)
    agree(fit.results.RMSE, R["factors"][form]["RMSE"])


def assert_same_tree(fit, data, stored):
    agree(fit.predict_proba(data).no if fit.classes else fit.predict(data), stored["fitted"])
    agree(fit.model.cp_table().cp[: len(stored["cp"]) - 1], stored["cp"][:-1])


@pytest.mark.parametrize(("name", "y", "cp"), [("boston", "medv", 0.002), ("mroz", "lfp", 0.01)])
def test_a_weighted_tree(request, name, y, cp):
    data, _ = request.getfixturevalue(name)
    fit = fb.train(f"{y} ~ .", data, weights=weights(data), tune_grid={"cp": cp})
    assert_same_tree(fit, data, R[f"weighted_{name}"])


def test_a_weighted_logistic_regression(mroz):
    results = fb.train("lfp ~ .", mroz[0], "glm", weights=weights(mroz[0])).model.results
    assert_allclose(pd.concat([results.params, results.bse], axis=1), R["weighted_glm"], rtol=1e-4)


@pytest.mark.parametrize(("name", "value"), [("minbucket", 15), ("maxdepth", 3)])
def test_leaf_size_and_depth(boston, name, value):
    fit = fb.train("medv ~ .", boston[0], tune_grid={name: [value], "cp": [0]})
    assert_same_tree(fit, boston[0], R[name])
    whole_path = fb.train("medv ~ .", boston[0], tune_grid={name: [value]})
    assert len(whole_path.results) == len(R[name]["cp"])


def agrees_over_seeds(score, stored):
    """Whether the means differ by less than four standard errors."""
    ours = [score(seed) for seed in range(5)]
    return abs(np.mean(ours) - np.mean(stored)) < 4 * np.std(stored) * np.sqrt(1 / 5 + 1 / 20)


@pytest.mark.parametrize(("mtry", "agrees"), [(4, True), (2, False)])
def test_out_of_bag(boston, mtry, agrees):
    def score(seed):
        options = {"tune_grid": {"mtry": mtry, "ntree": 200}, "resampling": fb.OOB(), "seed": seed}
        return fb.train("medv ~ .", boston[0], "rf", **options).results.RMSE[0]

    assert agrees_over_seeds(score, R["oob"]) == agrees


@pytest.mark.parametrize(("nodesize", "agrees"), [(30, True), (25, False)])
def test_node_size(mroz, nodesize, agrees):
    def leaves(seed):
        grid = {"mtry": 4, "ntree": 50, "nodesize": nodesize}
        fit = fb.train("lfp ~ .", mroz[0], "rf", tune_grid=grid, resampling=None, seed=seed)
        return np.mean([bagged.tree.n_leaves for bagged in fit.model._trees])

    assert agrees_over_seeds(leaves, R["leaves"]) == agrees


@pytest.mark.parametrize(("nbagg", "agrees"), [(50, True), (1, False)])
def test_the_number_of_bagged_trees(boston, nbagg, agrees):
    def score(seed):
        options = {"tune_grid": {"nbagg": [nbagg]}, "resampling": None, "seed": seed}
        return fb.train("medv ~ .", boston[0], "treebag", **options).score(boston[1]).RMSE

    assert agrees_over_seeds(score, R["nbagg"]) == agrees
