"""How much each original column matters to a model."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from numpy.random import Generator

from fitbook._data.design import Design
from fitbook._metrics.builtin import mean_roc
from fitbook._metrics.scorer import Scorer
from fitbook._resampling.schemes import Resample
from fitbook._search.problem import Problem
from fitbook._search.resamples import Scores, run_on_resamples
from fitbook._search.search import Search
from fitbook._support.arrays import Array, Prediction, Threshold, take
from fitbook.models._bag import Bag, OutOfBag
from fitbook.models._base import Model, Params, TrainingSet

_SHUFFLES = 5
#: A bag's columns are shuffled fewer times once this many rows have been.
_ROWS_SHUFFLED = 2_000


def by_impurity(problem: Problem, model: Model) -> Array:
    """Add up each column's features. An interaction is shared equally among its columns."""
    gains = model._gains()
    if gains is None:
        raise ValueError(
            f'{problem.method.title} gives no impurity importance. Use kind="permutation".'
        )
    totals = np.zeros(len(problem.design.columns))
    for feature, gain in zip(problem.design.features, gains, strict=True):
        totals[list(feature.sources)] += gain / len(feature.sources)
    return totals


def by_permutation(
    search: Search, params: Params, model: Model, by: Scorer | None, threshold: Threshold | None
) -> Array:
    """The mean rise in a loss on unseen rows when a column is shuffled.

    With no scorer to go ``by``, the loss is the mean squared error, or for classes minus ROC.
    """
    problem = search.problem
    loss = partial(_loss, by, threshold) if by else partial(_default_loss, search.scorer)
    if isinstance(model, Bag) and search.resampling.rows_are_independent:
        unseen, rng = OutOfBag(model), np.random.default_rng(problem.seed)
        rows = np.arange(problem.n)
        shuffles = partial(_shuffles, problem, problem.design, model._encode, rows, rng)
        if by is None and not problem.response.labels:
            losses = unseen.mean_tree_errors([shuffles(1) for _ in range(_SHUFFLES)])[None]
        else:
            # A single tree is too noisy to notice a rare class, or to be scored by most metrics.
            times = min(_SHUFFLES, ceil(_ROWS_SHUFFLED / problem.n))
            losses = loss(unseen.rows, map(unseen.predict, shuffles(times)))["loss"][None]
    else:
        search.resampling.check_holds_out("permutation importance")
        job = partial(_predict_shuffled, params)
        losses = run_on_resamples(problem, search.resampling, [job], loss)[0]["loss"]
    rises = (losses[:, 1:] - losses[:, :1]).reshape(-1, len(problem.design.columns))
    if np.isnan(rises).all(axis=0).any():
        raise ValueError(
            f"{by.metric if by else 'ROC'} is undefined on the unseen rows. Pass another metric=."
        )
    return np.nanmean(rises, axis=0)


def _default_loss(scorer: Scorer, rows: Array, predictions: Iterable[Prediction]) -> Scores:
    y, weights = scorer.response.values[rows], take(scorer.weights, rows)
    if n_classes := len(scorer.response.labels):
        return {"loss": np.array([-mean_roc(y, one, n_classes, weights) for one in predictions])}
    return {
        "loss": np.array([np.average((y - one.values) ** 2, 0, weights) for one in predictions])
    }


def _loss(
    scorer: Scorer, threshold: Threshold | None, rows: Array, predictions: Iterable[Prediction]
) -> Scores:
    values = scorer(rows, (one.at(threshold) for one in predictions))[scorer.metric]
    if scorer.metric in ("F", "Precision", "Cor2") and np.isfinite(values[0]):
        # If it is undefined only after a shuffle, the model has stopped telling rows apart.
        values = np.nan_to_num(values)
    return {"loss": -scorer.sign * values}


def _predict_shuffled(
    params: Params, problem: Problem, training: TrainingSet, resample: Resample
) -> Iterator[Prediction]:
    model, rng = problem.method.fit(training, params), np.random.default_rng(training.seed)
    shuffles = _shuffles(problem, training.design, model._encode, resample.held_out, rng, _SHUFFLES)
    return map(model._predict_encoded, shuffles)


def _shuffles(
    problem: Problem,
    design: Design,
    encode: Callable[[Any], Any],
    rows: Array,
    rng: Generator,
    times: int,
) -> Iterator[Any]:
    """The rows' encoded matrix, and then the same with each column in turn from other rows.

    A matrix is valid only until the next one is asked for.
    """
    whole = encode(problem.matrix if design is problem.design else design.matrix(problem.table))
    yield (matrix := whole.take(rows, axis=0))
    made_from: list[list[int]] = [[] for _ in design.columns]
    for position, feature in enumerate(design.features):
        for column in feature.sources:
            made_from[column].append(position)
    for column, own in list(enumerate(made_from)) * times:
        donors = rng.choice(problem.n, len(rows), replace=False)
        if isinstance(whole, np.ndarray) and all(len(design.features[f].sources) == 1 for f in own):
            # Features of this column alone need not be computed again.
            kept, matrix[:, own] = matrix[:, own], whole[donors[:, None], own]
            yield matrix
            matrix[:, own] = kept
        else:
            shuffled = problem.table[rows]
            shuffled[:, column] = problem.table[donors, column]
            yield encode(design.matrix(shuffled))
