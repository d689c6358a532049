"""A tree's splits in words."""

from typing import Any, NamedTuple

import numpy as np

from fitbook._data.columns import Column
from fitbook._data.design import Feature


class Condition(NamedTuple):
    """What holds on one side of a split: a comparison, or that the level is one of some."""

    name: str
    comparison: str = ""
    levels: tuple[Any, ...] = ()
    or_missing: bool = False

    def text(self, most_levels: int | None = None) -> str:
        comparison = self.comparison
        if len(self.levels) == 1:
            comparison = f"= {self.levels[0]}"
        elif self.levels:
            shown = [repr(t) if ", " in t else t for t in map(str, self.levels[:most_levels])]
            if rest := len(self.levels) - len(shown):
                shown.append(f"{rest} more")
            comparison = f"in {{{', '.join(shown)}}}"
        return f"{self.name} {comparison}{' or missing' * self.or_missing}"


class Split(NamedTuple):
    """A tree's split, in the data's units."""

    feature: Feature
    column: Column
    cut: float
    #: The training values on either side of the cut.
    neighbours: tuple[float, float]
    #: For a category, each level's place in the order that is cut.
    places: dict[Any, float]
    #: Where training sent missing values: 0 for left, 1 for right, or ``None`` if it met none.
    missing_side: int | None

    def conditions(self, path: list[Condition]) -> tuple[Condition, Condition]:
        """What holds on the left and on the right, among the rows that meet ``path``."""
        feature, cut, places = self.feature, self.cut, self.places
        name = feature.name if feature.code is None else str(self.column.name)
        if np.isinf(cut):
            return Condition(name, "is known"), Condition(name, "is missing")
        if feature.category:
            *_, possible = places, *(c.levels for c in path if c.name == name and c.levels)
            sides = [
                Condition(name, levels=tuple(one for one in possible if is_in(places[one], cut)))
                for is_in in (np.less, np.greater_equal)
            ]
        elif feature.code is None:
            # Four digits, or as many as keep the rule true of the training rows.
            below, above = self.neighbours
            texts = (f"{cut:.{n}g}" for n in range(max(4, len(f"{abs(cut):.0f}") + 1), 18))
            text = next((t for t in texts if below < float(t) <= above), f"{cut:.17g}")
            sides = [Condition(name, f"{sign} {text}") for sign in "<≥"]
        else:
            others = list(self.column.levels or ())
            level = others.pop(feature.code)
            negation = f"= {others[0]}" if len(others) == 1 else f"≠ {level}"
            sides = [Condition(name, negation), Condition(name, f"= {level}")]
        if self.missing_side is not None:
            sides[self.missing_side] = sides[self.missing_side]._replace(or_missing=True)
        return sides[0], sides[1]


def path_text(path: list[Condition]) -> str:
    """Join the conditions. Of several on one category, the last implies the others."""
    last = {c.name: at for at, c in enumerate(path) if c.levels}
    kept = [c for at, c in enumerate(path) if not c.levels or last[c.name] == at]
    return " and ".join(f"({c.text()})" if c.or_missing else c.text() for c in kept) or "always"
