"""Held-out predictions, and the thresholds and intervals that are drawn from them."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn import metrics as sk
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_predict
from sklearn.svm import SVC

import fitbook as fb
from real_tables import real_table
from tables import GRIDS, METHODS, RESPONSES, TREE_METHODS, only, quick, table

every_method = pytest.mark.parametrize("method", METHODS)


def rescore(part, fit):
    proba = part[fit.classes] if fit.classes else None
    return fb.score(obs=part.obs, pred=part.pred, proba=proba, weights=part.get("weight"))


@every_method
@pytest.mark.parametrize("response", RESPONSES)
@pytest.mark.parametrize("scheme", [fb.CV(3, repeats=2), fb.Bootstrap(3), TimeSeriesSplit(2)])
def test_held_out_rows_reproduce_the_scores(method, response, scheme):
    data = only(response, n=240).set_axis([f"row {i}" for i in range(240)])
    if method != "linear":
        data.loc[::7, "a"] = data.loc[::11, "group"] = None
    grid = {**GRIDS[method], "n_trees": [5, 15, 30]} if method == "gbm" else GRIDS[method]
    weights = data.b + 1 if isinstance(scheme, fb.Bootstrap) else None
    fit = quick(f"{response} ~ .", data, method, resampling=scheme, tune_grid=grid, weights=weights)
    held = fit.held_out()
    assert held.obs.equals(data[response][held.index].rename("obs"))
    for number, part in held.groupby("resample"):
        assert part.index.equals(data.index[fit.holdouts[number]])
        assert_allclose(rescore(part, fit), fit.resample_scores.loc[number], rtol=1e-12)
    assert_allclose(fit.score(), rescore(held, fit))
    assert "held-out" in fit.score().name


@pytest.mark.parametrize("scheme", [KFold(4), fb.LOOCV()])
def test_held_out_is_cross_val_predict(scheme):
    data = table(40)
    folds = scheme if isinstance(scheme, KFold) else KFold(40)
    expected = cross_val_predict(LinearRegression(), data[["a", "b"]], data.y, cv=folds)
    assert_allclose(fb.train("y ~ a + b", data, "lm", resampling=scheme).held_out().pred, expected)


def test_a_lone_candidate_is_fitted_once_to_each_fold():
    sizes = []

    class Counting(LinearRegression):
        def fit(self, X, y):
            sizes.append(len(y))
            return super().fit(X, y)

    fit = fb.train("y ~ a + b", table(40), Counting(), resampling=KFold(4), n_jobs=1)
    assert len(fit.held_out()) == 40
    assert sizes == [30, 30, 30, 30, 40]


def test_a_search_that_grows_from_one_candidate_holds_out_its_winner():
    fit = fb.train("label ~ a", table(200), "rf", resampling=fb.CV(2))
    assert fit.results.mtry.nunique() == 1 < len(fit.results)
    for number, part in fit.held_out().groupby("resample"):
        assert_allclose(rescore(part, fit), fit.resample_scores.loc[number], rtol=1e-12)


def test_a_random_estimator_is_reproduced():
    fit = fb.train("y ~ .", only("y"), ExtraTreesRegressor(3), resampling=fb.CV(3))
    rmse = [rescore(part, fit).RMSE for _, part in fit.held_out().groupby("resample")]
    assert rmse == fit.resample_scores.RMSE.tolist()


def test_repeats_do_not_narrow_the_confusion_matrixs_interval():
    fits = (quick("label ~ .", only("label"), "linear", resampling=fb.CV(5, r)) for r in (1, 9))
    once, often = (fit.confusion_matrix() for fit in fits)
    assert often.table.sum().sum() == 9 * once.table.sum().sum()
    assert "held-out" in repr(often)
    widths = [m.stats.AccuracyUpper - m.stats.AccuracyLower for m in (once, often)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_a_class_may_share_a_columns_name():
    data = only("label").replace({"yes": "pred"})
    held = quick("label ~ .", data, "rpart").held_out()
    assert list(held) == ["resample", "obs", "pred", "proba no", "proba pred"]


@every_method
@pytest.mark.parametrize("positive", ["no", "yes"])
def test_everything_honours_a_threshold(method, positive):
    data, new = only("label"), only("label", seed=1)
    plain = quick("label ~ .", data, method, positive=positive)
    fit = pickle.loads(pickle.dumps(plain.select(threshold=0.21)))
    called = fit.predict_proba(new)[positive] >= 0.21
    assert (fit.predict(new) == positive).equals(called.rename("label"))
    assert fit.score(new).Sens == called[new.label == positive].mean()
    assert fit.confusion_matrix(new).table.loc[positive].sum() == called.sum()
    for model in (fit.final_model, clone(fit.final_model).fit(data, data.label)):
        assert model.predict(new).tolist() == fit.predict(new).tolist()
    held = fit.held_out()
    assert ((held.pred == positive) == (held[positive] >= 0.21)).all()
    right = (held.pred == held.obs).groupby(held["resample"]).mean()
    assert_allclose(fit.resample_scores.Accuracy, right)
    assert "probability of 0.21" in " ".join(repr(fit).split())
    assert (plain.threshold, fit.select(rule="one_se").threshold) == (None, 0.21)
    if method == "rpart":
        rules = fit.model.rules()
        assert ((rules.prediction == positive) == (rules[f"share {positive}"] >= 0.21)).all()


def cost(obs, pred):
    return np.where(obs == "yes", 5, 1)[obs != pred].sum()


@pytest.mark.parametrize(
    ("metric", "merit"),
    [
        ("Accuracy", sk.accuracy_score),
        ("F", lambda obs, pred: sk.f1_score(obs, pred, pos_label="yes")),
        ("ROC", sk.balanced_accuracy_score),
        (cost, lambda obs, pred: -cost(obs, pred)),
    ],
)
def test_the_best_threshold_beats_every_other(metric, merit):
    data = only("label")
    tuned = quick("label ~ .", data, "linear", metric=metric).select(threshold="best")
    later = quick("label ~ .", data, "linear").select(threshold="best", metric=metric)
    held = tuned.held_out()
    tried = [merit(held.obs, np.where(held.yes >= cut, "yes", "no")) for cut in held.yes]
    assert merit(held.obs, held.pred) == pytest.approx(max(tried))
    assert later.threshold == tuned.threshold


def test_a_threshold_chosen_by_a_lambda_is_pickled_and_chosen_afresh():
    # A single leaf calls every row "no", and so wins by specificity alone.
    data = only("label").assign(label=lambda d: d.label.where(d.flag, "no"))
    fit = fb.train("label ~ .", data, tune_grid={"cp": [0, 1]}, metric="Spec")
    best = {"threshold": "best", "metric": lambda obs, pred: cost(obs, pred)}
    again = pickle.loads(pickle.dumps(fit.select(**best))).select(metric="ROC")
    assert again.best_index != fit.best_index
    assert again.threshold == fit.select(metric="ROC").select(**best).threshold


@pytest.mark.parametrize("wanted", [123, 124, 125])
def test_a_function_finds_a_threshold_that_alone_is_good(wanted):
    def fills_the_quota(obs, pred):
        return float((pred == "yes").sum() == wanted)

    options = {"metric": fills_the_quota, "maximize": True}
    fit = quick("label ~ .", only("label", n=900), "linear", **options).select(threshold="best")
    assert (fit.held_out().pred == "yes").sum() == wanted


def test_the_best_threshold_for_costs_is_near_their_ratio():
    # With true probabilities it is 1 / (1 + 5).
    fit = quick("label ~ .", only("label", n=20_000), "linear", metric=cost)
    assert fit.select(threshold="best").threshold == pytest.approx(1 / 6, abs=0.04)


@pytest.mark.parametrize(
    ("formula", "method", "options", "message"),
    [
        ("y ~ a", "lm", {"threshold": 0.2}, "this is a regression"),
        ("kind ~ a", "glm", {"threshold": "best"}, "there are 3"),
        ("label ~ a", SVC(), {"threshold": 0.2}, "SVC gives none"),
        ("label ~ a", "glm", {"threshold": 20}, "from 0 to 1"),
        ("label ~ a", "glm", {"threshold": "best", "metric": "Sens"}, "best at an extreme"),
        ("label ~ a", "glm", {"threshold": "best", "metric": "LogLoss"}, "does not depend"),
    ],
)
def test_bad_thresholds(formula, method, options, message):
    with pytest.raises(ValueError, match=message):
        fb.train(formula, table(), method).select(**options)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_linear_interval_is_statsmodels(weighted):
    data, new = (table(seed=s).assign(w=lambda d: d.b + 1.0 if weighted else 1.0) for s in (0, 1))
    fit = fb.train("y ~ a * group", data, "lm", weights="w" if weighted else None, resampling=None)
    theirs = smf.wls("y ~ a * group", data, weights=data.w).fit().get_prediction(new, weights=new.w)
    expected = theirs.summary_frame(alpha=0.2)[["mean", "obs_ci_lower", "obs_ci_upper"]]
    assert_allclose(fit.predict_interval(new, level=0.8), expected)
    if weighted:
        with pytest.raises(ValueError, match="depends on its weight"):
            fit.predict_interval(new.drop(columns="w"))


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_intervals_cover_nine_in_ten_on_real_tables(method):
    grids = {"rf": {"ntree": [50]}, "gbm": {"n_trees": [100], "interaction_depth": [4]}}
    covered = {}
    for name in ("Bikeshare", "Wage", "Carseats", "Credit", "Auto", "Hitters"):
        shares = []
        for seed in range(1, 2 if name == "Bikeshare" else 6):
            train, test = fb.split(real_table(name), "y", seed=seed)
            # One hour in Bikeshare has weather of its own.
            test = test[test.weathersit.isin(train.weathersit)] if name == "Bikeshare" else test
            fit = fb.train(
                "y ~ .", train, method.replace("linear", "lm"), tune_grid=grids.get(method)
            )
            ends = fit.predict_interval(test)
            shares.append(test.y.between(ends.lower, ends.upper).mean())
        covered[name] = round(np.mean(shares), 3)
    print(method, covered)
    assert 0.87 < np.mean(list(covered.values())) < 0.93


def skewed(n, seed):
    """The response is its mean times a gamma variable, so its errors grow and lean upwards."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {"x": rng.uniform(0, 3, n), "g": np.arange(n) // 5, "w": rng.integers(1, 4, n)}
    )
    return data.assign(y=np.exp(data.x) * rng.gamma(3, 1 / 3, n))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "w"},
        {"groups": "g", "resampling": GroupKFold(3)},
        {"resampling": fb.CV(3, 2)},
    ],
    ids=["plain", "weights", "groups", "repeats"],
)
@pytest.mark.parametrize("method", ["rpart", "treebag", "gbm"])
def test_width_and_skew_follow_the_prediction(method, options):
    fit, new = quick("y ~ x", skewed(6000, 0), method, **options), skewed(20_000, 1)
    ends, held = fit.predict_interval(new), fit.held_out()
    by_fifth = (
        new.y.between(ends.lower, ends.upper)
        .groupby(pd.qcut(ends.pred.rank(method="first"), 5), observed=True)
        .mean()
    )
    # One width covers all of the lowest fifth, and under 0.7 of the highest.
    assert by_fifth.between(0.85, 0.98).all()
    assert (ends.upper - ends.lower).mean() < 2 * (held.obs - held.pred).abs().quantile(0.9)
    assert ends.eval("0 <= lower <= pred <= upper").all()


