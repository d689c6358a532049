from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import fitbook as fb
from fitbook._search.selection import contenders
from fitbook.models.cart import Cart
from tables import RESPONSES, only, table

seeds = st.integers(0, 10_000)


@given(seeds, st.sampled_from(RESPONSES))
def test_pruned_trees_are_nested(seed, response):
    fit = fb.train(f"{response} ~ .", only(response, seed=seed), resampling=fb.CV(2))
    X, sizes = fit._problem.matrix, fit.model.cp_table()
    trees = [fit.model.prune(cp) for cp in sizes.cp]
    assert [tree.n_leaves for tree in trees] == sizes.leaves.tolist()
    assert trees[0].n_leaves == 1
    for smaller, larger in pairwise(trees):
        assert smaller.n_leaves < larger.n_leaves
        # Rows that share a leaf of the larger tree share one of the smaller tree too.
        assert (pd.Series(smaller._leaves(X)).groupby(larger._leaves(X)).nunique() == 1).all()


@given(seeds, st.sampled_from(RESPONSES))
def test_the_one_se_choice_is_never_more_complex(seed, response):
    best = fb.train(
        f"{response} ~ .", only(response, seed=seed), tune_length=6, resampling=fb.CV(4)
    )
    simple = best.select(rule="one_se")
    assert simple.best_tune["cp"] >= best.best_tune["cp"]
    assert simple.model.n_leaves <= best.model.n_leaves
    scores = best.results[best.metric]
    error = best.results[f"{best.metric}SD"][best.best_index] / 2
    within = (scores - scores[best.best_index]).abs() <= error + 1e-12
    assert simple.best_index == within.idxmax()


def test_the_unpruned_tree_is_scikit_learns():
    data = table(400)
    theirs = DecisionTreeRegressor(min_samples_split=20, min_samples_leaf=7, random_state=0)
    theirs.fit(data[["a", "b"]], data.y)
    fit = fb.train("y ~ a + b", data, tune_grid={"cp": [0]})
    np.testing.assert_allclose(fit.predict(data), theirs.predict(data[["a", "b"]]))
    shares = fit.importance() / fit.importance().sum()
    np.testing.assert_allclose(shares[["a", "b"]], theirs.feature_importances_, atol=1e-6)
    rss = ((data.y - fit.predict(data)) ** 2).sum()
    assert fit.importance().sum() == pytest.approx(len(data) * data.y.var(ddof=0) - rss)
    assert fit.model.cp_table().risk.iloc[-1] == pytest.approx(rss)


@pytest.mark.parametrize("response", ["label", "kind"])
def test_classes_are_split_by_the_gini_index(response):
    data = table(400)
    stump = DecisionTreeClassifier(max_depth=1).fit(data[["a", "b"]], data[response]).tree_
    tree = fb.train(f"{response} ~ a + b", data).model
    assert tree.threshold[0] == pytest.approx(stump.threshold[0], abs=1e-6)
    assert tree.gain[0] == pytest.approx(stump.impurity * stump.n_node_samples @ [1, -1, -1])


def test_a_value_at_the_cut_goes_right():
    data = pd.DataFrame({"x": [1.0] * 20 + [5.0] * 20, "y": [10.0] * 20 + [20.0] * 20})
    fit = fb.train("y ~ x", data, tune_grid={"cp": [0.1]})
    assert fit.predict(pd.DataFrame({"x": [2.999999999, 3.0]})).tolist() == [10, 20]


@pytest.mark.parametrize("centre", [0, 37.504, -126.9784, 1.7e9])
def test_a_printed_rule_picks_out_its_rows(centre):
    data = table().assign(a=lambda d: centre + d.a / 1000)
    for leaf in fb.train("y ~ a", data, tune_grid={"cp": [0]}).model.rules().itertuples():
        assert len(data.query(leaf.rule.replace("≥", ">="))) == leaf.rows


def test_being_missing_can_be_the_rule():
    data = table().assign(a=lambda d: d.a.mask(d.b > 25), y=lambda d: 5.0 * (d.b > 25))
    fit = fb.train("y ~ a", data, tune_grid={"cp": [0.1]})
    assert fit.model.rules().rule.tolist() == ["a is known", "a is missing"]
    assert fit.predict(data).equals(data.y)


def test_one_tree_a_resample_and_none_to_select(monkeypatch):
    grown, grow = [], Cart._grow
    monkeypatch.setattr(Cart, "_grow", lambda sample: grown.append(len(sample.y)) or grow(sample))
    fit = fb.train("y ~ .", only("y"), tune_grid={"cp": [0, 0.001, 0.02, 0.03, 0.5]})
    assert len(grown) == 10 + 1
    assert fit.select(rule="one_se").best_tune != fit.best_tune
    assert grown[11:] == [150]


def test_a_tie_goes_to_the_simpler_candidate():
    scores = pd.DataFrame([[0.3, 0.1, 0.1], [0.0, 0.2, 0.1]])
    assert contenders(scores, "F", maximize=True, rule="best")[0] == 0


def test_a_sometimes_undefined_metric_cannot_win():
    scores = pd.DataFrame([[0.9, 0.5], [np.nan, 0.6]])
    assert contenders(scores, "F", maximize=True, rule="best")[0] == 1


def test_the_summary_names_what_matters(mroz):
    fit = fb.train("lfp ~ .", mroz[0], tune_length=10, metric="F", positive="no", seed=1234)
    text = " ".join(repr(fit).split())
    for phrase in ["603 rows", "positive: 'no'", "cp = 0.01282", "largest F", "F are undefined"]:
        assert phrase in text
    assert "<table" in fit._repr_html_()
