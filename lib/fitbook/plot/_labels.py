"""Users' text in labels and legends: kept literal, shortened, and set in a font that has it."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import takewhile
from math import ceil
from typing import Any

import matplotlib.pyplot as plt
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.text import Text

_ENTRIES_INSIDE = 6
_LEGEND_ROWS = 17


def literal(text: Any) -> str:
    """Keep Matplotlib from reading dollar signs as mathematics, or hiding a label."""
    escaped = str(text).replace("$", r"\$")
    # A legend leaves out a label that starts with an underscore.
    return f"\u200b{escaped}" if escaped.startswith("_") else escaped


def short(name: Any, most: int = 32) -> str:
    """A name on one line, with its middle left out if it would crowd the plot."""
    text = " ".join(str(name).splitlines())
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def shorten(names: Iterable[Any], most: int = 32) -> dict[Any, str]:
    """As `short`, but names that would then look alike show the part in which they differ."""
    texts = {name: short(name, most) for name in names}
    counts = Counter(texts.values())
    for text in (text for text, count in counts.items() if count > 1 and "…" in text):
        alike = [name for name in texts if texts[name] == text]
        same = takewhile(lambda chars: len(set(chars)) == 1, zip(*map(str, alike), strict=False))
        shared = "".join(chars[0] for chars in same)
        start = max(shared.rfind(" ") + 1, len(shared) - most // 3)
        texts |= {name: short(f"…{str(name)[start:]}", most) for name in alike}
    return texts


def name_ticks(axis: Axis, positions: Any, names: Iterable[Any]) -> None:
    """Label an axis with users' names, turned and made smaller as their number demands."""
    texts = [literal(text) for text in shorten(names, 20).values()]
    look: dict[str, Any] = {"rotation": 0, **({"size": 7.5} if len(texts) > 15 else {})}
    if isinstance(axis, XAxis) and len(texts) * max(map(len, texts)) > 36:
        if len(texts) <= 12:
            look |= {"rotation": 35, "ha": "right"}
        elif max(map(len, texts)) > 2:
            look |= {"rotation": 90}
    axis.set_ticks(positions, texts, **look)


def legend_room(entries: int) -> float:
    """The inches that `legend` needs beside the Axes."""
    return 2.7 * ceil(entries / _LEGEND_ROWS) if entries > _ENTRIES_INSIDE else 0


def legend(ax: Axes, inside: str | None = None, title: str | None = None) -> None:
    """A few entries go inside if there is a place for them, and many in columns outside."""
    entries = len(ax.get_legend_handles_labels()[1])
    look: dict[str, Any] = {"loc": inside, "title": title}
    if inside is None or entries > _ENTRIES_INSIDE:
        look |= {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    if entries > _ENTRIES_INSIDE:
        look |= {"ncols": ceil(entries / _LEGEND_ROWS), "fontsize": 8, "columnspacing": 1}
    ax.legend(**look)


def say_rows(ax: Axes, rows: str | None, *, weighted: bool | None) -> None:
    """Say which rows are drawn. ``weighted`` is ``None`` if they have no weights."""
    words = [rows] if rows else []
    if weighted is not None:
        words.append("weighted" if weighted else "unweighted")
    if words:
        ax.set_title(", ".join(words).capitalize(), loc="right", size=9.5, weight="normal")


@cache
def _characters(family: str) -> frozenset[int]:
    """The characters in the font file that Matplotlib will use for this family."""
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return frozenset(font_manager.get_font(path).get_charmap())


@cache
def _fonts_with(missing: frozenset[int]) -> tuple[str, ...]:
    """The installed font that has the most of these characters, and more for any still left."""
    installed = font_manager.fontManager.ttflist
    usable = {f.name for f in installed if f.weight == 400 and f.stretch == "normal"}
    usable = {name for name in usable if "Last Resort" not in name}
    # Of equals, a sans-serif one.
    in_order = sorted(usable, key=lambda name: (not re.search("Gothic|Sans", name), name))
    best = max(in_order, key=lambda name: len(missing & _characters(name)))
    rest = missing - _characters(best)
    if rest == missing:
        return ()
    return (best, *(_fonts_with(rest) if rest else ()))


def families(text: str) -> list[str]:
    """The usual fonts, then installed ones for the characters that they lack, such as Korean."""
    usual = list(plt.rcParams["font.family"])
    if text.isascii():
        return usual
    present = _characters(usual[0])
    missing = frozenset(map(ord, "".join(text.split()))) - present
    return [*usual, *(_fonts_with(missing) if missing else ())]


def finish(ax: Axes) -> Axes:
    texts = ax.findobj(Text)
    # One choice for all, so that neighbouring labels look alike.
    usual, fonts = families(""), families("".join(text.get_text() for text in texts))
    for text in texts if fonts != usual else []:
        if families(text.get_text()) != usual:
            text.set(fontfamily=fonts, fontweight="normal")
    return ax
