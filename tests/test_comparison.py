import numpy as np
import pytest
from scipy import stats

import fitbook as fb
from tables import only, quick


def test_intervals_follow_nadeau_and_bengio():
    data = only("y", n=200)
    fits = {method: fb.train("y ~ .", data, method) for method in ("rpart", "lm")}
    result = fb.compare(fits)
    assert result.summary.index.tolist() == ["lm", "rpart"]
    assert result.summary["mean"]["lm"] == pytest.approx(fits["lm"].results.RMSE[0])

    plain = stats.ttest_rel(result.scores.lm, result.scores.rpart)
    corrected = plain.statistic / np.sqrt(1 + 10 / 9)
    row = result.differences.loc["lm", "rpart"]
    assert row["mean"] / row.SE == pytest.approx(corrected, rel=1e-3)
    assert row.p_value == pytest.approx(2 * stats.t.sf(abs(corrected), 9), rel=1e-2)
    assert row.upper - row["mean"] == pytest.approx(2.262157 * row.SE)
    assert "lm minus each other model" in repr(result)


def test_metrics_of_your_own_must_be_the_same_function():
    metrics = {"right": lambda o, p: (o == p).mean(), "wrong": lambda o, p: (o != p).mean()}
    fits = {k: quick("label ~ .", only("label"), "rpart", metric=f) for k, f in metrics.items()}
    with pytest.raises(ValueError, match="not given the same function"):
        fb.compare(fits)
    fits["wrong"] = quick("label ~ .", only("label"), "rf", metric=metrics["right"])
    assert fb.compare(fits).scores.equals(fb.compare(fits, metric="Accuracy").scores)


def test_a_fit_does_not_differ_from_itself():
    fit = quick("label ~ .", only("label"), "rpart")
    assert fb.compare({"a": fit, "b": fit}, metric="ROC").differences.p_value.item() == 1


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (only("label"), {"seed": 2}, "resamples differ"),
        (only("label"), {"resampling": fb.CV(4)}, "resamples differ"),
        (only("label", seed=1), {}, "different responses"),
        (only("label"), {"positive": "no"}, "different positive classes"),
    ],
)
def test_unlike_fits_are_refused(data, options, message):
    fits = {"a": quick("label ~ .", only("label"), "rpart")}
    fits["b"] = quick("label ~ .", data, "rpart", **options)
    with pytest.raises(ValueError, match=message):
        fb.compare(fits, metric="Sens")
