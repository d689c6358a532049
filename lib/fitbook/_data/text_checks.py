"""Signs that a column of text is not what it seems: numbers, dates, IDs or mistyped labels.

A declared category is trusted, and never comes here.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fitbook._support.arrays import Array
from fitbook.errors import listing

_HANDFUL = 12
_LEVELS_INSPECTED = 100
_ORDINAL = r"\d+(?:st|nd|rd|th|ST|ND|RD|TH)"
_DECLARE = '.astype("category")'


def check_text(name: Hashable, levels: Sequence[Any], counts: Array) -> None:
    """Refuse text that would not make a sound category."""
    commonest = np.argsort(-counts, kind="stable")[:_LEVELS_INSPECTED]
    texts = pd.Series([str(levels[at]).strip() for at in commonest], dtype=object)
    if len(levels) <= min(_HANDFUL, counts.sum() / 2):
        # Even among a few values, a mark or a decimal comma shows a misread file.
        is_number, is_mark = _is_number(texts), texts.str.fullmatch(r"[?.*-]+")
        is_plain = pd.to_numeric(texts, errors="coerce").notna()
        if is_number.any() and (is_number | is_mark).all() and not is_plain.all():
            raise _numbers_error(name, levels)
    elif _is_date(texts).mean() > 0.9:
        raise dates_error(name, texts[:3].tolist())
    elif _is_number(_without_unit(texts)).mean() > 0.5:
        raise _numbers_error(name, levels)
    if len(levels) > max(_HANDFUL, counts.sum() / 2):
        raise ValueError(
            f"Column {name!r} looks like an ID: it has {len(levels):,} different values in "
            f"{counts.sum():,} rows ({listing(levels, 3)}). Drop it, or make it the index. If "
            f"they are real categories, use {_DECLARE}."
        )
    check_spelling(name, levels)


def _is_number(texts: pd.Series) -> pd.Series:
    """Whether pandas reads a number, once currency signs and separators are gone."""
    bare = texts.str.replace(r"[^\w+\-/:<>≤≥~–\[\]]", "", regex=True)
    return pd.to_numeric(bare, errors="coerce").notna()


def _without_unit(texts: pd.Series) -> pd.Series:
    """Take off the ending that most of the values share, such as " kg"."""
    amounts = texts[~texts.str.match(rf"{_ORDINAL}\b")]
    endings = amounts.str.extract(r"\d([^\d\]]+\d?)$", expand=False).value_counts()
    is_shared = len(endings) and endings.iloc[0] > len(texts) / 2
    return texts.str.removesuffix(str(endings.index[0])) if is_shared else texts


def _is_date(texts: pd.Series) -> pd.Series:
    # pandas would take the end of "09:00-12:00" for a time zone, and "1,5" or "3rd" for a date.
    is_other = texts.str.fullmatch(rf"[\d:]+:\d\d\s*-\s*[\d:]+|\w?\d+|\D+|{_ORDINAL}") | (
        _is_number(texts) & ~texts.str.fullmatch(r"\d+\. ?\d{1,2}\. ?\d+\.?")
    )
    # Dates in Korean or Chinese have a word after each number.
    spaced = texts.str.replace(r"(?<=\d)[^\W\da-zA-Z]", " ", regex=True).mask(is_other)
    dates = pd.to_datetime(spaced, format="mixed", errors="coerce", utc=True)
    return dates.notna() | pd.to_datetime(spaced, format="%b-%y", errors="coerce").notna()


def _numbers_error(name: Hashable, levels: Sequence[Any]) -> ValueError:
    texts = pd.Series(map(str, levels), dtype=object)
    strays = texts[~_is_number(_without_unit(texts))].tolist()
    among = f", among them {listing(strays)}" if strays else ""
    return ValueError(
        f"Column {name!r} holds numbers stored as text ({listing(texts, 3)}){among}. Read the "
        "file with pd.read_csv's decimal=, thousands= or na_values=, or convert it with "
        f"pd.to_numeric. If the values are labels, say so with {_DECLARE}."
    )


def dates_error(name: Hashable, examples: Sequence[Any]) -> ValueError:
    return ValueError(
        f"Column {name!r} holds dates or times ({listing(map(str, examples), 3)}). Convert it "
        "to the numbers that matter, such as pd.to_datetime(column).dt.year or the days since "
        f"a start, or leave it out. If the values are labels, say so with {_DECLARE}."
    )


def _fold(label: Any) -> str:
    return "".join(str(label).split()).casefold()


def other_spellings(labels: Iterable[Any]) -> list[list[Any]]:
    """The sets of labels that differ only in spaces, or in a case that means nothing."""
    by_fold = defaultdict(list)
    for label in labels:
        by_fold[_fold(label)].append(label)
    clashes = []
    for folded, variants in by_fold.items():
        # Genotypes, such as AA, Aa and aa, are pairs of one letter and are told apart by case.
        case_matters = re.fullmatch(r"(?:([a-z])/?\1)+", folded)
        unspaced = {"".join(str(label).split()) for label in variants}
        if len(variants) > (len(unspaced) if case_matters else 1):
            clashes.append(variants)
    return clashes


def check_spelling(name: Hashable, levels: Sequence[Any]) -> None:
    """Refuse blank labels, and labels that differ only in case or spaces."""
    if blank := [level for level in levels if not _fold(level)]:
        raise ValueError(
            f"Column {name!r} has blank labels ({listing(blank)}). Replace them with a "
            "missing value or with a label of their own."
        )
    for variants in other_spellings(levels):
        raise ValueError(
            f"Column {name!r} has labels that differ only in case or spaces "
            f"({listing(variants)}). If they mean different things, say so with {_DECLARE}. "
            "If not, merge them with .str.strip().str.lower()."
        )
