"""Every candidate, scored on every resample or on the rows that were out of its bag."""

from collections.abc import Callable
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fitbook._metrics.scorer import Scorer
from fitbook._search.driver import Driver, Fold, Scores
from fitbook._search.grid import in_order, share_fits
from fitbook._search.selection import contenders
from fitbook.models._base import Model, Params

#: For each metric, a row a resample and a column a candidate.
Tables: TypeAlias = dict[str, pd.DataFrame]
Search: TypeAlias = Callable[[Driver, list[Params], Scorer], Tables]


def search(driver: Driver, candidates: list[Params], scorer: Scorer) -> Tables:
    groups = share_fits(candidates, driver.problem.method.staged)
    results = driver.score(Fold.predict, scorer, [[candidates[i] for i in g] for g in groups])
    return _tables(results, groups)


def _tables(results: list[Scores], groups: list[list[int]]) -> Tables:
    order = np.argsort(list(chain.from_iterable(groups)))
    # A grid may hold estimators of which only some give probabilities.
    gaps = [np.full_like(next(iter(scores.values())), np.nan) for scores in results]
    return {
        name: pd.DataFrame(
            np.hstack([s.get(name, gap) for s, gap in zip(results, gaps, strict=True)])[:, order]
        )
        for name in results[0]
    }


class OutOfBagSearch:
    """As `search`, by one fit to all the rows. It keeps the best, which then needs no refitting."""

    def __init__(self, metric: str) -> None:
        self._metric, self._highest = metric, -np.inf
        self._best: tuple[Params, Model] | None = None

    def model(self, params: Params) -> Model | None:
        return self._best[1] if self._best and self._best[0] == params else None

    def __call__(self, driver: Driver, candidates: list[Params], scorer: Scorer) -> Tables:
        staged: Any = driver.problem.method.staged
        groups, results = share_fits(candidates, staged), []
        for group in groups:
            largest: Any = driver.fit_to_all(candidates[group[-1]])
            stages = []
            for params in (candidates[at] for at in group):
                bag = largest.first(params[staged])
                rows, predicted = bag.out_of_bag(driver.problem.matrix)
                stages.append(scorer(rows, [predicted]))
                merit = stages[-1][self._metric][0] * (1 if scorer.maximize[self._metric] else -1)
                if merit > self._highest:
                    self._highest, self._best = merit, (params, bag)
            results.append({name: np.column_stack([s[name] for s in stages]) for name in stages[0]})
        return _tables(results, groups)


def search_outwards(
    search: Search, driver: Driver, candidates: list[Params], scorer: Scorer, metric: str
) -> tuple[list[Params], Tables]:
    """Search, and go on for as long as the method sees more to gain beyond the best."""
    method, tables = driver.problem.method, search(driver, candidates, scorer)
    while True:
        best = contenders(tables[metric], metric, maximize=scorer.maximize[metric], rule="best")[0]
        if not (more := method.extend(candidates, candidates[best])):
            return candidates, tables
        added, both = search(driver, more, scorer), [*candidates, *more]
        candidates = in_order(both, driver.problem.parameters)
        order = [both.index(params) for params in candidates]
        tables = {
            name: pd.DataFrame(np.hstack([table, added[name]])[:, order])
            for name, table in tables.items()
        }
