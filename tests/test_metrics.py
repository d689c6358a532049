import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn import metrics as sk
from statsmodels.stats.contingency_tables import SquareTable

import fitbook as fb
from tables import only, quick, table

seeds = st.integers(0, 10_000)


@given(seeds)
def test_regression_metrics_are_scikit_learns(seed):
    obs, pred = np.random.default_rng(seed).normal(size=(2, 30))
    assert dict(fb.score(obs=obs, pred=pred)) == pytest.approx(
        {
            "RMSE": sk.root_mean_squared_error(obs, pred),
            "MAE": sk.mean_absolute_error(obs, pred),
            "R2": sk.r2_score(obs, pred),
            "Cor2": pearsonr(obs, pred).statistic ** 2,
        }
    )


@given(seeds, st.sampled_from([0, 1]))
def test_two_class_metrics_are_scikit_learns(seed, positive):
    rng = np.random.default_rng(seed)
    # Rounded, so that scores tie and some are exactly 0 or 1.
    obs, chance = rng.integers(2, size=60), rng.random(60).round(1)
    pred, proba = (chance > 0.5).astype(int), pd.DataFrame({1: chance, 0: 1 - chance})
    recall = sk.recall_score(obs, pred, pos_label=positive)
    assert dict(fb.score(obs=obs, pred=pred, proba=proba, positive=positive)) == pytest.approx(
        {
            "Accuracy": sk.accuracy_score(obs, pred),
            "Kappa": sk.cohen_kappa_score(obs, pred),
            "LogLoss": sk.log_loss(obs, chance),
            "Brier": sk.brier_score_loss(obs, chance),
            "Sens": recall,
            "Spec": sk.recall_score(obs, pred, pos_label=1 - positive),
            "Precision": sk.precision_score(obs, pred, pos_label=positive),
            "Recall": recall,
            "F": sk.f1_score(obs, pred, pos_label=positive),
            "ROC": sk.roc_auc_score(obs == positive, proba[positive]),
            "AP": sk.average_precision_score(obs == positive, proba[positive]),
        }
    )


@given(seeds)
def test_three_classes(seed):
    obs, pred = np.random.default_rng(seed).choice(["a", "b", "c"], size=(2, 90))
    matrix = fb.confusion_matrix(obs=obs, pred=pred)
    assert (matrix.table.to_numpy() == sk.confusion_matrix(obs, pred).T).all()
    assert matrix.stats["Kappa"] == pytest.approx(sk.cohen_kappa_score(obs, pred))
    bowker = SquareTable(matrix.table.to_numpy(), shift_zeros=False).symmetry()
    assert matrix.stats["McnemarPValue"] == pytest.approx(bowker.pvalue)
    np.testing.assert_allclose(matrix.by_class.loc["F1"], sk.f1_score(obs, pred, average=None))
    assert "Sensitivity" in repr(matrix)


@given(seeds)
def test_the_brier_score_of_three_classes_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    obs, proba = (
        rng.permutation([*"abc"] * 10),
        pd.DataFrame(rng.dirichlet([1] * 3, 30), columns=[*"abc"]),
    )
    ours = fb.score(obs=obs, pred=proba.idxmax(axis=1), proba=proba).Brier
    assert ours == pytest.approx(sk.brier_score_loss(obs, proba))


def test_undefined_metrics_are_nan():
    none_called = fb.score(obs=["no", "yes", "yes"], pred=["no"] * 3)
    assert none_called[["Precision", "F"]].isna().all()
    assert none_called.Sens == 0
    assert np.isnan(fb.score(obs=[1.0, 2.0, 4.0], pred=[0.1] * 3).Cor2)


def test_a_class_that_neither_side_holds_keeps_its_place():
    matrix = fb.confusion_matrix(obs=[False, False], pred=[False, False])
    assert matrix.positive is True
    assert matrix.table.to_numpy().tolist() == [[2, 0], [0, 0]]
    assert fb.score(obs=["no", "no"], pred=["no", "no"], positive="yes").Spec == 1


def test_the_positive_class_follows_the_order_of_the_levels():
    data = only("label").astype({"label": pd.CategoricalDtype(["yes", "maybe", "no"])})
    fit = quick("label ~ .", data, "rpart")
    assert fit.positive == fb.confusion_matrix(obs=data.label, pred=fit.predict(data)).positive
    assert fit.positive == "no"


def test_series_are_matched_by_index():
    data = table()
    guess = data.label.where(data.a > -1, "yes")
    shuffled = guess.sample(frac=1, random_state=0)
    assert fb.score(obs=data.label, pred=shuffled).equals(fb.score(obs=data.label, pred=guess))
    table_of = lambda pred: fb.confusion_matrix(obs=data.label, pred=pred).table  # noqa: E731
    assert table_of(shuffled).equals(table_of(guess))
    assert fb.score(obs=data.y, pred=data.y[::-1]).RMSE == 0


@pytest.mark.parametrize("function", [fb.score, fb.confusion_matrix])
@pytest.mark.parametrize(
    ("pred", "message"),
    [
        (pd.Series(["a", "b", "a"], index=[1, 2, 3]), r"other row labels \(3\)"),
        (pd.Series(["a", "b", "a"], index=[1, 1, 0]), "repeated row labels"),
        (["a", "b"], "2 rows where 3"),
        ([0, 1, 0], "no class in common"),
        (["a", "B", "a"], "differ only in case"),
        (["a", None, "a"], "missing in 1 of 3"),
        ([0.2, 0.9, 0.1], "fractions"),
        ([["a"], ["b"], ["a"]], "one value a row"),
    ],
)
def test_unmatched_predictions_are_refused(function, pred, message):
    with pytest.raises(ValueError, match=message):
        function(obs=pd.Series(["a", "b", "b"]), pred=pred)


def test_numbered_classes_are_scored_as_classes():
    data = only("kind").assign(kind=lambda d: d.kind.map({"low": 1, "mid": 2, "top": 3}))
    fit = quick("kind ~ .", data, "rpart", task="classification")
    assert "Accuracy" in fb.score(obs=data.kind, pred=fit.predict(data))


def test_a_metric_of_your_own_finds_its_direction():
    data = only("y")
    for function, same in [(sk.mean_absolute_error, "MAE"), (sk.r2_score, "R2")]:
        fit = fb.train("y ~ .", data, tune_length=5, metric=function)
        np.testing.assert_allclose(fit.results[function.__name__], fit.results[same])
        assert fit.best_tune == fit.select(metric=same).best_tune


def test_a_metric_of_your_own_gets_labels_and_probabilities():
    def area(obs, pred, proba):
        return sk.roc_auc_score(obs == "yes", proba["yes"])

    fit = quick("label ~ .", only("label"), "rf", metric=area)
    np.testing.assert_allclose(fit.results.area, fit.results.ROC)


def test_a_metric_with_no_clear_direction_needs_maximize():
    def bias(obs, pred):
        return abs(pred.mean() - obs.mean()).round(9)

    with pytest.raises(ValueError, match="maximize=True"):
        fb.train("y ~ .", only("y"), metric=bias)
    fit = fb.train("y ~ .", only("y"), metric=bias, maximize=False)
    assert fit.best_index == fit.results.bias.idxmin()
