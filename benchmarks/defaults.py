"""How good the defaults are, on the test rows of real tables."""

import warnings
from collections.abc import Iterator
from importlib import import_module
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import log_loss, root_mean_squared_error

import fitbook as fb
from public_tables import KEPT_ASIDE, TUNED_ON, public_table

#: The defaults were chosen on the splits of seeds 1 to 3.
SEEDS = (4, 5, 6)
_AMOUNTS = [
    "Bikeshare",
    "diamonds",
    "ames",
    "Computers",
    "Wage",
    "SLID",
    "NMES1988",
    "concrete",
]


def _splits(name: str) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    # A rare level may turn up only in the test rows.
    warnings.filterwarnings("ignore", "Column .* (not seen|complete) in training")
    return (fb.split(public_table(name), "y", seed=seed) for seed in SEEDS)


def _catboost(train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, float]:
    """The test loss of one fit with its defaults, and the seconds that the fit took."""
    text, is_number = train.select_dtypes(exclude="number").columns, train.y.dtype.kind in "if"
    # CatBoost takes no missing category.
    train, test = (
        rows.assign(**{name: rows[name].astype(object).fillna("NA").astype(str) for name in text})
        for rows in (train, test)
    )
    kind = getattr(
        import_module("catboost"), f"CatBoost{'Regressor' if is_number else 'Classifier'}"
    )
    model = kind(
        cat_features=list(text.drop("y", errors="ignore")), verbose=0, allow_writing_files=False
    )
    start = perf_counter()
    model.fit(train.drop(columns="y"), train.y)
    seconds, X = perf_counter() - start, test.drop(columns="y")
    if is_number:
        return root_mean_squared_error(test.y, model.predict(X)), seconds
    return log_loss(test.y, model.predict_proba(X), labels=model.classes_), seconds


def against_catboost() -> Iterator[list[str]]:
    yield ["Tables", "Loss ÷ CatBoost's", "fitbook (s)", "CatBoost (s)"]
    for title, names in (("the 20 tuned on", TUNED_ON), ("the 12 kept aside", KEPT_ASIDE)):
        tables = []
        for name in names:
            runs = []
            for train, test in _splits(name):
                start = perf_counter()
                fit = fb.train("y ~ .", train, "gbm")
                seconds, (loss, theirs) = perf_counter() - start, _catboost(train, test)
                runs.append([fit.score(test)[fit.metric] / loss, seconds, theirs])
            tables.append([gmean(np.array(runs)[:, 0]), *np.mean(runs, axis=0)[1:]])
            yield [name, *(f"{value:.2f}" for value in tables[-1])]
        ratios, *times = np.transpose(tables)
        yield [f"**{title}**", f"{gmean(ratios):.3f}", *(f"{sum(t):.1f}" for t in times)]


def choice_of_score() -> Iterator[list[str]]:
    names = [name for name in TUNED_ON + KEPT_ASIDE if public_table(name).y.dtype.kind not in "if"]
    yield [f"Method, on {len(names)} tables", "Chosen by", "Error rate", "Brier", "Log loss"]
    forests = {"tune_grid": {"nodesize": [1, 15, 60], "ntree": [200]}, "resampling": fb.OOB()}
    options: dict[str, dict] = {"rpart": {}, "rf": forests, "gbm": {}}
    for method in options:
        losses = []
        for train, test in (split for name in names for split in _splits(name)):
            fit = fb.train("y ~ .", train, method, **options[method])
            scores = [fit.select(metric=by).score(test) for by in ("Accuracy", "Brier", "LogLoss")]
            losses.append([[1 - one.Accuracy, one.Brier, one.LogLoss] for one in scores])
        by_accuracy, *others = gmean(losses, axis=0)
        for by, row in zip(("Brier", "log loss"), others, strict=True):
            yield [method, by, *(f"{ratio:.3f}" for ratio in row / by_accuracy)]


def intervals() -> Iterator[list[str]]:
    yield ["Table", "Coverage", "By fifth", "One width, by fifth", "Width ÷ one width"]
    for name in _AMOUNTS:
        parts = []
        for train, test in _splits(name):
            fit = fb.train("y ~ .", train, "gbm")
            ends, held = fit.predict_interval(test), fit.held_out()
            half = (held.obs - held.pred).abs().quantile(0.9 * (len(held) + 1) / len(held))
            parts.append(
                pd.DataFrame(
                    {
                        "fifth": pd.qcut(ends.pred.rank(method="first"), 5, labels=False),
                        "ours": test.y.between(ends.lower, ends.upper),
                        "naive": (test.y - ends.pred).abs() <= half,
                        "width": (ends.upper - ends.lower) / (2 * half),
                    }
                )
            )
        rows = pd.concat(parts)
        fifths = 100 * rows.groupby("fifth").mean()
        ranges = (
            f"{fifths[kind].min():.0f}–{fifths[kind].max():.0f}%" for kind in ("ours", "naive")
        )
        yield [name, f"{rows.ours.mean():.1%}", *ranges, f"{rows.width.mean():.2f}"]
