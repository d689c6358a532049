"""Properties that every fit must have, over a set of calls that covers every pair of options.

A pair that can work is tried in a call that works, so that no refusal hides it. Every other
pair must be refused in fitbook's own words.
"""

import pickle
from functools import cache
from itertools import combinations, product
from pathlib import Path
from random import Random
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics as sk
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import fitbook as fb

SCHEMES = {
    "cv": fb.CV(3),
    "repeats": fb.CV(2, repeats=2),
    "boot": fb.Bootstrap(3),
    "loo": fb.LOOCV(),
    "oob": fb.OOB(),
    "none": None,
    "kfold": KFold(3, shuffle=True),
    "by_group": GroupKFold(3),
    "time": TimeSeriesSplit(3, gap=5),
}
GRIDS = {
    "rpart": {"cp": [0.02, 1]},
    "treebag": {"nbagg": [15]},
    "rf": {"mtry": [2], "nodesize": [20], "ntree": [5, 15]},
    "gbm": {
        "n_trees": [20, 40],
        "interaction_depth": [2],
        "shrinkage": [0.1],
        "n_minobsinnode": [5],
    },
    "gbm_linear": {"n_trees": [20, 40], "interaction_depth": [2], "variant": ["linear"]},
    "gbm_penalised": {"n_trees": [20, 40], "interaction_depth": [2], "variant": ["penalised"]},
    "linear": {},
    "estimator": {"max_depth": [3], "min_samples_leaf": [25, 1000]},
}
NUMBERS, TWO_CLASSES = ["number", "log"], ["text", "reversed", "boolean"]
OPTIONS = {
    "method": list(GRIDS),
    "response": [*NUMBERS, *TWO_CLASSES, "three"],
    "resampling": list(SCHEMES),
    "groups": [False, True],
    "weights": [False, True],
    "class_weight": [None, "balanced", "dict"],
    "threshold": [None, 0.4, "best"],
    "metric": [None, "named", "function", "proba"],
    "categories": [None, "whole", "dummies"],
    "missing": [False, True],
}


def can_work(case):
    is_number, scheme = case.response in NUMBERS, case.resampling
    return not (
        (is_number and (case.class_weight or case.metric == "proba"))
        or (case.threshold and case.response not in TWO_CLASSES)
        or (case.threshold == "best" and scheme == "none")
        or (scheme == "oob" and case.method not in ("treebag", "rf"))
        or (case.groups and scheme not in ("by_group", "time", "none"))
        or (scheme == "by_group" and not case.groups)
        or (case.method == "linear" and (case.missing or case.categories == "whole"))
    )


def pairs(case):
    return set(combinations(vars(case).items(), 2))


def choose_cases(seed=0):
    """Calls that cover every pair that can work, and one call for each other pair."""
    rng = Random(seed)
    pool = [
        SimpleNamespace(**{name: rng.choice(values) for name, values in OPTIONS.items()})
        for _ in range(12_000)
    ]
    working = [(case, pairs(case)) for case in pool if can_work(case)]
    covered, chosen = set(), []
    while new := (best := max(working, key=lambda one: len(one[1] - covered)))[1] - covered:
        chosen.append(best[0])
        covered |= new
    choices = [[(name, value) for value in values] for name, values in OPTIONS.items()]
    every = [pair for a, b in combinations(choices, 2) for pair in product(a, b)]
    plain = {name: values[0] for name, values in OPTIONS.items()} | {"response": "text"}
    return chosen, [SimpleNamespace(**plain | dict(pair)) for pair in every if pair not in covered]


WORKING, REFUSED = choose_cases()


def name(case):
    return "-".join(k if v is True else str(v) for k, v in vars(case).items() if v)


