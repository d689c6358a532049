"""The data sets, and the published values that the first chapters arrive at."""

import numpy as np
import pandas as pd
import pytest
from ISLP import load_data

import fitbook as fb


@pytest.mark.parametrize(("rows", "k"), [(19, 21.53686), (13, 15.45337)])
def test_spring_constant(rows, k):
    fit = fb.train("distance_m ~ I(9.81 * mass_kg)", fb.load("Spring").head(rows), "lm")
    assert 1 / fit.model.results.params.iloc[1] == pytest.approx(k, abs=5e-6)


@pytest.mark.parametrize(
    ("degree", "column", "r2"),
    [
        (1, "y", 0.00049),
        (2, "y", 0.83748),
        (4, "y", 0.84895),
        (8, "y", 0.86556),
        (16, "y", 0.96553),
        (16, "y_repeat1", 0.77952),
    ],
)
def test_mystery_r_squared(degree, column, r2):
    data = fb.load("Mystery")
    fit = fb.train(f"y ~ poly(x, {degree})", data, "lm", resampling=fb.LOOCV())
    assert pytest.approx(r2, abs=5e-6) == fb.score(obs=data[column], pred=fit.predict(data)).R2


def test_hitters_trees():
    hitters = fb.load("Hitters").dropna(subset="Salary")
    assert len(hitters) == 263
    rules = fb.train("log(Salary) ~ Years + Hits", hitters, tune_grid={"cp": [0.05]}).model.rules()
    assert rules.rule.tolist() == [
        "Years < 4.5",
        "Years ≥ 4.5 and Hits < 117.5",
        "Years ≥ 4.5 and Hits ≥ 117.5",
    ]
    np.testing.assert_allclose(rules.prediction, [5.107, 5.998, 6.740], atol=5e-4)
    formula = "log(Salary) ~ Years + Hits + RBI + Walks + PutOuts"
    assert fb.train(formula, hitters, tune_grid={"cp": [0]}).model.n_leaves == 19


def test_hitters_is_islps():
    theirs = load_data("Hitters")
    pd.testing.assert_frame_equal(fb.load("Hitters").astype(theirs.dtypes), theirs)


def test_load_works_from_any_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert fb.load("Mroz").shape == (753, 8)
