"""`train`: from a formula and a frame to a tuned model."""

from collections.abc import Hashable

import pandas as pd
from sklearn.base import BaseEstimator

from fitbook._data.formula import parse
from fitbook._data.response import Task
from fitbook._data.weights import ClassWeight, PerRow, column_name, read_groups
from fitbook._fit.fit import Fit
from fitbook._metrics.scorer import Metric, Scorer
from fitbook._resampling.resampling import Resampling
from fitbook._resampling.schemes import CV, OOB, Scheme, count_resamples
from fitbook._search.grid import TuneGrid, list_candidates
from fitbook._search.problem import Problem
from fitbook._search.search import Search
from fitbook._search.selection import Rule, check_rule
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
        ``interaction_depth``, ``shrinkage``, ``n_minobsinnode``, and a ``variant``: R's
        ``"classic"``, ``"penalised"`` or ``"linear"``), ``"lm"``, ``"glm"`` (logistic), or a
        scikit-learn estimator or pipeline.
    tune_length
        Asks for caret's grid, with this many values of each main parameter. With neither this
        nor a ``tune_grid``, ``"rpart"`` tries its whole pruning path, ``"rf"`` three values of
        ``mtry`` and for classes larger nodes too, and ``"gbm"`` small and large trees of its two
        newer variants, for as long as more trees pay.
    tune_grid
        A dict of lists, which are crossed, or a frame with a row for each candidate. If left out,
        ``cp``, ``n_trees`` and ``interaction_depth`` are searched, and the others get R's value.
    resampling
        `CV`, `LOOCV`, `Bootstrap`, `OOB` or a scikit-learn splitter. ``None`` fits one candidate
        and gives no scores.
    groups
        For a splitter such as ``GroupKFold``: a value for each row, or the name of a column,
        which ``.`` then leaves out. Intervals, permutation importance and standard errors then
        refer to new groups too.
    weights
        How much each row counts, in the fits and in the scores; given as ``groups`` is. A row
        of weight 0 is set aside before the resamples are drawn. If a row stands for several
        identical cases, repeat it instead: a weighted row is held out whole, so its cases would
        never be on both sides of a split.
    class_weight
        ``"balanced"``, or a dict of weights by class. It weighs the fits, and so pulls the
        probabilities towards the heavy classes. It weighs the choice among them too: ``Accuracy``,
        ``Brier`` and ``LogLoss`` then choose as ``WeightedAccuracy`` and so on, which ``results``
        also lists. All other scores count the classes as they are.
    dummies
        Whether a category becomes 0/1 columns. By default the tree methods keep it whole, a
        pipeline with an encoder or a ``ColumnTransformer`` receives the columns as they are, and
        all else gets dummies. ``True`` gives the numbers of caret's formula; ``False`` hands an
        estimator a frame with its categories.
    metric
        The name of a metric (see `score`); by default ``"RMSE"`` or ``"Accuracy"``, but with no
        grid and no ``tune_length``, ``"Brier"`` for classes (``"LogLoss"`` in ``"gbm"``). Or a
        function ``f(obs, pred)`` of two Series. If it has such parameters, it also gets ``proba``
        (with the classes sorted, as scikit-learn assumes) and ``sample_weight``. It counts as
        undefined for a candidate whose predictions make it raise a ``ValueError``.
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
        classes. So are any two whole numbers for ``"glm"``, and up to 20 for a scikit-learn
        classifier.
    seed
        Fixes the resamples, which are those of caret after ``set.seed(seed)``, and every other
        random draw, whatever ``n_jobs`` is.
    n_jobs
        The number of workers; by default all usable cores, where that pays.

    Returns
    -------
    Fit
        The chosen model, fitted to all the rows, with the scores of every candidate.

    Examples
    --------
    >>> train, test = fb.split(fb.load("Mroz"), "lfp", p=0.8, seed=123)
    >>> fit = fb.train("lfp ~ .", train, method="rpart", tune_length=10, seed=1234)
    >>> round(fit.best_tune["cp"], 5)
    0.01282
    >>> float(fit.score(test)["Accuracy"])
    0.7
    """
    chosen = find_method(method)
    if isinstance(resampling, OOB) and not isinstance(chosen, Bagging):
        raise ValueError(f'Only "treebag" and "rf" have out-of-bag rows, not {chosen.title}.')

    named = [name for name in map(column_name, (groups, weights)) if name is not None]
    problem = Problem.read(
        chosen, parse(formula, data, named), data, task=task, weights=weights,
        class_weight=class_weight, dummies=dummies, seed=seed, n_jobs=n_jobs,
    )  # fmt: skip
    response, group_codes = problem.response, read_groups(groups, data, problem.positions)
    code, has_proba = response.positive_code(positive), chosen.gives_probabilities
    scorer = Scorer.build(response, problem.index, code, problem.weights, has_proba)
    if metric is None and tune_grid is None and tune_length is None and "Brier" in scorer.maximize:
        metric = chosen.proper_score
    scorer = scorer.by(metric or scorer.metric, maximize, taken=problem.parameters).for_choice()

    # The size of the search is checked before any resample is drawn.
    n_resamples = count_resamples(resampling, response, group_codes)
    all_rows = problem.all_rows()
    candidates = list_candidates(chosen, all_rows, tune_grid, tune_length, n_resamples)
    drawn = Resampling.draw(resampling, response, group_codes, seed)
    check_rule(rule := rule or chosen.default_rule, len(drawn.scored_parts))

    given = None if tune_length else set(map(str, () if tune_grid is None else tune_grid))
    search = Search(problem, drawn, scorer.for_parts(drawn.scored_parts), given)
    search.run(candidates)
    position = search.choose(scorer.metric, rule)
    return Fit(search, position, search.final_fit(position, all_rows), scorer.metric, rule)
