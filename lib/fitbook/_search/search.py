"""The search: every candidate scored on rows that it did not see, and the choice among them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fitbook._metrics.scorer import Scorer
from fitbook._resampling.resampling import Resampling
from fitbook._search.grid import complexity
from fitbook._search.problem import Problem
from fitbook._search.resamples import Scores, predict_stages, run_on_resamples
from fitbook._search.selection import check_rule, contenders
from fitbook._support.arrays import Array, Prediction, Threshold
from fitbook._support.progress import progress
from fitbook.models._bag import OutOfBag
from fitbook.models._base import Model, Params, TrainingSet, share_fits


class HeldOut(NamedTuple):
    """Predictions of training rows by models that did not see them. A row may come again."""

    rows: Array
    resample: Array
    predicted: Prediction


@dataclass(eq=False)
class Search:
    """Shared by a fit and by all those that `Fit.select` makes from it."""

    problem: Problem
    resampling: Resampling
    scorer: Scorer
    #: The parameters that the user set, or ``None`` for a ``tune_length``, which sets them all.
    given: set[str] | None
    candidates: list[Params] = field(default_factory=list)
    #: For each metric, a row a resample and a column a candidate. Empty with no resampling.
    scores: dict[str, pd.DataFrame] = field(default_factory=dict)
    _held_out: dict[int, HeldOut] = field(default_factory=dict)
    #: The best bag of an out-of-bag search, which is kept to spare the final fit.
    _best_bag: tuple[float, Any, Any] = (-np.inf, None, None)

    def run(self, candidates: list[Params]) -> None:
        """Score the candidates. Then add more, for as long as the method sees something to gain."""
        self.candidates, problem, scorer = candidates, self.problem, self.scorer
        scored: list[tuple[Params, Scores]] = []
        while candidates and self.resampling.scheme is not None:
            scored += self._score(candidates)
            scored.sort(key=lambda one: complexity(one[0], problem.parameters))
            self.candidates = [params for params, _ in scored]
            for name, first in scored[0][1].items():
                # A grid may hold estimators of which only some give probabilities.
                columns = [scores.get(name, first * np.nan) for _, scores in scored]
                self.scores[name] = pd.DataFrame(np.column_stack(columns))
            losses = -scorer.sign * self.scores[scorer.metric].mean().to_numpy()
            if self.given is None or np.isnan(losses).all():
                break
            candidates = problem.method.extend(self.candidates, losses, self.given)
        if scored and scorer.custom and self.scores[scorer.custom.name].isna().any().all():
            # It fails for every candidate. If that is because it raises an error, show the error.
            for part in self._in_parts(0):
                scorer.custom.strictly(*part)

    def _score(self, candidates: list[Params]) -> Iterator[tuple[Params, Scores]]:
        groups = share_fits(candidates, self.problem.method.staged)
        stages = [[candidates[at] for at in group] for group in groups]
        if self.resampling.is_out_of_bag:
            return chain.from_iterable(map(self._score_out_of_bag, stages))
        self._held_out.clear()
        # A lone candidate keeps its predictions, if they are few and quick to score here.
        are_few = sum(map(len, self.resampling.scored_parts)) <= self.problem.n
        if len(candidates) == 1 and not self.scores and are_few and not self.scorer.custom:
            return iter([(candidates[0], self._score_held_out(0, None, self.scorer))])
        jobs: Any = [partial(predict_stages, group) for group in stages]
        results = run_on_resamples(self.problem, self.resampling, jobs, self.scorer)
        return (
            (params, {name: table[:, at] for name, table in scores.items()})
            for group, scores in zip(stages, results, strict=True)
            for at, params in enumerate(group)
        )

    def _score_out_of_bag(self, stages: list[Params]) -> Iterator[tuple[Params, Scores]]:
        largest: Any = self._fit(stages[-1])
        for params in stages:
            bag = replace(largest, _trees=largest._trees[: params[str(self.problem.method.staged)]])
            rows, _, predicted = self.out_of_bag(bag)
            yield params, (scores := self.scorer(rows, [predicted]))
            if (merit := self.scorer.sign * scores[self.scorer.metric][0]) > self._best_bag[0]:
                self._best_bag = merit, params, bag

    def table(self, metric: str) -> pd.DataFrame:
        """A metric's scores, with a row a resample and a column a candidate."""
        self.resampling.check_holds_out("scores")
        self.scorer.check(metric)
        return self.scores[metric]

    def choose(self, metric: str, rule: str) -> int:
        """The position of the candidate that wins by this metric and rule."""
        if not self.scores:
            self.scorer.check(metric)
            check_rule(rule, 0)
            return 0
        table, maximize = self.table(metric), self.scorer.maximize[metric]
        within = contenders(table, metric, maximize=maximize, rule=rule)
        if len(within) == 1 or self.problem.method.knows_complexity:
            return within[0]
        # The simplest of an estimator's candidates is the one that follows its rows least closely.
        merit = table.mean() * (1 if maximize else -1)
        return max(within, key=lambda at: (self._training_error(at), merit[at]))

    def _training_error(self, position: int) -> float:
        predicted = self._fit(self.candidates[position])._predict_matrix(self.problem.matrix)
        scores = self.scorer(np.arange(self.problem.n), [predicted])
        by = self.scorer.by(next(m for m in ("RMSE", "Brier", "Accuracy") if m in scores))
        return float(-by.sign * scores[by.for_choice().metric][0])

    def _fit(self, params: Params, training: TrainingSet | None = None) -> Model:
        with progress(None, "Fitting to all the rows"):
            return self.problem.method.fit(training or self.problem.all_rows(), params)

    def final_fit(self, position: int, training: TrainingSet | None = None) -> Model:
        """Fit a candidate to all the rows. Pass them if they already hold work that it needs."""
        params, (_, kept, bag) = self.candidates[position], self._best_bag
        self._best_bag = -np.inf, None, None
        return bag if params is kept else self._fit(params, training)

    def out_of_bag(self, bag: Any) -> HeldOut:
        unseen = OutOfBag(bag)
        predicted = unseen.predict(bag._encode(self.problem.matrix))
        return HeldOut(unseen.rows, np.zeros_like(unseen.rows), predicted)

    def held_out(self, position: int, model: Model | None = None) -> HeldOut:
        """A candidate's predictions, as they were scored. Pass its final fit if there is one."""
        self.resampling.check_holds_out("held-out predictions")
        if position in self._held_out:
            return self._held_out[position]
        if self.resampling.is_out_of_bag:
            held_out = self.out_of_bag(model or self.final_fit(position))
        else:
            # Going through the search's own stages makes every digit come out the same.
            groups = share_fits(self.candidates, self.problem.method.staged)
            group = next(group for group in groups if position in group)
            stages = [self.candidates[at] for at in group if at <= position]
            job = partial(_last_stage, stages)
            ((predicted,),) = run_on_resamples(self.problem, self.resampling, [job])
            parts = [resample.held_out for resample in self.resampling.resamples]
            numbers = np.arange(len(parts)).repeat([len(part) for part in parts])
            held_out = HeldOut(np.concatenate(parts), numbers, predicted)
        return self._held_out.setdefault(position, held_out)

    def _in_parts(self, position: int) -> list[tuple[Array, Prediction]]:
        """The rows behind each of a candidate's scores, and its predictions for them."""
        rows, _, predicted = self.held_out(position)
        ends = np.cumsum([len(part) for part in self.resampling.scored_parts])[:-1]
        return [(rows[at], predicted.take(at)) for at in np.split(np.arange(len(rows)), ends)]

    def resample_scores(
        self, position: int, threshold: Threshold | None, scorer: Scorer | None = None
    ) -> pd.DataFrame:
        """A candidate's scores, with a row a resample and a column a metric."""
        self.resampling.check_holds_out("scores")
        if threshold is None:
            return pd.DataFrame({name: table[position] for name, table in self.scores.items()})
        return pd.DataFrame(self._score_held_out(position, threshold, scorer or self.scorer))

    def _score_held_out(self, position: int, threshold: Threshold | None, score: Scorer) -> Scores:
        parts = [score(rows, [one.at(threshold)]) for rows, one in self._in_parts(position)]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    @property
    def varied(self) -> list[str]:
        """The parameters that take more than one value."""
        grid = self.candidates
        return [name for name in grid[0] if len({repr(params[name]) for params in grid}) > 1]

    def results(self) -> pd.DataFrame:
        grid = pd.DataFrame(self.candidates, dtype=object)
        # A column with None stays as it is, so that None does not turn into NaN.
        grid = grid.apply(lambda values: values if values.hasnans else values.infer_objects())
        means = {metric: table.mean() for metric, table in self.scores.items()}
        spreads = {f"{metric}SD": table.std() for metric, table in self.scores.items()}
        return pd.concat([grid, pd.DataFrame(means | spreads)], axis=1)


def _last_stage(stages: list[Params], *resample: Any) -> Iterable[Prediction]:
    return deque(predict_stages(stages, *resample), maxlen=1)
