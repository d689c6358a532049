"""What a `Fit` says about itself."""

from collections.abc import Iterator, Mapping
from numbers import Real

import pandas as pd

from fitbook._fit.request import Request
from fitbook._fit.threshold import Cut
from fitbook._fit.winner import Winner
from fitbook._search.grid import describe, show_value
from fitbook._search.tuning import Tuning
from fitbook.errors import listing

_MOST_ROWS = 10
_ALWAYS_SHOWN = ("RMSE", "MAE", "R2", "Cor2", "Accuracy", "Kappa")
_SHOWN_AT_THRESHOLD = ("Accuracy", "Kappa", "Sens", "Spec", "Precision", "F")


def summarise(
    request: Request, winner: Winner, metric: str, rule: str, cut: Cut | None
) -> list[str | pd.DataFrame]:
    tuning = winner.tuning
    blocks: list[str | pd.DataFrame] = [_data(request, tuning)]
    notes = [_choice(winner, metric, rule), *_edges(winner)]
    if tuning.scores:
        table = _table(tuning, metric, winner.position)
        marks = ["→" * (at == winner.position and len(table) > 1) for at in table.index]
        blocks.append(table.set_axis(marks))
        notes += _caveats(tuning, metric, table.index)
        if len(table) < len(tuning.candidates):
            notes.append(f"Of {len(tuning.candidates)} candidates, the table shows the leaders.")
    remarks = " ".join([*notes, *winner.model.notes()]).strip()
    return [*blocks, *([remarks] if remarks else []), *(_threshold(winner, cut) if cut else [])]


def _data(request: Request, tuning: Tuning) -> str:
    problem, positive = tuning.driver.problem, tuning.scorer.positive
    count, labels, weights = len(problem.design.columns), problem.response.labels, problem.weights
    text = f"Formula “{request.formula}” on {problem.n:,} "
    text += "rows" if weights.cases is None else "weighted rows"
    if request.n_given > problem.n:
        text += f" (and {request.n_given - problem.n:,} of weight 0, set aside)"
    text += f", {count} predictor{'s' * (count > 1)}"
    if labels:
        text += f", classes {listing(labels, 10)}"
    if positive is not None:
        text += f" (positive: {labels[positive]!r})"
    if (by_class := weights.class_weight) is not None:
        text += f". Class weights: {dict(by_class) if isinstance(by_class, Mapping) else by_class}"
    return f"{text}. Resampling: {tuning.scheme}."


def _table(tuning: Tuning, metric: str, winner: int) -> pd.DataFrame:
    # Two rows always correlate perfectly, so Cor2 is no use where R2 needed mending.
    hidden = {metric, *(["Cor2"] if tuning.scorer.variance else [])}
    others = [name for name in _ALWAYS_SHOWN if name in tuning.scores and name not in hidden]
    spread = [f"{metric}SD"] if len(tuning.scores[metric]) > 1 else []
    results = tuning.results()
    table = results[tuning.varied].map(show_value).join(results[[metric, *spread, *others]])
    if len(table) > _MOST_ROWS:
        ascending = not tuning.scorer.maximize[metric]
        leading = results[metric].sort_values(ascending=ascending, kind="stable").index[:_MOST_ROWS]
        table = table.loc[leading if winner in leading else [*leading[:-1], winner]]
    return table


def _choice(winner: Winner, metric: str, rule: str) -> str:
    tuning, params = winner.tuning, describe(winner.params)
    if len(tuning.candidates) == 1:
        return f"Fitted with {params}." if params else ""
    best = f"the {'largest' if tuning.scorer.maximize[metric] else 'smallest'} {metric}"
    reason = best if rule == "best" else f"the simplest within one standard error of {best}"
    return f"Chosen (→): {params}, {reason}."


def _edges(winner: Winner) -> Iterator[str]:
    """Where the winner is at an end of the grid, and the grid could go on."""
    tuning = winner.tuning
    parameters, edges = tuning.driver.problem.parameters, []
    for name in tuning.varied:
        value, tried = winner.params[name], [params[name] for params in tuning.candidates]
        if not all(isinstance(v, Real) and not isinstance(v, bool) for v in tried):
            continue
        # Of an estimator's range, only the usual floor is known.
        low, high = float(isinstance(value, int)), float("inf")
        if parameter := parameters[name]:
            low, high = parameter.low, parameter.high
        for end, limit, upwards in ((min(tried), low, False), (max(tried), high, True)):
            is_open = end < limit if upwards else end > limit
            if value == end and is_open and not winner.model.is_at_limit(name, upwards=upwards):
                edges.append(f"the {'largest' if upwards else 'smallest'} {name}")
    if edges:
        yield f"That is at the edge of the grid ({' and '.join(edges)}): a wider one may do better."


def _caveats(tuning: Tuning, metric: str, shown: pd.Index) -> Iterator[str]:
    if tuning.scorer.variance:
        yield (
            "R2 is measured against the variance of all held-out rows, since the resamples' own "
            "variances are unlike it."
        )
    matter = {name: t if name == metric else t[shown] for name, t in tuning.scores.items()}
    if partly := [name for name, table in matter.items() if table.isna().any(axis=None)]:
        affected = pd.concat([tuning.scores[name] for name in partly]).isna().any().sum()
        yield (
            f"{', '.join(partly)} {'is' if len(partly) == 1 else 'are'} undefined in some "
            f"resamples for {affected} of {len(tuning.candidates)} candidates, and averaged over "
            "the rest."
        )


def _threshold(winner: Winner, cut: Cut) -> Iterator[str | pd.DataFrame]:
    tuning, (positive, value) = winner.tuning, cut.threshold
    label = tuning.scorer.response.labels[positive]
    text = f"Threshold: {label!r} is predicted from a probability of {value:.4g}"
    if cut.name:
        text += (
            f", the best by {cut.name} on the held-out rows, which flatters their scores a little"
        )
    if not tuning.scores:
        yield f"{text}."
        return
    yield f"{text}. The table above is for the likelier class, and this one for the threshold:"
    own = [tuning.scorer.custom.name] if tuning.scorer.custom else []
    yield winner.scores(cut.threshold)[[*own, *_SHOWN_AT_THRESHOLD]].mean().to_frame("").T