@pytest.mark.parametrize("scheme", [fb.LOOCV(), fb.CV(50), fb.CV(10)], ids=str)
@pytest.mark.parametrize("step", [0, 3])
def test_rows_of_one_leaf_are_all_neighbours(step, scheme):
    def rows(n, seed):
        x, noise = np.random.default_rng(seed).normal(size=(2, n))
        return pd.DataFrame({"x": x, "y": step * (x > 0) + noise})

    new, fit = (
        rows(5000, 1),
        fb.train("y ~ x", rows(400, 0), tune_grid={"cp": 0.05}, resampling=scheme),
    )
    for level, tolerance in [(0.9, 0.04), (0.99, 0.01)]:
        ends = fit.predict_interval(new, level=level)
        assert new.y.between(ends.lower, ends.upper).mean() == pytest.approx(level, abs=tolerance)


def test_an_interval_holds_its_share_of_the_weight():
    def rows(seed):
        rng = np.random.default_rng(seed)
        x, w = rng.random(4000), rng.choice([1, 30], 4000, p=[0.8, 0.2])
        return pd.DataFrame({"x": x, "w": w, "y": 5 * x + rng.normal(size=4000) * np.sqrt(w)})

    new = rows(1)
    ends = quick("y ~ x", rows(0), "rpart", weights="w").predict_interval(new)
    # Intervals that ignored the weights would hold about 0.55 of it.
    assert 0.86 < np.average(new.y.between(ends.lower, ends.upper), weights=new.w) < 0.94


