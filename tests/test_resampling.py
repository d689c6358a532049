import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)

import fitbook as fb
from fitbook._data.response import Response
from fitbook._resampling.resampling import Resampling
from tables import table

responses = st.one_of(
    st.lists(st.integers(-5, 50), min_size=12, max_size=90),
    st.lists(st.sampled_from("aaabbc"), min_size=12, max_size=90),
).filter(lambda values: len(set(values)) > 1)
seeds = st.integers(0, 2**31)


@given(responses, st.integers(2, 12), st.integers(1, 3), seeds)
def test_folds_partition_the_rows(values, k, repeats, seed):
    folds = Resampling.draw(
        fb.CV(k, repeats), Response.read(pd.Series(values)), None, seed
    ).resamples
    n = len(values)
    for repeat in np.concatenate([fold.held_out for fold in folds]).reshape(repeats, n):
        assert sorted(repeat) == list(range(n))
    for fold in folds:
        assert sorted([*fold.held_out, *fold.training_rows(n)]) == list(range(n))


@given(responses, seeds)
def test_bootstrap_holds_out_the_rows_never_drawn(values, seed):
    for sample in Resampling.draw(
        fb.Bootstrap(3), Response.read(pd.Series(values)), None, seed
    ).resamples:
        assert len(sample.drawn) == len(values)
        assert set(sample.held_out) == set(range(len(values))) - set(sample.drawn)


@given(st.lists(st.sampled_from("aaabbc"), min_size=20, max_size=90), st.floats(0.1, 0.8), seeds)
def test_split_takes_a_share_of_each_class_in_order(values, p, seed):
    data = pd.DataFrame({"y": [*values, "d"]}, index=[7] * (len(values) + 1))
    data["position"] = range(len(data))
    train, test = fb.split(data, "y", p=p, seed=seed)
    assert sorted([*train.position, *test.position]) == list(range(len(data)))
    assert train.position.is_monotonic_increasing
    assert dict(train.y.value_counts()) == dict(np.ceil(p * data.y.value_counts()))


@pytest.mark.parametrize("scheme", [fb.LOOCV(), LeaveOneOut()])
def test_leave_one_out_scores_the_pooled_predictions(scheme):
    data = table(40)
    fit = fb.train("y ~ a + b", data, "lm", resampling=scheme)
    pooled = cross_val_predict(LinearRegression(), data[["a", "b"]], data.y, cv=LeaveOneOut())
    assert fit.results.RMSE[0] == pytest.approx(np.sqrt(np.mean((pooled - data.y) ** 2)))
    assert np.isnan(fit.results.RMSESD[0])


@pytest.mark.parametrize("splitter", [GroupKFold(4), TimeSeriesSplit(4, gap=3), KFold(5)])
def test_scikit_learn_splitters(splitter):
    data = table()
    groups = data.b // 4 if isinstance(splitter, GroupKFold) else None
    # Reversed, to show that groups are matched by index.
    backwards = None if groups is None else groups[::-1]
    fit = fb.train("y ~ a + b", data, "lm", resampling=splitter, groups=backwards)
    X = data[["a", "b"]]
    expected = cross_val_score(LinearRegression(), X, data.y, cv=splitter, groups=groups)
    np.testing.assert_allclose(fit.resample_scores.R2, expected)


def test_a_named_group_column_is_no_predictor():
    data = table()[["y", "a", "group"]]
    fit = fb.train("y ~ .", data, resampling=GroupKFold(3), groups="group")
    assert fit.importance().index.tolist() == ["a"]
    assert all(data.group.iloc[rows].nunique() == 1 for rows in fit.holdouts)


def test_the_seed_fixes_a_shuffling_splitter():
    splitter = KFold(3, shuffle=True)
    first, again, other = (
        fb.train("y ~ a", table(), resampling=splitter, seed=seed).holdouts[0].tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert splitter.random_state is None


@given(st.lists(st.integers(1, 30), min_size=2, max_size=40), st.floats(0.2, 0.8), seeds)
def test_split_keeps_groups_whole(sizes, p, seed):
    data = pd.DataFrame({"store": np.arange(len(sizes)).repeat(sizes)})
    data["y"] = data.index + 0.5
    train, test = fb.split(data, "y", p=p, seed=seed, groups="store")
    assert set(train.store).isdisjoint(test.store)
    assert pd.concat([train, test]).sort_index().equals(data)
    assert min(len(train), len(test)) > 0
    assert abs(len(train) - p * len(data)) <= max(sizes)


def test_groups_are_stratified():
    data = pd.DataFrame({"nest": np.arange(100).repeat(2), "y": ["rare"] * 20 + ["common"] * 180})
    splits = [fb.split(data, "y", groups=data.nest[::-1], seed=seed)[0] for seed in range(5)]
    assert {(train.y == "rare").sum() for train in splits} == {14}
    assert len({tuple(train.index) for train in splits}) == 5
