"""Error messages that name the cause, and the limits past which input is refused."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from inspect import currentframe
from itertools import takewhile
from numbers import Integral
from traceback import walk_stack
from typing import Any

MAX_CELLS = 200_000_000
MAX_LEVELS = 1_000
MAX_CLASSES = 100
MAX_TUNE_LENGTH = 1_000
MAX_TREES = 100_000
MAX_SCORES = 1_000_000
MAX_RESAMPLED_ROWS = 50_000_000


def listing(values: Iterable[Any], most: int = 5) -> str:
    """Quote the first few values and count the rest."""
    shown = [repr(value) for value in values]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def unknown(kind: str, name: Any, valid: Iterable[Any], hint: str = "") -> ValueError:
    """The error for a name that is not among the valid ones."""
    valid = list(valid)
    by_spelling = {str(option).casefold(): option for option in valid}
    spelling = str(name).casefold()
    in_pipeline = [option for option in by_spelling if option.endswith(f"__{spelling}")]
    close = in_pipeline or get_close_matches(spelling, by_spelling, n=1)
    guess = f" Did you mean {by_spelling[close[0]]!r}?" if close else ""
    choices = listing(valid, most=40) or "none"
    return ValueError(f"Unknown {kind} {name!r}.{guess} Valid: {choices}. {hint}".strip())


def warn(message: str) -> None:
    """Warn, naming the line that called into fitbook."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
    inside = takewhile(lambda module: module.startswith("fitbook."), modules)
    warnings.warn(message, stacklevel=1 + len(list(inside)))


def check_limit(what: str, count: int, limit: int, fix: str) -> None:
    if count > limit:
        raise ValueError(f"Too many {what}: {count:,}, and the limit is {limit:,}. {fix}")


def check_whole(name: str, value: Any, lowest: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < lowest:
        raise ValueError(f"{name} must be a whole number of at least {lowest}, not {value!r}.")
