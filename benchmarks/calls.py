"""Single calls, beside the call that a user of the underlying library would make."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from timeit import Timer
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from sklearn import metrics
from sklearn.inspection import (
    DecisionBoundaryDisplay,
    PartialDependenceDisplay,
    permutation_importance,
)
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_val_predict
from sklearn.tree import plot_tree

import fitbook as fb
from sides import counterpart
from workloads import made_up

Pair = tuple[str, Callable[[], Any], Callable[[], Any]]


def milliseconds(call: Callable[[], Any]) -> float:
    first = Timer(call).timeit(1)
    return 1000 * min(first, *Timer(call).repeat(1 if first > 1 else 5, 1))


def _both(formula: str, data: pd.DataFrame, method: str, **options: Any) -> tuple[fb.Fit, Any]:
    fit = fb.train(formula, data, method, resampling=fb.CV(5), **options)
    y, classify = fit.observed(), fit.positive is not None
    theirs = counterpart(method, fit.best_tune, y, classify=classify)
    if method == "gbm":
        theirs.set_params(n_jobs=None)
    return fit, theirs.fit(fit.predictors, y)


def _models() -> Iterator[Pair]:
    data, new = made_up(1_000, 8), made_up(100_000, 8).drop(columns="y")
    X = data.drop(columns="y")
    for method in ("rpart", "treebag", "rf", "gbm", "lm"):
        length = {"rpart": 10, "gbm": 3}.get(method, 1)
        fit, theirs = _both("y ~ .", data, method, tune_length=length)
        for rows in (new.head(1), new):
            name = f"predict, {method}, {len(rows):,} row{'s' * (len(rows) > 1)}"
            yield name, partial(fit.predict, rows), partial(theirs.predict, rows)
        if hasattr(theirs, "feature_importances_"):
            impurity = partial(getattr, theirs, "feature_importances_")
            yield f"impurity importance, {method}", fit.importance, impurity
        shuffled = partial(permutation_importance, theirs, X, data.y)
        yield f"permutation importance, {method}", partial(fit.importance, "permutation"), shuffled


def _final_fits() -> Iterator[Pair]:
    data = made_up(20_000, 8)
    for method, params in {"treebag": {"nbagg": 25}, "rf": {"mtry": 2, "ntree": 100}}.items():
        theirs = counterpart(method, params, data.y, classify=False).set_params(n_jobs=-1)
        ours = partial(fb.train, "y ~ .", data, method, tune_grid=params, resampling=None)
        yield (
            f"one {method}, 20,000 rows",
            ours,
            partial(theirs.fit, data.drop(columns="y"), data.y),
        )


def _awkward_shapes() -> Iterator[Pair]:
    """Many columns, many nodes and many dummies, where a loop that is usually cheap can blow up."""
    wide = made_up(200, 500)
    for method in ("rpart", "treebag", "gbm"):
        fit, theirs = _both("y ~ .", wide, method, tune_length=1 + 2 * (method != "treebag"))
        shuffled = partial(permutation_importance, theirs, fit.predictors, wide.y)
        name = f"permutation importance, {method}, 200 × 500"
        yield name, partial(fit.importance, "permutation"), shuffled

    tall = made_up(100_000, 8)
    X, grid = tall.drop(columns="y"), {"cp": 0}
    fit, theirs = _both("y ~ .", tall, "rpart", tune_grid=grid)
    ours = partial(fb.train, "y ~ .", tall, tune_grid=grid, resampling=None)
    yield "one unpruned tree, 100,000 rows", ours, partial(theirs.fit, X, tall.y)
    yield "predict, that tree", partial(fit.predict, X), partial(theirs.predict, X)

    for rows, levels, classes in (
        (20_000, 200, 0),
        (20_000, 200, 2),
        (20_000, 200, 5),
        (7_500, 300, 8),
    ):
        towns, method = made_up(rows, 8), "glm" if classes else "lm"
        towns["x7"] = (towns.x7 * levels).astype(int).astype("category")
        data = (
            towns.assign(y=pd.qcut(towns.y, classes, [*"abcdefgh"[:classes]])) if classes else towns
        )
        theirs = counterpart(method, {}, data.y, classify=bool(classes))

        def fit_dummies(data: pd.DataFrame = data, theirs: Any = theirs) -> None:
            theirs.fit(pd.get_dummies(data.drop(columns="y"), drop_first=True), data.y)

        name = f"one {method}, {rows:,} rows, {levels} levels" + f", {classes} classes" * bool(
            classes
        )
        yield name, partial(fb.train, "y ~ .", data, method, resampling=None), fit_dummies


def _text_columns() -> Iterator[Pair]:
    """Here the peer is fitbook itself, on the same columns as numbers."""
    numbers = made_up(1_000, 14)
    numbers[numbers.columns[:-1]] = (numbers.iloc[:, :-1] * 5).astype(int)
    text = numbers.assign(
        **{name: "level " + numbers[name].astype(str) for name in numbers.columns[:-1]}
    )
    for method in ("rpart", "rf", "gbm", "lm"):
        ours, theirs = (
            partial(fb.train("y ~ .", data, method, tune_length=1).importance, "permutation")
            for data in (text, numbers)
        )
        yield f"permutation importance, {method}: 14 text columns ÷ numbers", ours, theirs


def _workflow(rows: int) -> Iterator[Pair]:
    """With a forest of 20 trees and five folds, on both cores."""
    data, grid = made_up(rows, 8), {"mtry": 2, "ntree": 20}
    X, labels, w = data.drop(columns="y"), (data.y > 14).astype(int), data.x7 + 0.5
    fit, forest = _both("y ~ .", data, "rf", tune_grid=grid)
    classes, voters = _both("y ~ .", data.assign(y=labels), "rf", tune_grid=grid)
    held_out = partial(cross_val_predict, forest, X, data.y, n_jobs=-1)

    def afresh(fit: fb.Fit, call: Callable[[], Any]) -> Callable[[], Any]:
        def forget_and_call() -> None:
            fit._search._held_out.clear()
            call()

        return forget_and_call

    def interval() -> Any:
        return forest.predict(X), (data.y - held_out()).abs().quantile(0.9)

    def weighted() -> Any:
        search = GridSearchCV(forest, {"max_features": [2]}, n_jobs=-1)
        return search.fit(X, data.y, sample_weight=w)

    tuner = TunedThresholdClassifierCV(voters, scoring="accuracy", cv=5, n_jobs=-1)
    curve = partial(PartialDependenceDisplay.from_estimator, method="brute", grid_resolution=40)
    pairs: dict[str, tuple[Callable[[], Any], Callable[[], Any]]] = {
        "held_out": (afresh(fit, fit.held_out), held_out),
        "best threshold": (
            afresh(classes, partial(classes.select, threshold="best")),
            partial(tuner.fit, X, labels),
        ),
        "predict_interval": (afresh(fit, partial(fit.predict_interval, X)), interval),
        "plot.partial_dependence": (
            _drawn(fb.plot.partial_dependence, fit, "x0"),
            _drawn(curve, forest, X, ["x0"]),
        ),
        "train with weights": (
            partial(fb.train, "y ~ .", data, "rf", tune_grid=grid, weights=w, resampling=fb.CV(5)),
            weighted,
        ),
    }
    for name, (ours, theirs) in pairs.items():
        yield f"{name}, {rows:,} rows", ours, theirs


def _drawn(plot: Callable[..., Any], *args: Any, **options: Any) -> Callable[[], None]:
    def draw() -> None:
        plot(*args, **options)
        plt.gcf().canvas.draw()
        plt.close("all")

    return draw


def _plots() -> Iterator[Pair]:
    data = made_up(1_000, 8).assign(y=lambda d: (d.y > 14).astype(int))
    X = data[["x0", "x3"]]
    fit, theirs = _both("y ~ x0 + x3", data, "rpart", tune_length=8)
    result = fb.compare({"best": fit, "1SE": fit.select(rule="one_se")})

    def boundary() -> None:
        DecisionBoundaryDisplay.from_estimator(theirs, X).ax_.scatter(X.x0, X.x3, c=data.y)

    pairs: dict[str, tuple[tuple, Callable[[], Any]]] = {
        "tree": ((fit,), partial(plot_tree, theirs)),
        "partition": ((fit,), boundary),
        "tuning": ((fit,), partial(fit.results.plot, x="cp", y="Accuracy", yerr="AccuracySD")),
        "importance": ((fit,), pd.Series(theirs.feature_importances_).plot.barh),
        "predictions": (
            (fit, data),
            partial(metrics.ConfusionMatrixDisplay.from_estimator, theirs, X, data.y),
        ),
        "roc": ((fit, data), partial(metrics.RocCurveDisplay.from_estimator, theirs, X, data.y)),
        "comparison": ((result,), result.scores.plot.box),
    }
    for name, (arguments, peer) in pairs.items():
        yield f"plot.{name}", _drawn(getattr(fb.plot, name), *arguments), _drawn(peer)


def pairs() -> Iterator[Pair]:
    plt.switch_backend("agg")
    fb.plot.use_style()
    yield from _models()
    yield from _final_fits()
    yield from _awkward_shapes()
    yield from _text_columns()
    for rows in (500, 50_000):
        yield from _workflow(rows)
    yield from _plots()
    ours, theirs = (
        partial(subprocess.run, [sys.executable, "-c", f"import {modules}"], check=True)
        for modules in ("fitbook", "pandas, sklearn.tree")
    )
    yield "import", ours, theirs
