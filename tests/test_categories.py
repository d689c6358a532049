"""Categories: kept whole by trees, and read from text as people write it."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from ISLP import load_data
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import fitbook as fb
from tables import METHODS, RESPONSES, TREE_METHODS, assert_same_model, only, outputs, quick, table

every_tree = pytest.mark.parametrize("method", TREE_METHODS)


def shops(n=600, levels=9, seed=0):
    rng = np.random.default_rng(seed)
    codes = rng.integers(levels, size=n)
    y = rng.normal(scale=2, size=levels)[codes] + rng.normal(size=n)
    return pd.DataFrame({"shop": [f"s{code}" for code in codes], "x": rng.random(n), "y": y})


def cities(dear):
    names = np.repeat([dear, "Boise", "Cody", "Dover", "Erie"], 60)
    return pd.DataFrame({"city": names, "y": np.where(names == dear, 1000.0, 100.0)})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("classes", [False, True])
def test_the_first_split_is_the_best_of_all_sets(seed, classes):
    data = shops(seed=seed)
    data["y"] = (data.y > data.y.median()).astype(int) if classes else data.y
    sets = [s for size in range(1, 5) for s in combinations(data.shop.unique(), size)]
    best = min(
        ((data.y - data.y.groupby(data.shop.isin(s)).transform("mean")) ** 2).sum() for s in sets
    )
    fit = fb.train("y ~ shop", data, tune_grid={"cp": [0], "maxdepth": [1]}, resampling=None)
    fitted = fit.predict_proba(data)[1] if classes else fit.predict(data)
    assert ((data.y - fitted) ** 2).sum() == pytest.approx(best)


def test_rules_name_the_levels_of_their_rows():
    data = shops()
    rules = fb.train("y ~ .", data, tune_grid={"cp": [0]}).model.rules()
    assert rules.rule.str.contains(r"shop in \{s\d, ").any()
    for leaf in rules.itertuples():
        query = re.sub(r"s\d", r"'\g<0>'", leaf.rule).translate(str.maketrans("{}", "[]"))
        rows = data.query(query.replace(" = ", " == ").replace("≥", ">="))
        assert (len(rows), rows.y.mean()) == pytest.approx((leaf.rows, leaf.prediction))


@every_tree
def test_an_ordered_category_is_cut_along_its_order(method):
    clean = only("y").assign(b=lambda d: d.b // 8)
    sizes = pd.Categorical.from_codes(clean.b, ["XS", "S", "M", "L", "XL"], ordered=True)
    data = clean.assign(b=sizes)
    assert_same_model(quick("y ~ .", data, method), data, quick("y ~ .", clean, method), clean)


@every_tree
@pytest.mark.parametrize("response", RESPONSES)
@pytest.mark.filterwarnings("ignore:.*but was complete in training")
def test_renaming_levels_changes_nothing(method, response):
    def prepare(names, seed):
        data = only(response, seed=seed)
        data["group"] = data.group.map(dict(zip(["east", "north", "west"], names, strict=True)))
        data["b"] = [f"{names[0]}{code if names[0] == 'e' else 99 - code}x" for code in data.b]
        data["flag"] = np.where(data.flag, names[0], names[1])
        if seed:
            data.loc[::4, "group"] = data.loc[::5, "flag"] = None
        return data.astype({"b": "category"})

    fits = [quick(f"{response} ~ .", prepare(names, 0), method) for names in ("enw", "zab")]
    known = only(response, seed=1).b.isin(only(response).b)
    assert_same_model(fits[0], prepare("enw", 1)[known], fits[1], prepare("zab", 1)[known], 0)


@every_tree
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_noise_with_a_hundred_levels_earns_nothing(method, classes):
    rng = np.random.default_rng(classes)
    y = rng.integers(classes, size=1000).astype(str) if classes else rng.normal(size=1000)
    data = pd.DataFrame({"code": [f"c{i}" for i in rng.integers(100, size=1000)], "y": y})
    grid = {"rpart": {"cp": [0]}, "rf": {"ntree": [50]}, "treebag": {"nbagg": [50]}}
    fit = fb.train(
        "y ~ code",
        data,
        method,
        tune_grid=grid.get(method, {"n_trees": [100], "interaction_depth": [1]}),
    )
    metric = "Kappa" if classes else "R2"
    # On the rows that ordered the levels, each of these would be about 0.1 or more.
    assert (fit.score(data)[metric] > 0.07) or method == "treebag"
    assert fit.results[metric].item() < 0.07
    assert method not in ("rf", "treebag") or fit.oob[metric] < 0.07
    assert fit.importance("permutation", metric=metric).item() < 0.07


@pytest.mark.parametrize("method", ["treebag", "rf"])
def test_a_tree_is_blind_to_the_rows_out_of_its_bag(method):
    data = shops(levels=60).assign(y=lambda d: np.where(d.y > 0, "up", "down"))
    options = {"tune_grid": {"ntree" if method == "rf" else "nbagg": [1]}, "resampling": fb.OOB()}
    fit = fb.train("y ~ .", data, method, **options)
    flipped = data.copy()
    flipped.loc[fit.holdouts[0], "y"] = "down"
    assert fb.train("y ~ .", flipped, method, **options).predict(data).equals(fit.predict(data))


@pytest.mark.parametrize("dummies", [None, True])
@pytest.mark.parametrize("method", [*TREE_METHODS, RandomForestRegressor(10), Ridge(1e-9)], ids=str)
@pytest.mark.filterwarnings("ignore:.*but was complete in training")
def test_a_missing_value_is_not_the_first_level(method, dummies):
    options = {"resampling": None, "dummies": dummies}
    fits = [fb.train("y ~ city", cities(dear), method, **options) for dear in ("Aspen", "Vail")]
    first, last = (fit.predict(pd.DataFrame({"city": [None]})).item() for fit in fits)
    # Whole, it goes with the larger side. Among dummies, it gets the mean over the levels.
    expected = 100 if isinstance(method, str) and not dummies else 280
    assert (first, last) == pytest.approx((expected, expected), rel=0.1)


@every_tree
@pytest.mark.filterwarnings("ignore:.*but was complete in training")
def test_a_new_level_is_missing_and_is_named(method):
    data = load_data("Publication")
    train, test = data[data.mech != "R42"], data
    fit = quick("impact ~ .", train, method)
    with pytest.warns(UserWarning, match=r"'mech'.*'R42'.*treated as missing"):
        predicted = fit.predict(test)
    assert predicted.equals(fit.predict(test.assign(mech=test.mech.mask(test.mech == "R42"))))


def test_a_linear_model_refuses_a_new_level_with_advice_that_works():
    data = only("y")
    fit, new = quick("y ~ .", data, "linear"), data.replace({"north": "south"})
    with pytest.raises(ValueError, match=r"'south'.*Recode them as one of 'east', 'north', 'west'"):
        fit.predict(new)
    assert len(fit.predict(new.replace({"south": "east"}))) == len(new)


@pytest.mark.parametrize("dtype", [str, "category"])
@pytest.mark.parametrize("picks_columns", [True, False])
def test_a_pipelines_encoder_decides_on_new_levels(picks_columns, dtype):
    def pipeline(policy):
        encoder = OneHotEncoder(handle_unknown=policy)
        first = make_column_transformer((encoder, ["group"])) if picks_columns else encoder
        return make_pipeline(first, Ridge())

    data = table()[["group", "y"]].astype({"group": dtype})
    new = pd.DataFrame({"group": ["south", "west"]})
    expected = pipeline("ignore").fit(data[["group"]], data.y).predict(new)
    assert_allclose(fb.train("y ~ .", data, pipeline("ignore")).predict(new), expected)
    with pytest.raises(ValueError, match="unknown categories"):
        fb.train("y ~ .", data, pipeline("error")).predict(new)


def test_an_estimator_can_have_the_categories():
    data, theirs = shops(), HistGradientBoostingRegressor(max_iter=10)
    fit = fb.train("y ~ shop + sqrt(x)", data, theirs, dummies=False, resampling=fb.CV(2))
    X = data[["shop"]].astype("category").assign(x=np.sqrt(data.x))
    assert_allclose(fit.predict(data), theirs.fit(X, data.y).predict(X))
    assert fit.model.estimator.is_categorical_.tolist() == [True, False]


@every_tree
def test_dummies_are_treatment_dummies(method):
    data = shops()
    by_hand = pd.get_dummies(data.shop, drop_first=True, dtype=float).join(data[["x", "y"]])
    fit = quick("y ~ .", data, method, dummies=True)
    assert_same_model(fit, data, quick("y ~ .", by_hand, method), by_hand)


LABELS = [
    ["AA", "Aa", "aa"],
    ["AaBb", "AABB", "aabb", "not typed"],
    ["0", "1", "2", "3+"],
    ["10mg", "20mg", "placebo"],
    ["3g", "4g", "5g"],
    ["<5", "5-10", ">10"],
    ["$", "$$", "$$$"],
    ["1", "2"],
    ["2009-10", "2010-11", "2011-12"],
    [f"{year}-{year % 100 + 1:02}" for year in range(2000, 2020)],
    ["09:00-12:00", "12:00-15:00"],
    [f"{hour:02}:00-{hour + 1:02}:00" for hour in range(23)],
    [f"{age}-{age + 4}" for age in range(0, 90, 5)],
    [f"{row}{seat}" for row in range(1, 6) for seat in "ABCD"],
    ["1st", "2nd", "3rd", *(f"{number}th" for number in range(4, 14))],
    [f"{number}th floor" for number in range(4, 21)],
    ["(-0.342, 14.318]", "(14.318, 29.639]"],
    [f"[{start}, {start + 5})" for start in range(0, 90, 5)],
    [f"({start},{start + 5}]" for start in range(0, 90, 5)],
    [f"T{number}" for number in range(1, 20)],
    ["Jan-20", "Feb-20"],
    pd.date_range("2020", periods=12, freq="MS").month_name().tolist(),
]


@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: labels[1])
def test_labels_as_people_write_them(labels):
    data = pd.DataFrame({"x": labels * 2, "y": np.tile(np.arange(len(labels)) + 0.5, 2)})
    assert_allclose(fb.train("y ~ x", data, "lm", resampling=None).predict(data), data.y)
    fit = fb.train("x ~ y", data, "rf", task="classification", resampling=None)
    assert fit.classes == sorted(labels)
    assert fit.confusion_matrix(data).table.to_numpy().sum() == len(data)


@pytest.mark.parametrize("row", [3, 149])
def test_one_rating_of_average(row):
    data = only("y")
    data.loc[row, "group"] = "Average"
    assert "Average" in set(quick("y ~ .", data, "rpart").predictors.group)


@pytest.mark.parametrize("method", METHODS)
def test_a_declared_category_is_trusted(method):
    odd = ["West", "west", "west ", " ", "Total", "?", "1,5", "3/1/2020", *map(str, range(140))]
    data = table().assign(code=pd.Categorical([*odd, "Total 2", "x"]))
    assert np.isfinite(outputs(quick("y ~ a + code", data, method), data)).all()


@pytest.mark.parametrize("method", ["rpart", "glm", LogisticRegression()], ids=str)
@pytest.mark.parametrize("bins", [2, 3])
def test_a_response_from_pd_cut(method, bins):
    data = table().assign(band=lambda d: pd.qcut(d.y, bins), code=lambda d: d.band.cat.codes)
    fit, plain = (
        fb.train(f"{y} ~ a + b", data, method, task="classification", resampling=None)
        for y in ("band", "code")
    )
    assert fit.predict(data).cat.codes.tolist() == plain.predict(data).tolist()
    assert_allclose(fit.score(data), plain.score(data))
