"""A fit scores by its own response and classes, and nothing changes it."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from ISLP import load_data
from numpy.testing import assert_allclose
from sklearn import metrics as sk
from sklearn.datasets import load_iris
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GroupKFold

import fitbook as fb
from tables import METHODS, RESPONSES, only, outputs, quick, table


def test_scores_are_about_the_fits_positive_class(mroz):
    train, test = mroz
    fit = fb.train("lfp ~ .", train, "glm", positive="no")
    pair = {"obs": test.lfp, "pred": fit.predict(test)}
    recall = sk.recall_score(*pair.values(), pos_label="no")
    assert fit.score(test).Sens == fb.score(**pair).Sens == pytest.approx(recall)
    assert fit.confusion_matrix(test).positive == fb.confusion_matrix(**pair).positive == "no"
    assert fb.confusion_matrix(**pair, positive="yes").positive == "yes"


def test_test_rows_may_lack_a_class_or_bring_one():
    data = only("kind")
    some = data[data.kind != "top"]
    assert len(quick("kind ~ .", data, "rpart").confusion_matrix(some).table) == 3
    fit = quick("kind ~ .", some, "rpart")
    assert fit.score(data).Accuracy == (fit.predict(data) == data.kind).mean()
    assert fit.confusion_matrix(data).table.top.sum() == len(data) - len(some)
    with pytest.raises(ValueError, match="not those of training"):
        fit.score(data.assign(kind=data.group))


@pytest.mark.parametrize(
    ("left", "forth", "back"),
    [("log(Salary)", np.log, np.exp), ("sqrt(Salary)", np.sqrt, np.square),
     ("Salary / 1000", lambda y: y / 1000, lambda y: y * 1000)],
)  # fmt: skip
def test_scales_are_not_mixed(left, forth, back):
    train, test = fb.split(fb.load("Hitters").dropna(), "Salary")
    fit = fb.train(f"{left} ~ Years + Hits", train, "lm")
    pred = fit.predict(test)
    for raw in (test.Salary, test.Salary.to_numpy()):
        with pytest.raises(ValueError, match=r"scale of.*fit\.score\(data\)"):
            fb.score(obs=raw, pred=pred)
    assert pytest.approx(sk.r2_score(forth(test.Salary), pred)) == fit.score(test).R2
    assert_allclose(fb.score(obs=forth(test.Salary), pred=pred), fit.score(test))
    assert (
        pytest.approx(sk.r2_score(test.Salary, back(pred)))
        == fb.score(obs=test.Salary, pred=back(pred)).R2
    )


def test_the_values_decide_the_task():
    data = table().assign(kind=lambda d: d.kind.map({"low": 1, "mid": 2, "top": 3}))
    pred = fb.train("y ~ a", data, "lm").predict(data)
    for kind in (bool, int):
        scores = fb.score(obs=(data.y > 2).astype(kind), pred=(pred > 2).astype(kind))
        assert scores.Accuracy == ((data.y > 2) == (pred > 2)).mean()
    fit = fb.train("kind ~ a", data, "glm", task="classification")
    stored = pd.DataFrame({"pred": fit.predict(data)})
    with pytest.raises(ValueError, match='Pass task="classification"'):
        fb.score(obs=data.kind, pred=stored.pred)
    assert "Accuracy" in fb.score(obs=data.kind, pred=stored.pred, task="classification")
    assert "RMSE" in fb.score(obs=data.kind, pred=pred)


def test_r_squared_on_tiny_folds_is_near_the_pooled_one():
    fit = fb.train("distance_m ~ mass_kg", fb.load("Spring"), "lm")
    held = fit.held_out()
    assert fit.results.R2[0] == pytest.approx(sk.r2_score(held.obs, held.pred), abs=0.03)
    assert "variance of all held-out rows" in " ".join(repr(fit).split())


def test_r_squared_on_narrow_groups_is_the_pooled_one():
    data = table(200).assign(band=lambda d: pd.qcut(d.y, 10, labels=False))
    fit = fb.train("y ~ a + b", data, "lm", resampling=GroupKFold(10), groups="band")
    assert fit.results.R2[0] == pytest.approx(fit.score().R2)


def test_nothing_corrupts_a_fit():
    iris = load_iris(as_frame=True).frame
    fit = fb.train("target ~ .", iris, task="classification")
    before, other = (repr(fit), fit.predict(iris)), iris[50:].assign(target=lambda d: 3 - d.target)
    refitted = fit.final_model.fit(other, other.target)
    fit.best_tune["cp"] = fit.final_model.params["cp"] = 1
    fit.results.loc[:, "Accuracy"] = 0.0
    for handed_out in (fit.held_out(), fit.observed(), fit.predictors, fit.resample_scores):
        handed_out.iloc[:] = 0
    assert refitted.score(other, other.target) > 0.9
    assert fit.final_model.score(iris, iris.target) > 0.9
    assert fit.score().Accuracy > 0.9
    assert repr(fit) == repr(fit.select()) == before[0]
    assert fit.predict(iris).equals(before[1])


def test_metrics_are_paired_only_if_they_are_one_object():
    def cost(of_a_miss):
        return lambda obs, pred: np.where(obs == "yes", of_a_miss, 1)[obs != pred].sum()

    def fits(*metrics):
        data = only("label")
        return {str(i): quick("label ~ .", data, "rpart", metric=m) for i, m in enumerate(metrics)}

    f_beta = [partial(sk.fbeta_score, beta=beta, pos_label="yes") for beta in (1, 2)]
    for unlike in (fits(cost(5), cost(6)), fits(*f_beta), fits(cost(5), cost(5))):
        with pytest.raises(ValueError, match="the same object"):
            fb.compare(unlike)
    assert fb.compare(fits(*[cost(5)] * 2)).differences["mean"].item() == 0


@pytest.mark.parametrize("metric", ["ROC", None])
@pytest.mark.parametrize(
    ("method", "grid"),
    [("gbm", {"n_trees": [100], "interaction_depth": [1]}), ("rf", {"ntree": [60]})],
)
def test_permutation_importance_with_a_rare_class(method, grid, metric):
    options = {"tune_grid": grid, "metric": metric, "resampling": fb.CV(3)}
    fit = fb.train("Purchase ~ .", load_data("Caravan"), method, **options)
    assert "PPERSAUT" in fit.importance("permutation").index[:3]


@pytest.mark.parametrize(
    ("response", "metric", "scoring"),
    [("label", "ROC", "roc_auc"), ("y", sk.mean_absolute_error, "neg_mean_absolute_error")],
)
@pytest.mark.parametrize("method", ["linear", "rf"])
def test_permutation_importance_by_a_metric_is_scikit_learns(method, response, metric, scoring):
    data, new = only(response, n=2000), only(response, n=2000, seed=1)
    grid = {"tune_grid": {"mtry": [2], "ntree": [100], "nodesize": [40]}} if method == "rf" else {}
    fit = quick(f"{response} ~ .", data, method, metric=metric, **grid)
    X = new.drop(columns=response)
    theirs = permutation_importance(
        fit.final_model, X, new[response], scoring=scoring, random_state=0
    )
    ours = fit.importance("permutation")
    assert ours.equals(fit.importance("permutation", metric=metric))
    # Each rests on its own 2,000 rows.
    assert_allclose(ours[X.columns], theirs.importances_mean, atol=0.15 * ours.max())


@pytest.mark.parametrize("response", RESPONSES)
@pytest.mark.parametrize("method", METHODS)
def test_one_candidate_with_no_resampling(method, response):
    data = only(response)
    fit = quick(f"{response} ~ .", data, method)
    alone = quick(f"{response} ~ .", data, method, resampling=None, tune_grid=fit.best_tune)
    assert_allclose(outputs(alone, data), outputs(fit, data))
    assert "Resampling: none" in " ".join(repr(alone).split())
    for call in (alone.held_out, alone.score, lambda: fb.plot.tuning(alone)):
        with pytest.raises(ValueError, match="resampling=None holds out no rows"):
            call()


def test_a_line_through_eight_points():
    data = table(8)
    with pytest.raises(ValueError, match="resampling=None"):
        fb.train("y ~ a", data, "lm")
    fit = fb.train("y ~ a", data, "lm", resampling=None)
    assert_allclose(fit.model.results.params[::-1], np.polyfit(data.a, data.y, 1))
    with pytest.raises(ValueError, match="fits one candidate, but the grid has 2"):
        quick("y ~ a", data, "rpart", resampling=None)
