"""The analyses of the book's R source, and what caret gave for them.

The tests, the benchmarks and the appendix all run them from here.
"""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fitbook._fit.fit import Fit
from fitbook._fit.train import train
from fitbook._resampling.split import split
from fitbook._support.arrays import Array
from fitbook.datasets import FOLDER, load

_RESPONSE_AND_SHARE = {"Boston": ("medv", 0.7), "Mroz": ("lfp", 0.8)}


@dataclass(frozen=True)
class Analysis:
    name: str
    data: str
    method: str
    seed: int = 123
    options: dict[str, Any] = field(default_factory=dict)

    def rows(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The training and the test set."""
        response, share = _RESPONSE_AND_SHARE[self.data]
        return split(load(self.data), response, p=share, seed=123)

    def run(self, **more: Any) -> Fit:
        formula = f"{_RESPONSE_AND_SHARE[self.data][0]} ~ ."
        return train(formula, self.rows()[0], self.method, seed=self.seed, **self.options, **more)

    def target(self, metric: str) -> float:
        """How far the tuning table may lie from caret's printed one, as a mean absolute gap."""
        if self.method in ("treebag", "rf", "gbm"):
            rmse, share = (0.2, 0.025) if self.method == "treebag" else (0.1, 0.012)
            return rmse if metric == "RMSE" else share
        # Mroz's larger trees have equally good splits, between which R and scikit-learn differ.
        return 0.006 if (self.data, self.method) == ("Mroz", "rpart") else 1e-6

    def against_seeds(self, fit: Fit) -> pd.Series:
        """How far an ensemble's tuning table lies from the mean of caret's over many seeds.

        ``gap`` is the mean absolute difference in RMSE or ROC, and ``limit`` is three standard
        deviations of the difference between two of caret's own runs. ``shape gap`` is the same
        gap once each table's mean is taken off. Its limit lies halfway between that gap for
        caret's own runs and for a flat table.
        """
        stored = json.loads((FOLDER / "caret" / "seeds.json").read_text())
        runs = np.array(stored[self.name.removesuffix("_f")])
        metric = "ROC" if fit.classes else "RMSE"
        ours = fit.results.sort_values(sorted(fit.best_tune))[metric].to_numpy()
        gap, spread = np.abs(ours - runs.mean(axis=0)).mean(), runs.std(axis=0, ddof=1).mean()

        def shape_gap(tables: Array) -> float:
            differences = tables - runs.mean(axis=0)
            return np.abs(differences - differences.mean(axis=-1, keepdims=True)).mean()

        found = {"gap": gap, "limit": 3 * np.sqrt(2) * spread, "shape gap": shape_gap(ours)}
        halfway = (shape_gap(runs) + shape_gap(np.zeros_like(ours))) / 2
        return pd.Series(found | {"shape limit": halfway}, name=metric)

    def agrees_over_seeds(self, fit: Fit) -> bool:
        gap, limit, shape_gap, shape_limit = self.against_seeds(fit)
        return gap <= limit and shape_gap <= shape_limit

    def caret_outcome(self) -> dict[str, Any]:
        """caret's chosen parameters and test results."""
        return json.loads((FOLDER / "caret" / "outcomes.json").read_text())[self.name]

    def caret_results(self, fit: Fit) -> pd.DataFrame:
        """caret's tuning table, under the names and in the order of ``fit.results``."""
        table = pd.read_csv(FOLDER / "caret" / f"{self.name}.csv")
        table = table.rename(columns=lambda c: c.replace(".", "_").replace("Rsquared", "Cor2"))
        keys = [name for name in fit.best_tune if name in table]
        ours, theirs = (t.sort_values(keys) for t in (fit.results, table))
        return theirs.set_axis(ours.index).sort_index()


def _grid(most_trees: int, depths: range) -> dict[str, Any]:
    grid = {"n_trees": range(50, most_trees + 1, 50), "interaction_depth": depths}
    return {"tune_grid": grid | {"shrinkage": [0.01, 0.1], "n_minobsinnode": [5, 10]}}


_ONE, _FIVE, _TEN = ({"tune_length": length} for length in (1, 5, 10))
# caret takes the first level as the positive class.
_BY_ROC, _BY_F = ({"metric": metric, "positive": "no"} for metric in ("ROC", "F"))

ANALYSES = {
    analysis.name: analysis
    for analysis in [
        Analysis("boston_rpart", "Boston", "rpart", 1, _TEN),
        # caret's "rpart1SE" applies no rule: it fits at rpart's default cp.
        Analysis("boston_rpart1SE", "Boston", "rpart", 1, {"tune_grid": {"cp": [0.01]}}),
        Analysis("mroz_rpart", "Mroz", "rpart", 1234, _TEN),
        Analysis("mroz_rpart_roc", "Mroz", "rpart", 1234, _TEN | _BY_ROC),
        Analysis("mroz_rpart_f", "Mroz", "rpart", 1234, _TEN | _BY_F),
        Analysis("boston_treebag", "Boston", "treebag"),
        Analysis("mroz_treebag", "Mroz", "treebag", options=_ONE),
        Analysis("boston_rf", "Boston", "rf", options=_FIVE),
        Analysis("mroz_rf", "Mroz", "rf", options=_FIVE),
        Analysis("mroz_rf_f", "Mroz", "rf", options=_FIVE | _BY_F),
        Analysis("boston_gbm", "Boston", "gbm", options=_FIVE),
        Analysis("boston_gbm_grid", "Boston", "gbm", options=_grid(350, range(2, 8))),
        Analysis("mroz_gbm", "Mroz", "gbm", options=_TEN),
        Analysis("mroz_gbm_grid", "Mroz", "gbm", options=_grid(450, range(1, 11))),
        Analysis("boston_lm", "Boston", "lm"),
        Analysis("mroz_glm", "Mroz", "glm", options=_ONE),
    ]
}