@cache
def rows(response, missing, n, seed):
    """The response follows signal and kind. The column noise is constant within a group."""
    rng, group = np.random.default_rng(seed), np.arange(n) // 6
    data = pd.DataFrame({"signal": rng.normal(size=n), "noise": rng.normal(size=n)[group]})
    data = data.assign(kind=rng.choice([*"pqrs"], n), g=group, w=rng.choice([0, 1, 1, 2, 3], n))
    y = 2 * data.signal + 0.5 * (data.kind == "q") + rng.normal(size=n)
    labels = pd.Series(np.where(y > 1, "bad", "good"))
    data["y"] = {
        "number": y,
        "log": np.exp(y),
        "text": labels,
        "reversed": labels.astype(pd.CategoricalDtype(["good", "bad"])),
        "boolean": y > 1,
        "three": pd.cut(y, [-99, -1, 1, 99], labels=["low", "mid", "high"]),
    }[response]
    if missing:
        data.loc[3::17, "signal"] = data.loc[5::13, "kind"] = None
    return data.set_axis(rng.permutation(n) + 1000)


def absolute_error(obs, pred, sample_weight=None):
    errors = (obs - pred).abs() if obs.dtype == float else obs != pred
    return np.average(errors, weights=sample_weight)


def brier(obs, pred, proba, sample_weight=None):
    return sk.brier_score_loss(obs, proba, sample_weight=sample_weight, labels=sorted(proba))


def train(case, data):
    is_number, method, grid = case.response in NUMBERS, case.method, GRIDS[case.method]
    if method == "linear":
        method = "lm" if is_number else "glm"
    elif method == "estimator":
        method = DecisionTreeRegressor() if is_number else DecisionTreeClassifier()
    if case.resampling in ("none", "loo"):
        grid = {k: v[-1:] if k in ("ntree", "n_trees") else v[:1] for k, v in grid.items()}
    left = "log(y)" if case.response == "log" else "y"
    metrics = {"named": "MAE" if is_number else "Kappa", "function": absolute_error}
    is_ours = case.method != "estimator"
    fit = fb.train(
        f"{left} ~ signal + noise" + " + kind" * bool(case.categories),
        data,
        method.partition("_")[0] if is_ours else method,
        tune_grid=grid,
        resampling=SCHEMES[case.resampling],
        groups="g" if case.groups else None,
        weights="w" if case.weights else None,
        class_weight={data.y.iloc[0]: 2} if case.class_weight == "dict" else case.class_weight,
        metric=(metrics | {"proba": brier}).get(case.metric),
        dummies={"whole": False if is_ours else None, "dummies": True}.get(case.categories),
        n_jobs=1,
    )
    if case.threshold == "best" and case.metric == "proba":
        return fit.select(threshold="best", metric="F")
    return fit.select(threshold=case.threshold)


def assert_refused(call):
    with pytest.raises(ValueError, match=r"\w") as caught:
        call()
    assert Path(fb.__file__).parent in caught.traceback[-1].path.parents
    assert "failed in resample" not in str(caught.value)


def works_if(condition, call):
    return call() if condition else assert_refused(call)


@pytest.mark.parametrize("case", REFUSED, ids=name)
def test_a_pair_that_cannot_work_is_refused(case):
    assert not can_work(case)
    assert_refused(lambda: train(case, rows(case.response, case.missing, 120, 0)))


@pytest.mark.parametrize("case", WORKING, ids=name)
def test_options_are_right_together(case):
    data = rows(case.response, case.missing, 150 if case.resampling == "loo" else 360, 0)
    new, untouched = rows(case.response, case.missing, 600, 1).query("w > 0"), data.copy()
    fit = train(case, data)
    for check in (beats_a_constant, copies_agree, held_out_rows_agree, signal_comes_first, reports):
        check(case, fit, data, new)
    assert data.equals(untouched)


def beats_a_constant(case, fit, data, new):
    scores = fit.score(new)
    assert scores.Kappa > 0.3 if fit.classes else scores.R2 > 0.4
    assert scores.get("ROC", 1) > 0.7
    if not fit.classes and (
        case.resampling != "none" or (case.method == "linear" and not case.groups)
    ):
        ends = fit.predict_interval(new, level=0.8)
        assert 0.7 < fit.observed(new).between(ends.lower, ends.upper).mean() < 0.92
    else:
        assert_refused(lambda: fit.predict_interval(new))