@pytest.mark.parametrize("method", TREE_METHODS)
def test_with_few_rows_an_interval_has_one_width(method):
    fit = quick("y ~ .", only("y", n=70), method)
    ends, held = fit.predict_interval(only("y", seed=1), level=0.8), fit.held_out()
    assert_allclose(ends.upper - ends.pred, ends.pred - ends.lower)
    # 0.8 of 71, rounded up: the new row counts as one more.
    assert_allclose(ends.upper - ends.pred, np.sort((held.obs - held.pred).abs())[57 - 1])


@pytest.mark.parametrize(
    ("formula", "options", "level", "message"),
    [
        ("label ~ a", {}, 0.9, "for a regression"),
        ("y ~ a", {}, 90, "between 0 and 1"),
        ("y ~ a", {}, 0.999, "needs 999 held-out rows, but there are 150"),
        ("y ~ a", {"resampling": None}, 0.9, "holds out no rows"),
    ],
)
def test_bad_intervals(formula, options, level, message):
    with pytest.raises(ValueError, match=message):
        fb.train(formula, table(), **options).predict_interval(table(), level=level)


@pytest.mark.parametrize("response", RESPONSES)
@pytest.mark.parametrize(("method", "size"), [("treebag", "nbagg"), ("rf", "ntree")])
def test_out_of_bag_scores_are_those_of_a_fit_of_that_size(method, size, response):
    data = only(response).assign(a=lambda d: d.a.mask(d.index % 7 == 0))
    fit = quick(f"{response} ~ .", data, method, tune_grid={size: [9, 30]}, resampling=fb.OOB())
    for row, trees in enumerate([9, 30]):
        expected = quick(f"{response} ~ .", data, method, tune_grid={size: [trees]}).oob
        assert_allclose(fit.results.loc[row, expected.index].astype(float), expected)
    assert_allclose(rescore(fit.held_out(), fit), fit.resample_scores.loc[0])


