"""Notes in the ``attrs`` of predictions: the task, the positive class and the scale.

pandas keeps ``attrs`` through arithmetic and loses them in a frame, so they may be stale or gone.
The values decide wherever they can.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

from fitbook._data.columns import is_numeric
from fitbook._data.response import CLASSIFICATION, REGRESSION, Response, infer_task
from fitbook._data.terms import Terms
from fitbook.errors import MAX_CLASSES, listing

_KEY = "fitbook"
#: How much higher the values' log-likelihood must be on one scale than on the other.
_DECISIVE = 10


def describe_scales(left: Terms, response: Response, data: pd.DataFrame) -> dict[str, list[float]]:
    """For a response that is computed, its mean and spread, and then those of its columns."""
    if left.sole_column is not None or response.labels:
        return {}
    sources = filter(is_numeric, (data[left.names[at]] for at in left.used))
    series = [one.astype(float) for one in (response.series(response.values), *sources)]
    return {str(one.name): [float(one.mean()), float(one.std())] for one in series}


def mark(predicted: pd.Series, task: str, positive: Any, scales: dict) -> pd.Series:
    # Plain values only, since pandas writes attrs to some files as JSON.
    label = None if positive is None else str(positive)
    predicted.attrs[_KEY] = {"task": task, "positive": label, "scales": dict(scales)}
    return predicted


def _recall(pred: pd.Series, what: str) -> Any:
    return pred.attrs.get(_KEY, {}).get(what)


def positive_of(pred: pd.Series, classes: list[Any]) -> Any:
    named = [label for label in classes if str(label) == _recall(pred, "positive")]
    return named[0] if named and len(classes) == 2 else None


def task_of(obs: pd.Series, pred: pd.Series, *, has_probabilities: bool) -> str:
    remembered = _recall(pred, "task")
    if not is_numeric(pred):
        return infer_task(obs) if pd.api.types.is_object_dtype(pred) else CLASSIFICATION
    if remembered == REGRESSION and pred.dtype.kind == "f":
        return REGRESSION
    if infer_task(obs) == CLASSIFICATION:
        return CLASSIFICATION
    if (obs % 1).any() or (pred % 1).any():
        return REGRESSION
    if remembered or has_probabilities:
        return remembered or CLASSIFICATION
    may_be_labels = obs.dtype.kind != "f" or obs.duplicated().any()
    if may_be_labels and obs.nunique() <= MAX_CLASSES and pred.isin(obs).mean() > 0.5:
        raise ValueError(
            f"obs and pred are whole numbers ({listing(np.unique(obs).tolist())}), which could be "
            'classes or amounts. Pass task="classification" or task="regression", or use '
            "fit.score(data)."
        )
    return REGRESSION


def check_same_scale(obs: pd.Series, pred: pd.Series) -> None:
    """Refuse to set a raw column against predictions of, say, its logarithm."""
    if not (scales := _recall(pred, "scales")):
        return
    (response, fitted), *sources = scales.items()
    for name, raw in sources:
        if raw[1] > 0 and (obs.name is None or str(obs.name) == name):
            obs_lead, pred_lead = (
                (norm.logpdf(values, *raw) - norm.logpdf(values, *fitted)).sum()
                for values in (obs.to_numpy(float), pred.to_numpy(float))
            )
            if obs_lead > _DECISIVE and pred_lead < 0:
                raise ValueError(
                    f"pred is on the scale of {response!r}, but obs is on that of {name!r}. Use "
                    "fit.score(data), or put both on one scale."
                )
