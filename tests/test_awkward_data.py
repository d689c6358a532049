"""Tables as people have them give the same model as the clean table."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from patsy import build_design_matrices, dmatrix

import fitbook as fb
from tables import METHODS, RESPONSES, TREE_METHODS, assert_same_model, only, outputs, quick, table

every_method = pytest.mark.parametrize("method", METHODS)
every_response = pytest.mark.parametrize("response", RESPONSES)

NAMES = [
    *["주택 가격", "price ($)", "a:b", "x + y", "<b>", "{a}", "a`b", "~", '"q"', "[0],", " pad "],
    *["1", 0, "Intercept", "C", "np", "class", "_c0_", "__import__('os').abort()", "Sepal.Length"],
]
DTYPES = {
    "a": ["Float64", "float64[pyarrow]", object],
    "b": ["Int64", "int64[pyarrow]", "uint8", "float32", object],
    "group": [
        *["string", "string[pyarrow]", "large_string[pyarrow]", object, "category"],
        pd.CategoricalDtype(["unused", "east", "north", "south", "west"]),
    ],
    "flag": ["boolean", "bool[pyarrow]", object, "category", int],
}
INDEXES = [
    lambda n: [3] * n,
    lambda n: range(n, 0, -1),
    lambda n: [f"row {i % 7}" for i in range(n)],
    lambda n: pd.date_range("2020", periods=n),
    lambda n: pd.MultiIndex.from_arrays([np.arange(n) % 2, np.arange(n) % 5]),
]


@every_method
@given(
    response=st.sampled_from(RESPONSES),
    names=st.lists(st.sampled_from(NAMES), min_size=4, max_size=4, unique=True),
    dtypes=st.fixed_dictionaries({name: st.sampled_from(kinds) for name, kinds in DTYPES.items()}),
    index=st.sampled_from(INDEXES),
    arrow_response=st.booleans(),
)
def test_any_names_dtypes_and_index(method, response, names, dtypes, index, arrow_response):
    clean = only(response)
    data = clean.astype(dtypes).rename(columns=dict(zip(DTYPES, names, strict=True)))
    data.index = index(len(data))
    if arrow_response:
        data[response] = data[response].convert_dtypes(dtype_backend="pyarrow")
    before = data.copy(deep=True)
    fit, clean_fit = (quick(f"{response} ~ .", frame, method) for frame in (data, clean))
    assert_same_model(fit, data, clean_fit, clean)
    assert fit.predict(data).index.equals(data.index)
    pd.testing.assert_frame_equal(data, before)


@pytest.mark.parametrize("name", NAMES)
def test_any_name_works_in_a_formula(name):
    data = table().rename(columns={"y": name})
    expected = fb.train("y ~ a", table(), "lm").results
    assert fb.train(f"{name} ~ a", data, "lm").results.equals(expected)
    if "`" not in str(name):
        fit = fb.train(f"a ~ abs(`{name}`)", data, "lm")
        assert fit.model.results.params.index[1] == f"abs({name})"


def test_decimals_are_numbers():
    clean = only("y")
    data = clean.assign(b=clean.b.map(Decimal))
    assert_same_model(quick("y ~ .", data, "rpart"), data, quick("y ~ .", clean, "rpart"), clean)


@every_method
@every_response
@pytest.mark.parametrize(("factor", "offset"), [(2.0**-40, 0), (1, 1.7e9), (2.0**130, 0)])
def test_units_of_a_predictor(method, response, factor, offset):
    # Powers of two keep a value that is exactly at a cut exactly there.
    def convert(frame):
        return frame.assign(a=frame.a * 1e-12, b=frame.b * factor + offset)

    clean, new = only(response), only(response, seed=1)
    fit, clean_fit = (quick(f"{response} ~ .", d, method) for d in (convert(clean), clean))
    assert_same_model(fit, convert(new), clean_fit, new, tolerance=1e-5)


@every_method
@pytest.mark.parametrize(("factor", "offset"), [(1e-12, 0), (1e30, 0), (1, 1e9)])
def test_units_of_the_response(method, factor, offset):
    # Eighths survive the offset exactly, so splits that tie go on tying.
    clean, new = only("y").assign(y=lambda d: (8 * d.y).round() / 8), only("y", seed=1)
    grid = {"tune_grid": {"cp": [0.005]}} if method == "rpart" else {}
    fit = quick("y ~ .", clean.assign(y=clean.y * factor + offset), method, **grid)
    expected = quick("y ~ .", clean, method, **grid).predict(new)
    assert_allclose((fit.predict(new) - offset) / factor, expected, atol=1e-5)


@every_method
@every_response
def test_new_rows_in_any_shape(method, response):
    data = only(response)
    fit = quick(f"{response} ~ .", data, method)
    expected = outputs(fit, data)
    reordered = data.drop(columns=response).iloc[:, ::-1].assign(extra=pd.Timestamp("2020"))
    assert_allclose(outputs(fit, reordered), expected)
    assert_allclose(outputs(fit, data.iloc[[5]]), expected[[5]])
    west = (data.group == "west").to_numpy()
    assert_allclose(outputs(fit, data[west].astype({"group": "category"})), expected[west])
    assert fit.predict(data.head(0)).empty


@pytest.mark.parametrize("method", TREE_METHODS)
@every_response
@pytest.mark.filterwarnings("ignore:.*but was complete in training")
def test_trees_use_rows_with_missing_values(method, response):
    clean = only(response)
    data = clean.astype({"b": "Int64", "flag": "boolean"})
    for start, name in enumerate(["a", "b", "group", "flag"]):
        data.loc[start::6, name] = None
    blank = pd.DataFrame({name: [None] for name in data})
    for trained_on in (data, clean):
        fit = quick(f"{response} ~ .", trained_on, method)
        assert sum(map(len, fit.holdouts)) == len(data)
        assert np.isfinite(outputs(fit, data)).all()
        assert len(fit.predict(data)) == len(data)
        assert len(fit.predict(blank)) == 1


@pytest.mark.parametrize("method", TREE_METHODS)
def test_a_missing_level_is_not_the_first_level(method):
    data = table().assign(group=lambda d: d.group.mask(d.group == "north"))
    data["y"] = 10.0 * data.group.isna()
    predicted = quick("y ~ group + a", data, method).predict(data)
    assert predicted[data.group.isna()].mean() > predicted[data.group == "east"].mean() + 5


@every_method
@pytest.mark.parametrize("dtype", [bool, int, float, "boolean", "Int8", "category"])
def test_zeros_and_ones_are_classes(method, dtype):
    clean = only("label")
    data = clean.assign(label=(clean.label == "yes").astype(dtype))
    fit, clean_fit = (quick("label ~ .", frame, method) for frame in (data, clean))
    assert_same_model(fit, data, clean_fit, clean)
    assert fit.predict(data).dtype == data.label.dtype
    assert fit.positive == 1
    assert fb.confusion_matrix(obs=data.label, pred=fit.predict(data)).positive == 1


@every_method
@pytest.mark.parametrize("others", ["label", "flat"])
def test_a_class_too_rare_for_every_fold(method, others):
    data = table().assign(flat="common")
    data["rare"] = data[others].mask(data.index == 0, "a rare one")
    fit = quick("rare ~ a + b", data, method)
    assert fit.results[["Accuracy", "LogLoss"]].notna().all(axis=None)
    assert fit.predict_proba(data).columns[0] == "a rare one"
    assert_allclose(fit.predict_proba(data).sum(axis=1), 1)


@every_method
def test_a_level_too_rare_for_every_fold(method):
    data = only("y").assign(single="same")
    data.loc[0, "group"] = "centre"
    assert quick("y ~ . + scale(a)", data, method).results.RMSE.notna().all()


def test_a_spline_learns_inside_each_resample():
    data = table()
    fit = fb.train("y ~ cr(a, df=4) - 1", data, "lm", resampling=fb.CV(3))
    for rows, rmse in zip(fit.holdouts, fit.resample_scores.RMSE, strict=True):
        fitted_to, held_out = data.drop(index=rows), data.iloc[rows]
        basis = dmatrix("cr(a, df=4) - 1", fitted_to)
        (new,) = build_design_matrices([basis.design_info], held_out)
        errors = new @ np.linalg.lstsq(basis, fitted_to.y)[0] - held_out.y
        assert rmse == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_a_transform_learns_from_the_rows_without_gaps():
    data = table().assign(a=lambda d: d.a.mask(d.index % 9 == 0))
    plain, scaled = (quick(f"y ~ {term} + b", data, "rpart") for term in ("a", "scale(a)"))
    assert_same_model(scaled, data, plain, data)
    # Between them, the two columns leave no row complete.
    apart = data.assign(b=data.b.where(data.a.isna()))
    matrix = quick("y ~ scale(a) + scale(b) + bs(a, df=4)", apart, "rf")._problem.matrix
    assert_allclose(np.nanmean(matrix[:, :2], axis=0), 0, atol=1e-12)


@every_method
def test_a_fit_survives_pickling(method):
    data = table()
    fit = quick(
        "label ~ scale(a) + bs(b, df=4) + group", data, method, metric=lambda o, p: (o == p).mean()
    )
    again = pickle.loads(pickle.dumps(fit))
    new = table(seed=1).assign(b=lambda d: d.b + 5)
    assert again.predict_proba(new).equals(fit.predict_proba(new))
    assert repr(again.select(metric="ROC")) == repr(fit.select(metric="ROC"))


def test_later_edits_to_the_frame_do_not_reach_the_fit():
    data = only("y")
    fit = quick("y ~ .", data, "rpart")
    expected = fit.importance("permutation")
    data.loc[:, ["a", "y"]] = 0.0
    assert fit.importance("permutation").equals(expected)