@pytest.mark.slow
def test_out_of_bag_chooses_nearly_as_well_as_ten_folds():
    regrets = {}
    for name in ("Carseats", "Credit", "Auto", "Hitters", "OJ"):
        grid = {"mtry": [1, 3, 7], "nodesize": [3, 30], "ntree": [150]}
        folds, bag = (
            fb.train("y ~ .", real_table(name), "rf", tune_grid=grid, resampling=scheme)
            for scheme in (fb.CV(10), fb.OOB())
        )
        errors = 1 - folds.results.Accuracy if folds.classes else folds.results.RMSE
        regrets[name] = round(errors[bag.best_index] / errors.min(), 3)
    print(regrets)
    assert np.mean(list(regrets.values())) < 1.02


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("gbm", {}, 'Only "treebag" and "rf"'),
        ("rf", {"rule": "one_se"}, "at least two resamples"),
        ("rf", {"groups": "group"}, "out-of-bag rows puts rows of one group on both sides"),
    ],
)
def test_bad_uses_of_out_of_bag(method, options, message):
    with pytest.raises(ValueError, match=message):
        fb.train("y ~ a", table(), method, resampling=fb.OOB(), **options)


@pytest.mark.parametrize("response", [[1.5, 2.5, 7.1], ["u", "v", "u"]])
@pytest.mark.parametrize(("method", "size"), [("treebag", "nbagg"), ("rf", "ntree")])
def test_a_bag_that_drew_every_row_says_so(method, size, response):
    data = table().head(3).assign(y=response)
    train = partial(fb.train, "y ~ a", data, method, tune_grid={size: 1})
    # Two samples in nine hold all three rows.
    fits = (train(resampling=None, seed=seed) for seed in range(100))
    seed, fit = next(pair for pair in enumerate(fits) if not any(pair[1].model._left_out()))
    assert "Out-of-bag" not in repr(fit)
    for call in (
        lambda: fit.oob,
        partial(fit.importance, "permutation"),
        partial(train, resampling=fb.OOB(), seed=seed),
    ):
        with pytest.raises(ValueError, match="every tree drew all 3"):
            call()
