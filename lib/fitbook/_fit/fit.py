"""The result of `train`."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from fitbook._data.response import Response
from fitbook._data.weights import PerRow
from fitbook._fit import importance
from fitbook._fit.final_model import FormulaClassifier, FormulaModel, FormulaRegressor
from fitbook._fit.intervals import predict_interval
from fitbook._fit.summary import describe_threshold, summarise
from fitbook._fit.threshold import best_candidate, best_threshold, fixed_threshold
from fitbook._metrics import origin
from fitbook._metrics.builtin import PROPER
from fitbook._metrics.confusion import ConfusionMatrix, tabulate
from fitbook._metrics.score import score_one
from fitbook._metrics.scorer import Metric, Scorer, unweighted
from fitbook._search.problem import Problem
from fitbook._search.search import HeldOut, Search
from fitbook._search.selection import Rule
from fitbook._support.arrays import Array, Prediction, Threshold, take
from fitbook._support.display import Report
from fitbook.errors import unknown
from fitbook.models._bag import Bag
from fitbook.models._base import Context, Model


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Report):
    """A tuned model, with the resampling results that chose it. `train` makes one.

    Nothing changes a fit: `select` returns a new one. A pickled fit holds its training rows, and
    is for the same versions of fitbook and its dependencies only, as in scikit-learn.

    Attributes
    ----------
    best_index : int
        The chosen candidate's row in `results`.
    metric : str
        The metric that it was chosen by.
    rule : str
        The rule that it was chosen by.

    Examples
    --------
    >>> train, test = fb.split(fb.load("Boston"), "medv", p=0.7, seed=123)
    >>> fit = fb.train("medv ~ .", train, method="rpart", tune_length=10, seed=1)
    >>> round(fit.best_tune["cp"], 5)
    0.00767
    >>> fit.predict(test).head(2).round(2).to_dict()
    {1: 21.91, 2: 33.47}
    """

    _search: Search
    best_index: int
    _model: Model
    metric: str
    rule: Rule
    _threshold: Threshold | None = None
    #: What chose the threshold, if it is a best one.
    _threshold_by: Scorer | None = None

    @property
    def _problem(self) -> Problem:
        return self._search.problem

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each candidate, from simple to complex (an estimator's stay as listed).

        It holds the parameters, the mean of each metric over the resamples, and the standard
        deviations, such as ``RMSESD``. It takes no account of a threshold.
        """
        return self._search.results()

    @property
    def best_tune(self) -> dict[str, Any]:
        """A copy of the chosen candidate's parameters."""
        return deepcopy(self._search.candidates[self.best_index])

    @property
    def classes(self) -> list[Any]:
        """The classes in their order, or none for a regression."""
        return self._problem.response.labels

    @property
    def positive(self) -> Any:
        """The class that two-class metrics refer to, or ``None``."""
        code = self._search.scorer.positive
        return None if code is None else self.classes[code]

    @property
    def threshold(self) -> float | None:
        """If set, `positive` is predicted when its probability is at least this."""
        return self._threshold.value if self._threshold else None

    @cached_property
    def model(self) -> Any:
        """The final fit of the chosen candidate, such as a `~.Cart` or a `~.LinearModel`."""
        problem, covariance = self._problem, self._search.resampling.covariance()
        if problem.weights.class_weight is not None:
            # The usual standard errors would take the weights for extra rows.
            covariance = covariance or {"cov_type": "HC0"}
        name, positive = problem.response.name, self._search.scorer.positive
        return self._model._in_context(Context(name, positive, self._threshold, covariance))

    @property
    def final_model(self) -> FormulaModel:
        """`model` as a scikit-learn estimator that takes raw frames. Each use gives a new one."""
        problem = self._problem
        return (FormulaClassifier if self.classes else FormulaRegressor)(
            formula=problem.formula,
            method=problem.method,
            params=self.best_tune,
            seed=problem.seed,
            dummies=problem.dummies,
            class_weight=deepcopy(problem.weights.class_weight),
            classes=tuple(self.classes),
            positive=self.positive,
            threshold=self.threshold,
            n_jobs=problem.n_jobs,
        )._holding(problem, self._model)

    @property
    def predictors(self) -> pd.DataFrame:
        """A copy of the columns that the model predicts from, in the training rows."""
        return self._problem.frame()

    @property
    def weights(self) -> pd.Series | None:
        """A copy of the training rows' weights, or ``None``."""
        cases = self._problem.weights.cases
        return None if cases is None else pd.Series(cases.copy(), self._problem.index)

    @property
    def holdouts(self) -> list[Array]:
        """For each resample, the positions of its held-out rows in the frame given to `train`."""
        resampling = self._search.resampling
        parts = [resample.held_out for resample in resampling.resamples]
        parts = [self._held_out.rows] if resampling.is_out_of_bag else parts
        return [self._problem.positions[rows] for rows in parts]

    @property
    def resample_scores(self) -> pd.DataFrame:
        """The chosen candidate's metrics at the fit's threshold, with a row for each resample."""
        return self._search.resample_scores(self.best_index, self._threshold)

    @property
    def oob(self) -> pd.Series:
        """The out-of-bag metrics of a bag or a forest, on the rows that some tree left out.

        They need independent rows, so a fit with ``groups`` or a scikit-learn splitter has none.
        """
        if not isinstance(self._model, Bag):
            raise AttributeError('Only "treebag" and "rf" have out-of-bag rows.')
        if not self._search.resampling.rows_are_independent:
            raise ValueError(
                "Out-of-bag rows are drawn at random, so they are not like the new rows that this "
                "fit's groups or splitter describe. Use score()."
            )
        observed, predicted, weights = self._unseen(self._out_of_bag)
        return score_one(observed, predicted, self._search.scorer.positive, weights)

    def select(
        self,
        *,
        metric: Metric | None = None,
        rule: Rule | None = None,
        threshold: float | Literal["best"] | None = None,
    ) -> "Fit":
        """Make a new fit from the same search, with another choice of candidate or threshold.

        Parameters
        ----------
        metric
            Any metric in ``results``; by default this fit's. With ``threshold="best"`` it chooses
            the threshold, may be a new function, and in place of Brier or LogLoss is Accuracy.
        rule
            ``"best"`` or ``"one_se"``; by default this fit's.
        threshold
            With two classes, predict the positive one where its probability is at least this.
            ``"best"`` chooses by the metric on the pooled `held_out` predictions; ``"ROC"`` then
            stands for Sens + Spec, and ``"AP"`` for F. Every threshold is tried, except that past
            1,000 distinct probabilities a function gets a coarse search and then a fine one. The
            candidates chosen by ROC and by AP are tried too, and one takes the place of this
            fit's if it does better at its own best threshold. By default a number that was set
            stays, and a best one is chosen afresh.

        Returns
        -------
        Fit
            A fit with the new choice. This one is unchanged, and a model is refitted only if
            another candidate wins.

        Examples
        --------
        >>> fit = fb.train("lfp ~ .", fb.load("Mroz"), "glm")
        >>> keen = fit.select(threshold=0.3)
        >>> keen.threshold, bool(keen.score().Sens > fit.score().Sens)
        (0.3, True)
        """
        search, position, rule = self._search, self.best_index, rule or self.rule
        chosen, by, chooser = self._threshold, self._threshold_by, self.metric
        if isinstance(threshold, str) and threshold == "best":
            default = "Accuracy" if unweighted(chooser) in PROPER else chooser
            by = search.scorer.by(metric or default).for_choice()
            position, ranker = best_candidate(search, search.choose(chooser, rule), rule, by)
            chooser = ranker or chooser
        else:
            search.scorer.check(name := search.scorer.name_of(metric or chooser))
            chooser = search.scorer.by(name).for_choice().metric
            position = search.choose(chooser, rule)
            if threshold is not None:
                chosen, by = fixed_threshold(search, threshold), None
        model = self._model if position == self.best_index else search.final_fit(position)
        if by:
            chosen, _ = best_threshold(search, position, by, model)
        return Fit(search, position, model, chooser, rule, chosen, by)

    def predict(self, data: pd.DataFrame) -> pd.Series:
        """Predict a number or a class for each row.

        Returns
        -------
        pandas.Series
            The predictions, under the index of ``data`` and on the scale of the formula's response.

        Examples
        --------
        >>> fit = fb.train("lfp ~ .", fb.load("Mroz"), "glm")
        >>> fit.predict(fb.load("Mroz").head(2)).tolist()
        ['yes', 'yes']
        """
        response = self._problem.response
        predicted = response.series(self._predict(data).values, data.index)
        return origin.mark(predicted, response.task, self.positive, self._problem.scales)

    def predict_proba(self, data: pd.DataFrame) -> pd.DataFrame:
        """Predict the probability of each class.

        Returns
        -------
        pandas.DataFrame
            A column for each class, in the order of `classes`, under the index of ``data``.

        Examples
        --------
        >>> fit = fb.train("lfp ~ .", fb.load("Mroz"), "glm")
        >>> fit.predict_proba(fb.load("Mroz").head(1)).round(2)
             no   yes
        0  0.48  0.52
        """
        self._check_gives_probabilities()
        proba: Any = self._predict(data).proba
        return self._problem.response.probabilities(proba, data.index)

    def _check_gives_probabilities(self) -> None:
        problem = self._problem
        if not self.classes or not problem.method.gives_probabilities:
            raise ValueError(
                f"This {problem.response.task} ({problem.method.title}) gives no class "
                "probabilities. Use predict."
            )

    def predict_interval(
        self, data: pd.DataFrame, *, level: float = 0.9, weights: PerRow = None
    ) -> pd.DataFrame:
        """Predict each row, with an interval that should hold its observed value.

        For ``"lm"`` this is the exact interval of least squares. It assumes that the formula is
        right, and that errors are independent and normal with one variance (divided by the
        weight, if there are weights).

        For any other regression, and for ``"lm"`` with ``groups`` or a scikit-learn splitter, it
        spans this share of the errors of the `held_out` predictions nearest to the row's own: a
        tenth of them, and at least 75, or more at a high level. So its width and skew follow the
        prediction, except that with few rows it moves towards one width. It stops at 0 if neither
        the response nor the prediction is negative. It assumes that new rows are like those.

        Parameters
        ----------
        data
            The rows to predict.
        level
            The share of new values that the intervals should hold.
        weights
            For a weighted ``"lm"`` only, the new rows' weights; by default the same column.

        Returns
        -------
        pandas.DataFrame
            ``pred``, ``lower`` and ``upper``, under the index of ``data``.

        Examples
        --------
        >>> spring = fb.load("Spring")
        >>> fit = fb.train("distance_m ~ mass_kg", spring, "lm")
        >>> fit.predict_interval(spring.head(1), level=0.9).round(2)
           pred  lower  upper
        0  0.11   0.02    0.2
        """
        values = predict_interval(self._search, self.best_index, self._model, data, level, weights)
        return pd.DataFrame(values, data.index, ["pred", "lower", "upper"])

    def observed(self, data: pd.DataFrame | None = None) -> pd.Series:
        """Compute the formula's response, such as ``log(Salary)``.

        Returns
        -------
        pandas.Series
            The response in each row of ``data``, by default the training rows.

        Examples
        --------
        >>> fit = fb.train("10 * medv ~ rm", fb.load("Boston"), "lm")
        >>> fit.observed().head(2).tolist()
        [240.0, 216.0]
        """
        if data is not None:
            return self._problem.formula.observed(data, complete=False)
        response = self._problem.response
        return response.series(response.values.copy(), self._problem.index)

    def held_out(self) -> pd.DataFrame:
        """List the chosen candidate's prediction for every row that a resample held out.

        The first call may refit that candidate to each resample. The predictions are exactly those
        behind `resample_scores`. A row comes as often as it was held out, which with
        `Bootstrap` or a splitter may be never.

        Returns
        -------
        pandas.DataFrame
            Under the training index: ``resample`` (from 0), ``obs``, ``pred``, any ``weight``,
            and a column of probabilities named after each class.

        Examples
        --------
        >>> fit = fb.train("lfp ~ .", fb.load("Mroz"), "glm", resampling=fb.CV(5, repeats=2))
        >>> held = fit.held_out()
        >>> len(held), list(held)
        (1506, ['resample', 'obs', 'pred', 'no', 'yes'])
        """
        rows, resample, _ = self._held_out
        observed, predicted, weights = self._unseen(self._held_out)
        columns: dict[Any, Any] = {
            "resample": resample,
            "obs": observed.series(observed.values).array,
            "pred": observed.series(predicted.values).array,
        }
        if weights is not None:
            columns["weight"] = weights
        if predicted.proba is not None:
            clash = any(label in columns for label in self.classes)
            names = [f"proba {label}" for label in self.classes] if clash else self.classes
            columns |= zip(names, predicted.proba.T, strict=True)
        return pd.DataFrame(columns, copy=True).set_axis(self._problem.index[rows])

    @property
    def _held_out(self) -> HeldOut:
        return self._search.held_out(self.best_index, self._model)

    @property
    def _held_out_name(self) -> str:
        """Rows that chose the threshold are no longer a fair test of it."""
        return "rows that chose the threshold" if self._threshold_by else "held-out rows"

    @cached_property
    def _out_of_bag(self) -> HeldOut:
        return self._search.out_of_bag(self._model)

    def _predict(self, data: pd.DataFrame) -> Prediction:
        return self._problem.predict(self._model, data, self._threshold)

    def _unseen(self, held_out: HeldOut) -> tuple[Response, Prediction, Array | None]:
        rows, predicted = held_out.rows, held_out.predicted.at(self._threshold)
        return self._problem.response.take(rows), predicted, take(self._problem.weights.cases, rows)

    def _outcomes(
        self, data: pd.DataFrame | None, weights: PerRow = None
    ) -> tuple[Response, Prediction, Array | None]:
        """What was observed and predicted in these rows, and their weights."""
        if data is None:
            if weights is not None:
                raise ValueError("weights= is for new rows. Held-out rows keep their own.")
            return self._unseen(self._held_out)
        observed = self._problem.response.read_new(self._problem.formula.observed(data))
        values, proba = self._predict(data)
        if proba is not None and self.classes:
            # A class that training lacked has probability 0.
            proba = np.pad(proba, [(0, 0), (0, len(observed.labels) - len(self.classes))])
        return observed, Prediction(values, proba), self._problem.new_weights(data, weights)

    def score(self, data: pd.DataFrame | None = None, *, weights: PerRow = None) -> pd.Series:
        """Compute every built-in metric, with the fit's own response, classes and threshold.

        Parameters
        ----------
        data
            Rows with the response, usually the test set. By default the `held_out` predictions
            are scored, all together.
        weights
            A column's name or a value for each row of ``data``; by default the column that
            weighed the training rows, if ``data`` has it.

        Returns
        -------
        pandas.Series
            The metrics of `~fitbook.score`. Its name says whether the rows were held out, chose
            the threshold or were weighted, and gives the positive class.

        Examples
        --------
        >>> train, test = fb.split(fb.load("Hitters").dropna(), "Salary")
        >>> fit = fb.train("log(Salary) ~ Years + Hits", train, "lm")
        >>> list(fit.score(test).index), fit.score().name
        (['RMSE', 'MAE', 'R2', 'Cor2'], 'held-out rows')
        """
        observed, predicted, cases = self._outcomes(data, weights)
        about = (self._held_out_name,) if data is None else ()
        if cases is None and self._problem.weights.cases is not None:
            about = ("unweighted",)
        return score_one(observed, predicted, self._search.scorer.positive, cases, about)

    def confusion_matrix(self, data: pd.DataFrame | None = None) -> ConfusionMatrix:
        """Cross-tabulate the classes, with the fit's own positive class and threshold.

        Parameters
        ----------
        data
            Rows with the response, usually the test set; by default the `held_out` predictions.

        Returns
        -------
        ConfusionMatrix
            The counts of rows, whatever their weights, with their statistics. Where a row was
            held out more than once, the interval and tests count it once.

        Examples
        --------
        >>> train, test = fb.split(fb.load("Mroz"), "lfp")
        >>> fb.train("lfp ~ .", train, "glm", positive="no").confusion_matrix(test).positive
        'no'
        """
        if not self.classes:
            raise ValueError("A confusion matrix is for classes. For a regression, use score.")
        observed, predicted, cases = self._outcomes(data)
        distinct = len(np.unique(self._held_out.rows)) if data is None else len(data)
        matrix = tabulate(observed, predicted.values, self._search.scorer.positive, distinct)
        about = f" of the {self._held_out_name}" * (data is None) + ", unweighted" * (
            cases is not None
        )
        if self._threshold:
            about += f", at a threshold of {self.threshold:.4g}"
        return replace(matrix, title=matrix.title + about)

    def importance(
        self, kind: Literal["impurity", "permutation"] = "impurity", *, metric: Metric | None = None
    ) -> pd.Series:
        """Measure how much each original column matters.

        Parameters
        ----------
        kind
            ``"impurity"``: the decrease in RSS, or in rows × Gini index, from the splits on the
            column, averaged over the trees (for boosted classes, LightGBM's gain).
            ``"permutation"``: how much a metric worsens when the column is shuffled in rows that
            the model has not seen. That takes a refit to each resample, except that a bag or
            forest uses its out-of-bag rows where `oob` is available.
        metric
            For ``"permutation"``: a name or a function, as in `train`; by default the fit's, with
            two exceptions. Accuracy and Brier hardly notice a rare class, so the ROC area stands in
            (with three classes, the mean of each against the rest). For RMSE it is the mean
            squared error, which a bag or forest averages over its single trees, as Breiman does.

        Returns
        -------
        pandas.Series
            A value for each column, largest first.

        Examples
        --------
        >>> fit = fb.train("medv ~ .", fb.load("Boston"), method="treebag")
        >>> sorted(fit.importance("permutation").index[:2])
        ['lstat', 'rm']
        """
        if kind == "permutation":
            by = self._search.scorer.by(metric or self.metric)
            is_default = metric is None and unweighted(by.metric) in ("RMSE", "Accuracy", "Brier")
            winner = self._search, self.best_tune, self._model
            values = importance.by_permutation(*winner, None if is_default else by, self._threshold)
        elif kind != "impurity":
            raise unknown("kind of importance", kind, ["impurity", "permutation"])
        elif metric is not None:
            raise ValueError('metric= is for kind="permutation".')
        else:
            values = importance.by_impurity(self._problem, self._model)
        names = [column.name for column in self._problem.design.columns]
        return pd.Series(values, names, name=kind).sort_values(ascending=False, kind="stable")

    def _blocks(self) -> tuple[str, list[str | pd.DataFrame]]:
        search, position, model = self._search, self.best_index, self._model
        resampling = search.resampling
        blocks = summarise(search, position, model, self.metric, self.rule)
        if self._threshold:
            blocks += describe_threshold(search, position, self._threshold, self._threshold_by)
        has_oob = isinstance(model, Bag) and any(model._left_out())
        if has_oob and resampling.rows_are_independent and not resampling.is_out_of_bag:
            scores, n = self.oob, len(self._out_of_bag.rows)
            metric = self.metric if self.metric in scores else scores.index[0]
            blocks.append(f"Out-of-bag {metric}: {scores[metric]:.4g}, on {n:,} rows.")
        return self._problem.method.title, blocks
