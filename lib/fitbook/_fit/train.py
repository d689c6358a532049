"""`train`: from a formula and a frame to a tuned model."""

from collections.abc import Hashable
from copy import deepcopy

import pandas as pd
from sklearn.base import BaseEstimator

from fitbook._data.columns import check_frame
from fitbook._data.response import Task
from fitbook._data.weights import (
    ClassWeight,
    PerRow,
    Weights,
    column_name,
    read_groups,
    read_weights,
)
from fitbook._fit.fit import Fit
from fitbook._fit.request import Request, describe_scales
from fitbook._fit.winner import Winner
from fitbook._metrics.scorer import Metric, Scorer
from fitbook._resampling.schemes import CV, OOB, Scheme, count_resamples, draw_resamples
from fitbook._search.driver import Driver
from fitbook._search.grid import TuneGrid, list_candidates
from fitbook._search.problem import Problem, read_formula, rows_that_count
from fitbook._search.search import OutOfBagSearch, Tables, search, search_outwards
from fitbook._search.selection import Rule, check_rule
from fitbook._search.tuning import Tuning
from fitbook._support.arrays import take
from fitbook._support.jobs import check_n_jobs, count_threads
from fitbook.errors import check_whole
from fitbook.models import find_method
from fitbook.models._bag import Bagging

_TEN_FOLDS = CV(10)