def copies_agree(case, fit, data, new):
    predicted, restored = fit.predict(new), pickle.loads(pickle.dumps(fit))
    assert restored.predict(new).equals(predicted)
    assert restored.score(new).equals(fit.score(new))
    assert repr(restored) == repr(fit)
    refitted = clone(fit.final_model).fit(
        data, fit.observed(data), data.w if case.weights else None
    )
    for model in (fit.final_model, refitted):
        assert model.predict(new[new.columns[::-1]]).tolist() == predicted.tolist()
        if fit.classes:
            assert_allclose(
                model.predict_proba(new), fit.predict_proba(new).reindex(columns=model.classes_)
            )
    proba = fit.predict_proba(new) if fit.classes else None
    weights = new.w if case.weights else None
    by_hand = fb.score(obs=fit.observed(new), pred=predicted, proba=proba, weights=weights)
    assert_allclose(by_hand, fit.score(new))


def held_out_rows_agree(case, fit, data, new):
    if (held := works_if(case.resampling != "none", fit.held_out)) is None:
        return assert_refused(fit.score)

    def rescore(part):
        proba = part.reindex(columns=fit.classes) if fit.classes else None
        weights = part.get("weight")
        return fb.score(obs=part.obs, pred=part.pred, proba=proba, weights=weights)

    assert_allclose(fit.score(), rescore(held))
    assert ("chose the threshold" in fit.score().name) == (case.threshold == "best")
    parts = [held] if case.resampling == "loo" else [part for _, part in held.groupby("resample")]
    scores = fit.resample_scores
    # R2 may be measured against the variance of all the held-out rows.
    again = pd.DataFrame(map(rescore, parts)).drop(columns="R2", errors="ignore")
    assert_allclose(scores[again.columns], again, atol=1e-9)
    if case.metric == "proba":
        assert_allclose(scores.brier, scores.Brier)
    if not case.threshold:
        assert fit.results[fit.metric][fit.best_index] == pytest.approx(scores[fit.metric].mean())
    if fit.classes:
        assert fit.confusion_matrix().table.to_numpy().trace() == (held.obs == held.pred).sum()
    if len(parts) > 1:
        assert fb.compare({"a": fit, "b": fit}).differences["mean"].item() == 0
    else:
        assert_refused(lambda: fb.compare({"a": fit, "b": fit}))


def signal_comes_first(case, fit, data, new):
    is_independent = not case.groups and case.resampling not in ("kfold", "by_group", "time")
    is_bag = case.method in ("treebag", "rf")
    has_unseen_rows = case.resampling != "none" or (is_bag and is_independent)
    for importance in (
        works_if(has_unseen_rows, lambda: fit.importance("permutation")),
        works_if(case.method != "linear", fit.importance),
    ):
        assert importance is None or importance.signal > max(importance.noise, 0)
    if is_bag:
        works_if(is_independent, lambda: fit.oob)
        assert ("Out-of-bag" in repr(fit)) == (is_independent and case.resampling != "oob")


def reports(case, fit, data, new):
    assert "<table" in fit._repr_html_() or case.resampling == "none"
    curve = fb.plot.partial_dependence(fit, "signal", new.head(20)).lines[0].get_ydata()
    # The first class of three is "low". Of two, all but "good" go with a high signal.
    rises = fit.positive != "good" and case.response != "three"
    assert (curve[-1] > curve[0]) == rises
    works_if(case.resampling != "none", lambda: fb.plot.predictions(fit))
    works_if(fit.classes, lambda: fb.plot.roc(fit, new))
    works_if(fit.classes, lambda: fb.plot.calibration(fit, new))
    works_if(case.resampling != "none" and case.method != "linear", lambda: fb.plot.tuning(fit))
    if case.method == "rpart":
        assert fit.model.rules().rows.sum() == len(fit.predictors)
        assert fb.plot.tree(fit).texts
    if case.method == "linear":
        is_weighted = case.weights or case.class_weight
        results = works_if(case.response != "three" or not is_weighted, lambda: fit.model.results)
        if results is not None:
            assert ("cluster" in str(results.summary())) == case.groups
            assert np.max(results.pvalues.loc["signal"]) < 0.001
            assert np.all((results.params.loc["signal"] > 0) == (fit.positive != "good"))
