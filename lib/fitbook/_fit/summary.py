"""What a `Fit` says about itself."""

from collections.abc import Iterator, Mapping
from numbers import Real

import pandas as pd

from fitbook._fit.threshold import shown_name
from fitbook._metrics.scorer import Scorer
from fitbook._search.grid import describe, show_value
from fitbook._search.search import Search
from fitbook._support.arrays import Threshold
from fitbook.errors import listing
from fitbook.models._base import Model

_MOST_ROWS = 10
_ALWAYS_SHOWN = ("RMSE", "MAE", "R2", "Cor2", "Accuracy", "Kappa")
_SHOWN_AT_THRESHOLD = ("Accuracy", "Kappa", "Sens", "Spec", "Precision", "F")


def summarise(
    search: Search, position: int, model: Model, metric: str, rule: str
) -> list[str | pd.DataFrame]:
    blocks: list[str | pd.DataFrame] = [_data(search)]
    notes = [_choice(search, position, metric, rule), *_edges(search, position, model)]
    if search.scores:
        table = _table(search, metric, position)
        marks = ["→" * (at == position and len(table) > 1) for at in table.index]
        blocks.append(table.set_axis(marks))
        notes += _caveats(search, metric, table.index)
        if len(table) < len(search.candidates):
            notes.append(f"Of {len(search.candidates)} candidates, the table shows the leaders.")
    remarks = " ".join([*notes, *model._notes()]).strip()
    return [*blocks, remarks] if remarks else blocks


def _data(search: Search) -> str:
    problem, positive = search.problem, search.scorer.positive
    count, labels, weights = len(problem.design.columns), problem.response.labels, problem.weights
    text = f"Formula “{problem.formula}” on {problem.n:,} "
    text += "rows" if weights.cases is None else "weighted rows"
    if problem.n_given > problem.n:
        text += f" (and {problem.n_given - problem.n:,} of weight 0, set aside)"
    text += f", {count} predictor{'s' * (count > 1)}"
    if labels:
        text += f", classes {listing(labels, 10)}"
    if positive is not None:
        text += f" (positive: {labels[positive]!r})"
    if (by_class := weights.class_weight) is not None:
        text += f". Class weights: {dict(by_class) if isinstance(by_class, Mapping) else by_class}"
    return f"{text}. Resampling: {search.resampling}."


def _table(search: Search, metric: str, winner: int) -> pd.DataFrame:
    # Two rows always correlate perfectly, so Cor2 is no use where the resamples are that small.
    hidden = {metric, *(["Cor2"] if search.scorer.variance else [])}
    others = [name for name in _ALWAYS_SHOWN if name in search.scores and name not in hidden]
    spread = [f"{metric}SD"] if len(search.scores[metric]) > 1 else []
    results = search.results()
    table = results[search.varied].map(show_value).join(results[[metric, *spread, *others]])
    if len(table) > _MOST_ROWS:
        ascending = not search.scorer.maximize[metric]
        leading = results[metric].sort_values(ascending=ascending, kind="stable").index[:_MOST_ROWS]
        table = table.loc[leading if winner in leading else [*leading[:-1], winner]]
    return table


def _choice(search: Search, position: int, metric: str, rule: str) -> str:
    params = describe(search.candidates[position])
    if len(search.candidates) == 1:
        return f"Fitted with {params}." if params else ""
    best = f"the {'largest' if search.scorer.maximize[metric] else 'smallest'} {metric}"
    reason = best if rule == "best" else f"the simplest within one standard error of {best}"
    return f"Chosen (→): {params}, {reason}."


def _edges(search: Search, position: int, model: Model) -> Iterator[str]:
    """Where the winner is at an end of a grid that the user asked for, and it could go on."""
    parameters, edges = search.problem.parameters, []
    for name in search.varied if search.given != set() else []:
        value, tried = (
            search.candidates[position][name],
            [params[name] for params in search.candidates],
        )
        if not all(isinstance(v, Real) and not isinstance(v, bool) for v in tried):
            continue
        # Of an estimator's range, only the usual floor is known.
        low, high = float(isinstance(value, int)), float("inf")
        if parameter := parameters[name]:
            low, high = parameter.low, parameter.high
        for end, limit, upwards in ((min(tried), low, False), (max(tried), high, True)):
            is_open = end < limit if upwards else end > limit
            if value == end and is_open and not model._is_at_limit(name, upwards=upwards):
                edges.append(f"the {'largest' if upwards else 'smallest'} {name}")
    if edges:
        yield f"That is at the edge of the grid ({' and '.join(edges)}): a wider one may do better."


def _caveats(search: Search, metric: str, shown: pd.Index) -> Iterator[str]:
    if search.scorer.variance:
        yield (
            "R2 is measured against the variance of all held-out rows, since the resamples' own "
            "variances are unlike it."
        )
    matter = {name: t if name == metric else t[shown] for name, t in search.scores.items()}
    if partly := [name for name, table in matter.items() if table.isna().any(axis=None)]:
        affected = pd.concat([search.scores[name] for name in partly]).isna().any().sum()
        yield (
            f"{', '.join(partly)} {'is' if len(partly) == 1 else 'are'} undefined in some "
            f"resamples for {affected} of {len(search.candidates)} candidates, and averaged over "
            "the rest."
        )


def describe_threshold(
    search: Search, position: int, threshold: Threshold, by: Scorer | None
) -> Iterator[str | pd.DataFrame]:
    label = search.problem.response.labels[threshold.positive]
    text = f"Threshold: {label!r} is predicted from a probability of {threshold.value:.4g}"
    if by:
        text += (
            f", the best by {shown_name(by.metric)} on the held-out rows. Since they chose it, "
            "their scores are too good: judge it on a test set"
        )
    if not search.scores:
        yield f"{text}."
        return
    yield f"{text}. The table above is for the likelier class, and this one for the threshold:"
    scorer = by or search.scorer
    own = [scorer.custom.name] if scorer.custom else []
    scores = search.resample_scores(position, threshold, scorer)
    yield scores[[*own, *_SHOWN_AT_THRESHOLD]].mean().to_frame("").T