def train(
    formula: str,
    data: pd.DataFrame,
    method: str | BaseEstimator = "rpart",
    *,
    tune_length: int | None = None,
    tune_grid: TuneGrid | None = None,
    resampling: Scheme = _TEN_FOLDS,
    groups: PerRow = None,
    weights: PerRow = None,
    class_weight: ClassWeight | None = None,
    dummies: bool | None = None,
    metric: Metric | None = None,
    maximize: bool | None = None,
    rule: Rule | None = None,
    positive: Hashable = None,
    task: Task | None = None,
    seed: int = 1,
    n_jobs: int | None = None,
) -> Fit:
    """Score each candidate model on resamples, choose one, and fit it to all the rows.

    Parameters
    ----------
    formula
        Such as ``"medv ~ ."``, ``"medv ~ . - black"`` or ``"log(Salary) ~ Years + Hits"``. The
        left side is arithmetic; on the right, arithmetic goes in ``I()``. A name with spaces or
        signs goes in backticks. The formula is code, so never take one from a stranger; the
        data's column names are never evaluated.
    data
        The training rows. Text, booleans and categories are categorical predictors. The frame
        is not changed, and no row is dropped.
    method
        ``"rpart"`` (tuned by ``cp``, and if you name them ``minbucket`` and ``maxdepth``),
        ``"rpart1SE"`` (the same with ``rule="one_se"``), ``"treebag"`` (``nbagg``), ``"rf"``
        (``mtry``, ``ntree``, and if you name it ``nodesize``), ``"gbm"`` (``n_trees``,
        ``interaction_depth``, ``shrinkage``, ``n_minobsinnode``), ``"lm"``, ``"glm"``
        (logistic), or a scikit-learn estimator or pipeline.
    tune_length
        Asks for caret's grid, with this many values of each main parameter. With neither this
        nor a ``tune_grid``, ``"rpart"`` tries its whole pruning path, ``"rf"`` three values of
        ``mtry`` and for classes larger nodes too, and ``"gbm"`` adds trees and depth until they
        stop paying.
    tune_grid
        A dict of lists, which are crossed, or a frame with a row for each candidate. With no
        ``tune_length``, a parameter that it leaves out has one value, but ``cp`` its whole path.
    resampling
        `CV`, `LOOCV`, `Bootstrap`, `OOB` or a scikit-learn splitter. ``None`` fits one candidate
        and gives no scores.
    groups
        For a splitter such as ``GroupKFold``: a value for each row, or the name of a column,
        which ``.`` then leaves out.
    weights
        How much each row counts, in the fits and in the scores; given as ``groups`` is. A row
        of weight 0 is set aside before the resamples are drawn.
    class_weight
        ``"balanced"``, or a dict of weights by class. It weighs the fits only, and so pulls the
        probabilities towards the heavy classes.
    dummies
        Whether a category becomes 0/1 columns. By default the tree methods keep it whole, a
        pipeline with an encoder or a ``ColumnTransformer`` receives the columns as they are, and
        all else gets dummies. ``True`` gives the numbers of caret's formula; ``False`` hands an
        estimator a frame with its categories.
    metric
        The name of a metric (see `score`); by default ``"RMSE"`` or ``"Accuracy"``. Or a
        function ``f(obs, pred)`` of two Series, which also receives the class probabilities
        if it has a parameter called ``proba``, and any weights as ``sample_weight``.
    maximize
        Whether your own metric is better when larger. By default this is found by scoring
        right and wrong predictions.
    rule
        ``"best"`` takes the best mean score, and the simplest candidate in a tie. ``"one_se"``
        takes the simplest within one standard error of the best. Among an estimator's
        candidates, the simplest is the one that fits the training rows least closely.
    positive
        The class that ``Sens``, ``Precision`` and the like refer to; by default the second.
    task
        ``"regression"`` or ``"classification"``. By default labels, booleans and 0/1 are
        classes, and so are up to 20 whole numbers if the method only classifies.
    seed
        Fixes the resamples, which are those of caret after ``set.seed(seed)``, and every other
        random draw, whatever ``n_jobs`` is.
    n_jobs
        The number of workers; by default all usable cores, where that pays.

    Returns
    -------
    Fit

    Examples
    --------
    >>> train, test = fb.split(fb.load("Mroz"), "lfp", p=0.8, seed=123)
    >>> fit = fb.train("lfp ~ .", train, method="rpart", tune_length=10, seed=1234)
    >>> round(fit.best_tune["cp"], 5)
    0.01282
    >>> float(fit.score(test)["Accuracy"])
    0.7
    """
    learner = find_method(method)
    check_whole("seed", seed, 0)
    check_n_jobs(n_jobs)
    check_frame(data)
    if (is_out_of_bag := isinstance(resampling, OOB)) and not isinstance(learner, Bagging):
        raise ValueError(f'Only "treebag" and "rf" have out-of-bag rows, not {learner.title}.')

    n_given, cases = len(data), read_weights(weights, data)
    rows = rows_that_count(cases, n_given)
    group_codes, cases = take(read_groups(groups, data), rows), take(cases, rows)
    data = data if len(rows) == n_given else data.iloc[rows]
    named = [name for name in map(column_name, (groups, weights)) if name is not None]
    outcome, predictors, response = read_formula(formula, data, learner, task, named)
    weighing = Weights(cases, deepcopy(class_weight))
    problem = Problem.read(learner, predictors, data, response, weighing, dummies)
    scales = describe_scales(outcome, response, data)
    request = Request(formula, outcome, dummies, column_name(weights), rows, n_given, scales)

    scorer = Scorer.build(
        response,
        data.index,
        response.positive_code(positive),
        cases,
        probabilities=learner.gives_probabilities,
    )
    taken, all_rows = problem.parameters, problem.sample(count_threads(n_jobs))
    scorer, metric = scorer.including(metric or next(iter(scorer.maximize)), maximize, taken)
    n_resamples = count_resamples(resampling, response, group_codes)
    candidates = list_candidates(learner, all_rows, tune_grid, tune_length, n_resamples)
    driver = Driver(problem, draw_resamples(resampling, response, group_codes, seed), seed, n_jobs)
    scorer, rule = scorer.for_parts(driver.scored_parts), rule or learner.default_rule
    check_rule(rule, len(driver.scored_parts))

    scores: Tables = {}
    out_of_bag = OutOfBagSearch(metric)
    run = out_of_bag if is_out_of_bag else search
    if n_resamples and tune_grid is None and tune_length is None:
        candidates, scores = search_outwards(run, driver, candidates, scorer, metric)
    elif n_resamples:
        scores = run(driver, candidates, scorer)
    scheme = " ".join(str(resampling or "none").split())
    tuning = Tuning(driver, scorer, scheme, is_out_of_bag, candidates, scores)
    position = tuning.winner(metric, rule)
    best = candidates[position]
    model = out_of_bag.model(best) or driver.fit_to_all(best, all_rows)
    return Fit(request, Winner(tuning, position, model), metric, rule)
