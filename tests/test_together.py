"""The four rules by which options work together, each against a known truth."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn import metrics as sk
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import Lasso, LogisticRegression, PoissonRegressor
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fitbook as fb
from tables import METHODS, TREE_METHODS, from_r, only, quick, table

BY_GROUP = {"groups": "g", "resampling": GroupKFold(5)}


def text(fit):
    return " ".join(repr(fit).split())


def grouped(n_groups, size, seed):
    """Each group has its own shift of the response, and its own values of the junk columns."""
    rng, g = np.random.default_rng(seed), np.arange(n_groups).repeat(size)
    data = pd.DataFrame(rng.normal(size=(n_groups, 4))[g]).add_prefix("junk").assign(g=g)
    data["x"] = rng.normal(size=len(g))
    return data.assign(y=data.x + 2 * rng.normal(size=n_groups)[g] + rng.normal(0, 0.3, len(g)))


def rare(n, seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 4)), columns=[*"abcd"])
    return data.assign(y=1 * (rng.random(n) < 1 / (1 + np.exp(3 - 1.3 * data.a))))


# One meaning of new rows.


@pytest.mark.parametrize("options", [BY_GROUP, {"resampling": TimeSeriesSplit(4)}], ids=str)
@pytest.mark.parametrize("method", ["rf", "treebag"])
def test_a_bag_is_judged_on_the_fits_own_resamples(method, options):
    data, grid = grouped(60, 10, 0), {"ntree" if method == "rf" else "nbagg": 30}
    fit = fb.train("y ~ x + junk0", data, method, tune_grid=grid, **options)
    importance = fit.importance("permutation")
    assert importance.x > 3 * importance.junk0
    assert "Out-of-bag" not in repr(fit)
    with pytest.raises(ValueError, match="not like the new rows"):
        _ = fit.oob


@pytest.mark.parametrize("weighted", [False, True])
def test_a_linear_interval_covers_new_groups(weighted):
    shares = []
    for seed in range(30):
        data, new = (grouped(n, 20, seed + n).assign(w=lambda d: 1 + d.g % 2) for n in (10, 100))
        fit = fb.train("y ~ . - w", data, "lm", weights="w" if weighted else None, **BY_GROUP)
        ends = fit.predict_interval(new)
        shares.append(new.y.between(ends.lower, ends.upper).mean())
    # Least squares' own formula covers about 0.6.
    assert 0.85 < np.mean(shares) < 0.96


def test_errors_clustered_by_group_are_rs():
    stored = from_r("clustered")
    chicks = pd.DataFrame(stored["data"])
    options = {"groups": "Chick", "resampling": GroupKFold(5)}
    results = fb.train("weight ~ Time + C(Diet)", chicks, "lm", **options).model.results
    assert_allclose(np.column_stack([results.params, results.bse, results.pvalues]), stored["lm"])
    assert "cluster" in str(results.summary())
    chicks["heavy"] = chicks.weight > 100
    results = fb.train("heavy ~ Time + C(Diet)", chicks, "glm", **options).model.results
    # statsmodels also multiplies the variance by (n − 1) / (n − p).
    assert_allclose(results.bse, np.multiply(stored["glm"], (577 / 573) ** 0.5), rtol=1e-4)


def test_errors_allow_for_time_order():
    def p_values(seed):
        steps = np.random.default_rng(seed).normal(size=(400, 2))
        data = pd.DataFrame(steps, columns=["x", "y"]).ewm(alpha=0.2).mean()[50:]
        fits = (fb.train("y ~ x", data, "lm", resampling=s) for s in (TimeSeriesSplit(2), KFold(2)))
        return [fit.model.results.pvalues.x for fit in fits]

    in_order, ignoring_it = (np.array([*map(p_values, range(100))]) < 0.05).mean(axis=0)
    assert in_order < 0.15 < 0.25 < ignoring_it


def test_advice_on_groups_keeps_time_order_and_works():
    data = grouped(31, 7, 0)
    with pytest.raises(ValueError, match=r"keep time order.*TimeSeriesSplit gap=6") as caught:
        fb.train("y ~ x", data, "lm", groups="g", resampling=TimeSeriesSplit(3))
    assert "GroupKFold" not in str(caught.value)
    assert fb.train("y ~ x", data, "lm", groups="g", resampling=TimeSeriesSplit(3, gap=6)).holdouts


def test_rows_that_chose_the_threshold_are_called_so():
    plain = quick("label ~ .", only("label"), "linear")
    for fit, is_chosen in ((plain.select(threshold=t), t == "best") for t in ("best", 0.3)):
        shown = [
            fit.score().name,
            fit.confusion_matrix().title,
            fb.plot.predictions(fit).get_title("right"),
            text(fb.compare({"plain": plain, "other": fit})),
        ]
        assert ["that chose" in one for one in shown] == [is_chosen] * 4


# The choice follows the request.


@pytest.mark.parametrize("options", [{}, {"tune_length": 4}, {"metric": "Accuracy"}], ids=str)
@pytest.mark.parametrize("method", ["rpart", "gbm"])
def test_the_choice_does_not_escape_class_weights(method, options):
    options |= {"class_weight": "balanced", "resampling": fb.CV(3)}
    fit = fb.train("y ~ .", rare(1000, 0), method, **options)
    assert fit.score(rare(5000, 1))[["Sens", "Spec"]].min() > 0.55


def test_a_weighted_accuracy_is_scikit_learns_and_is_paired_only_with_its_like():
    data = rare(600, 0)
    fit = fb.train("y ~ .", data, "glm", class_weight={1: 9}, metric="Accuracy")
    parts = (part for _, part in fit.held_out().groupby("resample"))
    theirs = [sk.accuracy_score(p.obs, p.pred, sample_weight=1 + 8 * p.obs) for p in parts]
    assert_allclose(fit.resample_scores[fit.metric], theirs)
    fits = {"nine": fit, "two": fb.train("y ~ .", data, "glm", class_weight={1: 2})}
    assert fb.compare(fits).metric == "Accuracy"
    with pytest.raises(ValueError, match="different class weights"):
        fb.compare(fits, metric=fit.metric)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("metric", ["F", partial(sk.f1_score, zero_division=0)], ids=["F", "own"])
def test_a_best_threshold_is_not_left_with_a_constant_model(metric, seed):
    plain = fb.train("y ~ .", rare(2000, seed), metric="Accuracy", resampling=fb.CV(5))
    fit = plain.select(threshold="best", metric=metric)
    # Calling every row positive scores 0.16.
    assert fit.score(rare(10_000, 9)).F > 0.25


def test_class_weights_get_sandwich_errors():
    data = rare(2000, 0)
    fit = fb.train("y ~ a + b", data, "glm", class_weight={1: 12}, resampling=None)
    X, p, w = sm.add_constant(data[["a", "b"]]), fit.predict_proba(data)[1], 1 + 11 * data.y
    bread = np.linalg.inv(X.T @ X.mul(w * p * (1 - p), axis=0))
    scores = X.mul(w * (data.y - p), axis=0).to_numpy()
    assert_allclose(fit.model.results.bse**2, np.diag(bread @ scores.T @ scores @ bread), rtol=1e-6)


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_coefficients_are_for_the_positive_class(positive):
    data = table().assign(hit=lambda d: 1 * (d.label == positive))
    results = fb.train("label ~ a + b", data, "glm", positive=positive).model.results
    assert_allclose(results.params, smf.logit("hit ~ a + b", data).fit(disp=False).params)
    assert f"label = {positive}" in str(results.summary())


# No guesses.


def precision_at(least_recall):
    def precision(obs, pred):
        is_enough = sk.recall_score(obs, pred) >= least_recall
        return sk.precision_score(obs, pred, zero_division=0) * is_enough

    return precision


def test_the_function_given_is_the_one_used():
    first = precision_at(0.7)
    fit = fb.train("y ~ .", rare(300, 0), "glm", metric=first, resampling=fb.CV(3))
    assert 0.7 <= fit.select(threshold="best").score().Recall < 0.95
    assert fit.select(threshold="best", metric=precision_at(0.95)).score().Recall >= 0.95
    assert fit.select(metric=first).metric == "precision"
    with pytest.raises(ValueError, match="must be given to train"):
        fit.select(metric=precision_at(0.95))


def counts(n=300):
    rng = np.random.default_rng(0)
    x = rng.normal(size=n)
    return pd.DataFrame({"x": x, "y": rng.poisson(np.exp(x.clip(max=1.5) - 0.5))})


@pytest.mark.parametrize("method", ["rpart", "treebag", PoissonRegressor(alpha=0)], ids=str)
def test_a_deviance_as_the_metric(method):
    fit = fb.train("y ~ x", counts(), method, metric=sk.mean_poisson_deviance, maximize=False)
    parts = (part for _, part in fit.held_out().groupby("resample"))
    theirs = [sk.mean_poisson_deviance(part.obs, part.pred) for part in parts]
    assert_allclose(fit.resample_scores.mean_poisson_deviance, theirs)
    assert np.mean(theirs) < sk.mean_poisson_deviance(counts().y, [counts().y.mean()] * 300)


def test_a_metric_that_fails_says_why():
    with pytest.raises(ValueError, match=r"strictly positive.*maximize=False"):
        fb.train("y ~ x", counts(), metric=sk.mean_poisson_deviance)
    with pytest.raises(ValueError, match=r"mean_poisson_deviance failed.*strictly positive"):
        fb.train("y ~ x", counts(), "lm", metric=sk.mean_poisson_deviance, maximize=False)


@pytest.mark.parametrize("most", [2, 9])
def test_glm_asks_whether_whole_numbers_are_classes(most):
    data = counts().assign(y=lambda d: d.y.clip(upper=most))
    with pytest.raises(ValueError, match=r'PoissonRegressor.*task="classification"'):
        fb.train("y ~ x", data, "glm")
    assert fb.train("y ~ x", data, "glm", task="classification", resampling=None).classes[0] == 0
    assert fb.train("y ~ x", data.assign(y=1 + (data.y > 0)), "glm").classes == [1, 2]


@pytest.mark.parametrize("income", [9_999_999, 999_999_999])
def test_an_outlier_gives_rs_slope_and_no_separation(income):
    data = fb.load("Mroz")
    data.loc[752, "inc"] = income
    fit = fb.train("lfp ~ .", data, "glm", resampling=None)
    odds = fit.predict_proba(data.loc[[0, 0]].assign(inc=[10, 11])).eval("log(yes / no)")
    assert [np.diff(odds)[0], fit.model.results.params.inc] == pytest.approx([-0.0340347] * 2, 1e-5)
    assert "Separation" not in repr(fit)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_skewed_predictor_is_not_separation(n_classes, seed):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 2.5, 2000)
    y = (x[:, None] * np.arange(n_classes) + rng.gumbel(size=(2000, n_classes))).argmax(axis=1)
    fit = fb.train("y ~ x", pd.DataFrame({"x": x, "y": y}), "glm", task="classification")
    assert "Separation" not in repr(fit)
    assert_allclose(np.ravel(fit.model.results.params.loc["x"]), range(1, n_classes), rtol=0.3)


def test_separation_between_sets_of_classes_is_found():
    data = table(400).assign(y=lambda d: d.label + np.where(d.b < 20, " near", " far"))
    assert "Separation" in repr(fb.train("y ~ a + b", data, "glm", resampling=None))


@pytest.mark.parametrize("options", [BY_GROUP, {"class_weight": "balanced"}], ids=str)
def test_robust_errors_of_a_degenerate_logistic_fit(options):
    data = table(300).assign(g=lambda d: d.index // 3, twice=lambda d: 2 * d.a)
    with pytest.raises(ValueError, match="Rank-deficient"):
        _ = fb.train("label ~ a + twice", data, "glm", **options).model.results
    data.loc[data.group == "east", "label"] = "no"
    assert fb.train("label ~ a + group", data, "glm", **options).model.results.pvalues.a < 0.001


def test_a_dropped_direction_is_reported_and_warned_of():
    data = table(300).query("group != 'east' or flag")
    fit = fb.train("y ~ group * flag", data, "lm")
    assert "Rank-deficient: 1 of the coefficients" in text(fit)
    assert_allclose(fit.predict(data), data.groupby(["group", "flag"]).y.transform("mean"))
    for call in (fit.predict, fit.predict_interval, fit.model.results.predict):
        with pytest.warns(UserWarning, match="1 of these 2 predictions may be misleading"):
            call(pd.DataFrame({"group": "east", "flag": [True, False]}))

    years = pd.DataFrame({"x": np.arange(1990, 2024.0), "y": np.sin(np.arange(34) / 4)})
    fit = fb.train("y ~ x + I(x**2) + I(x**3) + I(x**4) + I(x**5)", years, "lm")
    assert "poly(x, degree)" in text(fit)
    with pytest.warns(UserWarning, match="rank-deficient"):
        fit.predict(years)


@pytest.mark.parametrize("seed", range(20))
def test_rows_that_keep_a_collinearity_are_not_warned_of(seed):
    rng = np.random.default_rng(seed)
    units, offsets = 10.0 ** rng.integers(-1, 2, 6), 10.0 ** rng.integers(0, 4, 6)
    data = pd.DataFrame(rng.normal(size=(5000, 6)) * units + offsets, columns=[*"abcdey"])
    data["total"] = data.a + 3 * data.b - data.c
    fit = fb.train("y ~ .", data.head(rng.choice([30, 3000])), "lm", resampling=None)
    assert "'a', 'b', 'c', 'total'" in text(fit)
    assert np.isfinite(fit.predict(data)).all()


@pytest.mark.parametrize("column", ["a", "group"])
@pytest.mark.parametrize("method", TREE_METHODS)
def test_a_missing_value_that_training_lacked_is_named(method, column):
    data = only("y")
    new = data.assign(**{column: data[column].mask(data.index < 3)})
    with pytest.warns(UserWarning, match=f"'{column}' is missing in 3 of 150 rows") as caught:
        quick("y ~ .", data, method).predict(new)
    assert [warning.filename for warning in caught] == [__file__]
    assert len(quick("y ~ .", new, method).predict(new)) == 150


# Nothing by position.


@pytest.mark.parametrize("method", METHODS)
def test_a_model_shows_nothing_that_takes_the_internal_matrix(method):
    model = quick("y ~ .", only("y"), method).model
    public = {name for name in dir(model) if name[0] != "_" and callable(getattr(model, name))}
    assert public <= {"prune", "cp_table", "rules"}
    assert not hasattr(model, "booster")


@pytest.mark.parametrize("estimator", [Lasso(0.1), make_pipeline(StandardScaler(), Lasso(0.1))])
def test_a_fitted_estimator_checks_names(estimator):
    data = table()
    fit = fb.train("y ~ a + b", data, estimator)
    assert_allclose(fit.model.estimator.predict(data[["a", "b"]]), fit.predict(data))
    with pytest.raises(ValueError, match="same order"):
        fit.model.estimator.predict(data[["b", "a"]])


@pytest.mark.parametrize("levels", [["no", "yes"], ["yes", "no"], [2, 1]], ids=str)
def test_the_final_model_works_where_labels_are_numbered(levels):
    data = table().assign(y=lambda d: pd.Categorical.from_codes(1 * (d.label == "yes"), levels))
    X, y, folds = data[["a", "b"]], data.y, KFold(3)
    fit = fb.train("y ~ a + b", data, "glm", class_weight={levels[0]: 3}, resampling=folds)
    model = pickle.loads(pickle.dumps(fit.select(threshold=0.2).final_model))
    proba = cross_val_predict(model, X, y, cv=folds, method="predict_proba")
    assert_allclose(proba, fit.held_out()[sorted(levels)], atol=1e-8)
    stack = StackingClassifier([("ours", model)], LogisticRegression(), stack_method="predict")
    inner = stack.fit(X, y).estimators_[0]
    assert stack.classes_[inner.predict(X)].tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("high", [False, True])
def test_partial_dependence_is_of_the_positive_interval(high):
    data = table().assign(band=lambda d: pd.qcut(d.y, 2))
    fit = fb.train("band ~ a", data, "glm", positive=data.band.cat.categories[int(high)])
    (line,) = fb.plot.partial_dependence(fit, "a").lines
    assert (np.diff(line.get_ydata()) > 0).tolist() == [high] * 39


@pytest.mark.parametrize("cp", [-1, np.nan, "0.1"])
def test_pruning_at_an_impossible_cp(cp):
    with pytest.raises(ValueError, match="cp must be a number of at least 0"):
        quick("y ~ .", only("y"), "rpart").model.prune(cp)


def test_a_weighted_interval_for_any_number_of_rows():
    data = table().assign(w=lambda d: d.b + 1)
    fit = fb.train("y ~ a", data, "lm", weights="w")
    for n in (1, 2, 3):
        assert_allclose(fit.predict_interval(data.head(n)), fit.predict_interval(data).head(n))


def test_advice_on_missing_values_names_real_columns():
    with pytest.raises(ValueError, match=r"dropna\(subset=\['Salary', 'Years'\]\)"):
        fb.train("log(Salary / Years) ~ Hits", fb.load("Hitters"))
    with pytest.raises(ValueError, match=r"or drop those rows\.$"):
        fb.score(obs=[1.5, np.nan], pred=[1.0, 2.5])
