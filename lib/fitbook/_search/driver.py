"""The one driver that fits models to resamples: for a search, held-out rows or importance."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeAlias, TypeVar

import numpy as np

from fitbook._data.new_rows import NewRows
from fitbook._resampling.schemes import Resample
from fitbook._search.grid import describe
from fitbook._search.problem import Problem
from fitbook._support.arrays import Array, Prediction
from fitbook._support.jobs import StopSignal, count_threads, run_jobs
from fitbook._support.progress import progress
from fitbook.models._base import Model, Params, Sample

T = TypeVar("T")
Scores: TypeAlias = dict[str, Array]


def model_seed(seed: int, resample: int | None = None) -> int:
    """The seed of a resample's fits or of the final one, whichever worker runs them."""
    entropy = [seed, 0 if resample is None else resample + 1]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)


@dataclass(eq=False)
class Fold:
    """One resample of a problem. It is cut when first used, and shared by its candidates."""

    problem: Problem
    resample: Resample
    number: int
    seed: int
    stop: StopSignal

    @cached_property
    def sample(self) -> Sample:
        return self.problem.subsample(self.resample.training_rows(self.problem.n), self.stop)

    @cached_property
    def _held_out(self) -> NewRows:
        problem, rows = self.problem, self.resample.held_out
        table = problem.table[rows]
        if problem.design.learns or np.isnan(table[:, problem.design.dummy_slots]).any():
            training = problem.table[self.resample.training_rows(problem.n)]
            return NewRows.build(self.sample.design, table, training)
        return NewRows(problem.matrix.take(rows, axis=0))

    def predict(self, candidates: list[Params]) -> Iterator[Prediction]:
        """The held-out rows, for candidates that one fit serves."""
        method = self.problem.method
        try:
            rows = self._held_out
            for stage in method.predict_stages(self.sample, candidates, rows.X, self.seed):
                if not all(np.isfinite(part).all() for part in stage if part is not None):
                    raise ValueError("it predicted missing or infinite values")
                yield rows.gather(stage)
        except Exception as error:
            setting = f" with {describe(candidates[-1])}" if candidates[-1] else ""
            raise ValueError(
                f"{method.title}{setting} failed in resample {self.number + 1}. "
                f"{type(error).__name__}: {error}"
            ) from error


Predict: TypeAlias = Callable[[Fold, list[Params]], Iterable[Prediction]]
Score: TypeAlias = Callable[[Array, Iterable[Prediction]], Scores]


@dataclass(frozen=True, eq=False)
class Driver:
    problem: Problem
    resamples: list[Resample]
    seed: int
    n_jobs: int | None

    @property
    def is_pooled(self) -> bool:
        """Single held-out rows are scored together: one row has no R² and no Kappa."""
        return all(len(resample.held_out) == 1 for resample in self.resamples)

    @property
    def scored_parts(self) -> list[Array]:
        """The rows behind each score."""
        parts = [resample.held_out for resample in self.resamples]
        return [np.concatenate(parts)] if parts and self.is_pooled else parts

    def fit_to_all(self, params: Params, sample: Sample | None = None) -> Model:
        """A sample of all the rows may be passed for the sake of what it has already computed."""
        sample = sample or self.problem.sample(count_threads(self.n_jobs))
        with progress(None, "Fitting to all the rows"):
            return self.problem.method.fit(sample, params, model_seed(self.seed))

    def run(
        self, job: Callable[[Fold, list[Params]], T], groups: list[list[Params]]
    ) -> list[list[T]]:
        """For each group of candidates that one fit serves, the job's result on each resample."""
        stop, problem, count = StopSignal(), self.problem, len(self.resamples)
        folds = (
            Fold(problem, resample, number, model_seed(self.seed, number), stop)
            for number, resample in enumerate(self.resamples)
        )
        # The slowest come first, so that no core is left to finish a long job alone.
        jobs = (partial(job, fold, group) for fold in folds for group in reversed(groups))
        threads = problem.method.suits_threads
        results = run_jobs(jobs, count * len(groups), self.n_jobs, stop, threads=threads)
        return [results[at :: len(groups)] for at in reversed(range(len(groups)))]

    def predict(self, predict: Predict, groups: list[list[Params]]) -> list[list[Prediction]]:
        """For each group, each of its predictions, joined over all the held-out rows."""
        results = self.run(partial(_listed, predict), groups)
        return [list(map(Prediction.join, zip(*group, strict=True))) for group in results]

    def score(self, predict: Predict, score: Score, groups: list[list[Params]]) -> list[Scores]:
        """For each group, each metric with a row a scored part and a column a prediction."""
        if self.is_pooled:
            (rows,) = self.scored_parts
            results = [[score(rows, pooled)] for pooled in self.predict(predict, groups)]
        else:
            # Scoring in the job means that predictions never pile up.
            results = self.run(partial(_scored, predict, score), groups)
        return [{name: np.stack([one[name] for one in g]) for name in g[0]} for g in results]


def _listed(predict: Predict, fold: Fold, group: list[Params]) -> list[Prediction]:
    return list(predict(fold, group))


def _scored(predict: Predict, score: Score, fold: Fold, group: list[Params]) -> Scores:
    return score(fold.resample.held_out, predict(fold, group))
