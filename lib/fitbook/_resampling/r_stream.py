"""R's random draws and caret's strata, so that a seed picks the same rows here as there."""

from collections.abc import Iterable
from itertools import chain, count, pairwise

import numpy as np

from fitbook._data.response import Response
from fitbook._support.arrays import Array
from fitbook.errors import check_whole

_DISCARDED_WORDS = 51
_KEY_WORDS = 624


class RStream:
    """The draws that follow ``set.seed(seed)`` in R 3.6 and later.

    >>> RStream(123).sample(range(1, 11), 10)
    [3, 10, 2, 8, 6, 9, 1, 7, 5, 4]
    """

    def __init__(self, seed: int) -> None:
        check_whole("seed", seed, 0)
        words = [int(seed)]
        for _ in range(_DISCARDED_WORDS + _KEY_WORDS):
            words.append((69069 * words[-1] + 1) % 2**32)
        twister = np.random.MT19937()
        key = np.array(words[-_KEY_WORDS:], dtype=np.uint32)
        twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": _KEY_WORDS}}
        batches = ((twister.random_raw(_KEY_WORDS) >> 16).tolist() for _ in count())
        self._top_halves = chain.from_iterable(batches)

    def index(self, n: int) -> int:
        """A whole number from 0 to ``n - 1``."""
        bits = (n - 1).bit_length()
        while True:
            value = 0
            for _ in range(bits // 16 + 1):
                value = value << 16 | next(self._top_halves)
            value &= (1 << bits) - 1
            if value < n:
                return value

    def sample(self, items: Iterable[int], size: int) -> list[int]:
        """Draw ``size`` of the items without replacement."""
        left, drawn = list(items), []
        for _ in range(size):
            position = self.index(len(left))
            drawn.append(left[position])
            left[position] = left[-1]
            left.pop()
        return drawn


def stratify(response: Response, n_quantiles: int) -> dict[str, Array]:
    """The rows of each class, or of each interval between quantiles, under R's label for it."""
    codes, labels = response.values, [str(label) for label in response.labels]
    if response.classes is None:
        edges = np.unique(_quantiles(response.values, n_quantiles))
        codes, labels = np.searchsorted(edges[1:-1], response.values), _interval_labels(edges)
    return {label: np.flatnonzero(codes == code) for code, label in enumerate(labels)}


def _quantiles(values: Array, count: int) -> Array:
    """Evenly spaced quantiles, rounded as in R: a last digit decides a row's side of an edge."""
    ordered = np.sort(values)
    position = 1 + (len(values) - 1) * np.linspace(0, 1, count)
    below, above = (ordered[side(position).astype(int) - 1] for side in (np.floor, np.ceil))
    weight = position % 1
    return np.where(below == above, below, (1 - weight) * below + weight * above)


def _interval_labels(edges: Array) -> list[str]:
    for digits in range(3, 18):
        printed = [f"{edge + 0.0:.{digits}g}" for edge in edges]
        if len(set(printed)) == len(edges):
            break
    return [f"{'(' if i else '['}{a},{b}]" for i, (a, b) in enumerate(pairwise(printed))]
