"""A tree's splits in words."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from fitbook.models.cart import Cart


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


def levels_by_place(cart: "Cart", feature: int) -> dict[Any, float]:
    """A category's levels, each with the place that the tree's cuts refer to."""
    column = cart.design.features[feature].category
    levels = column.levels or () if column else ()
    X = np.zeros((len(levels), len(cart.design.features)))
    X[:, feature] = np.arange(len(levels))
    return dict(zip(levels, cart.order.in_order(X)[:, feature], strict=True))


def conditions(cart: "Cart", node: int, path: list[Condition]) -> tuple[Condition, Condition]:
    """What holds on the left and on the right of a split that ``path`` leads to."""
    feature, cut = cart.design.features[cart.feature[node]], cart.threshold[node]
    column = cart.design.columns[feature.sources[0]]
    name = feature.name if feature.code is None else str(column.name)
    if np.isinf(cut):
        return Condition(name, "is known"), Condition(name, "is missing")
    if feature.category:
        places = levels_by_place(cart, cart.feature[node])
        *_, left_over = places, *(c.levels for c in path if c.name == name and c.levels)
        sides = [
            Condition(name, levels=tuple(level for level in left_over if is_in(places[level], cut)))
            for is_in in (np.less, np.greater_equal)
        ]
    elif feature.code is None:
        # Four digits, or as many as keep the rule true of the training rows.
        below, above = cart.neighbours[node]
        texts = (f"{cut:.{n}g}" for n in range(max(4, len(f"{abs(cut):.0f}") + 1), 18))
        text = next((t for t in texts if below < float(t) <= above), f"{cut:.17g}")
        sides = [Condition(name, f"{sign} {text}") for sign in "<≥"]
    else:
        others = list(column.levels or ())
        level = others.pop(feature.code)
        negation = f"= {others[0]}" if len(others) == 1 else f"≠ {level}"
        sides = [Condition(name, negation), Condition(name, f"= {level}")]
    if cart.saw_gaps[node]:
        with_gaps = int(not cart.gaps_go_left[node])
        sides[with_gaps] = sides[with_gaps]._replace(or_missing=True)
    return sides[0], sides[1]


def path_text(path: list[Condition]) -> str:
    """The conditions joined. Of those on one category's levels, the last says it all."""
    last = {c.name: at for at, c in enumerate(path) if c.levels}
    kept = [c for at, c in enumerate(path) if not c.levels or last[c.name] == at]
    return " and ".join(f"({c.text()})" if c.or_missing else c.text() for c in kept) or "always"
