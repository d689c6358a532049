"""A single tree as a diagram."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from textwrap import wrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from fitbook._fit.fit import Fit
from fitbook.errors import check_limit
from fitbook.models._trees.rules import Condition
from fitbook.models.cart import Cart
from fitbook.plot._labels import families, finish, literal, short, shorten
from fitbook.plot._style import COLOURS, GREY, axes, class_look

_MAX_LEAVES = 64
_TOP_LEVELS = 4
_RULE_LINES, _RULE_WIDTH = 3, 22
# Lengths are in points, at this font size.
_FONT, _LINE, _GAP, _BRANCH = 9.5, 11.5, 7, 22


def single_tree(fit: Fit | Cart) -> Cart:
    model = fit.model if isinstance(fit, Fit) else fit
    if not isinstance(model, Cart):
        raise TypeError(f'Only a single tree (method="rpart") can be drawn, not: {model!r}.')
    return model


def _predicted_class(cart: Cart, node: int) -> int:
    return int(cart._predict_nodes(np.array([node])).values[0])


def node_colour(cart: Cart, node: int) -> tuple[float, ...]:
    """A tint, deeper for a higher mean or a purer class."""
    value = cart.value[node]
    if cart.labels:
        hue = class_look(code := _predicted_class(cart, node))["color"]
        depth = max(0, value[code] - 1 / len(value)) / (1 - 1 / len(value))
    else:
        hue, depth = COLOURS[0], (value - cart.value.min()) / (np.ptp(cart.value) or 1)
    return tuple(1 - (0.06 + 0.46 * depth) * (1 - np.array(to_rgb(hue))))


def prediction_text(cart: Cart, node: int) -> str:
    if cart.labels:
        return shorten(cart.labels, 20)[cart.labels[_predicted_class(cart, node)]]
    # Three digits, and more where the nodes differ only further along.
    size, spread = abs(cart.value[node]), np.ptp(cart.value)
    extra = max(0, int(np.log10(size / spread))) if size and spread else 0
    text = f"{cart.value[node]:#.{3 + extra}g}".rstrip(".")
    return f"{cart.value[node]:,.0f}" if "e+" in text and size < 1e15 else text


@dataclass
class _Box:
    node: int
    lines: list[str]
    rule: str
    children: list["_Box"] = field(default_factory=list)
    offset: float = 0  # from the parent's centre

    def outline(self) -> list[tuple[float, float]]:
        """Push the children as close as they go, and return each level's left and right edge."""
        half = (max(_width(self.rule) * 1.1, *(_width(line) + 7 for line in self.lines)) + _GAP) / 2
        if not self.children:
            return [(-half, half)]
        outlines = [child.outline() for child in self.children]
        apart = max(low[1] - high[0] for low, high in zip(*outlines, strict=False))
        for child, edges, side in zip(self.children, outlines, (-1, 1), strict=True):
            child.offset = side * max(apart, half) / 2
            edges[:] = [(a + child.offset, b + child.offset) for a, b in edges]
        below = [((low or high)[0], (high or low)[1]) for low, high in zip_longest(*outlines)]
        return [(-half, half), *below]

    def placed(self, x: float = 0, depth: int = 0) -> Iterator[tuple["_Box", float, int]]:
        yield self, x, depth
        for child in self.children:
            yield from child.placed(x + child.offset, depth + 1)


def _width(text: str) -> float:
    font = FontProperties(family=families(text), size=_FONT)
    measure = text_to_path.get_text_width_height_descent
    return max((measure(line, font, ismath=False)[0] for line in text.splitlines()), default=0)


def _rule_text(cart: Cart, node: int, condition: Condition) -> str:
    """A set of levels is wrapped, and cut short if it is long."""
    design = cart.design
    all_levels = shorten(
        design.columns[design.features[cart.feature[node]].sources[0]].levels or (), 20
    )
    levels = tuple(all_levels[level] for level in condition.levels)
    names = shorten({condition.name, *(str(column.name) for column in design.columns)}, 28)
    condition = condition._replace(
        name=names[condition.name], comparison=short(condition.comparison), levels=levels
    )
    if len(levels) < 2:
        return condition.text()
    width = max(_RULE_WIDTH, len(condition.name) + 3)
    for count in range(min(len(levels), 40), 0, -1):
        if len(lines := wrap(condition.text(count), width, break_long_words=False)) <= _RULE_LINES:
            break
    return "\n".join(lines)


def _boxes(
    cart: Cart, node: int, path: list[Condition], levels: float, shown_class: int | None
) -> _Box:
    lines = [prediction_text(cart, node)]
    if cart.labels:
        shares = cart.value[node]
        lines.append(f"{shares.max() if shown_class is None else shares[shown_class]:.2f}")
    share = cart.size[node] / cart.size[0]
    lines.append(f"{share:.0%}" if share >= 0.005 else "<1%")
    if not cart.is_split[node]:
        return _Box(node, lines, "")
    if not levels:
        return _Box(node, lines, "…")
    sides = cart._split(node).conditions(path)
    children = zip((cart.left[node], cart.right[node]), sides, strict=True)
    below = [_boxes(cart, at, [*path, side], levels - 1, shown_class) for at, side in children]
    return _Box(node, lines, _rule_text(cart, node, sides[0]), below)


def tree(fit: Fit | Cart, *, max_depth: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw a tree, with its rules in the data's own names and levels.

    A box shows the node's prediction, for classes the share of the positive class (or of the
    predicted one, with more than two), and the node's share of the training rows. Rows for which
    the rule under a box holds go left.

    Parameters
    ----------
    fit
        An ``"rpart"`` fit, or its tree at another size: ``fit.model.prune(cp)``.
    max_depth
        Draw only this many levels of splits. At most 64 leaves can be drawn, so of a larger tree
        the default is the top four levels.
    ax
        The text shrinks to fit an Axes that you give. By default the figure fits the tree.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on: ``ax``, or by default that of a new figure.

    Examples
    --------
    >>> ax = fb.plot.tree(fb.train("lfp ~ .", fb.load("Mroz"), method="rpart"))
    """
    cart = single_tree(fit)
    shown_class = None
    if len(cart.labels) == 2:
        shown_class = fit.classes.index(fit.positive) if isinstance(fit, Fit) else 1
    levels: float = _TOP_LEVELS if cart.n_leaves > _MAX_LEAVES else np.inf
    levels = levels if max_depth is None else max_depth
    drawn = int(min(cart.n_leaves, 2**levels))
    check_limit("leaves to draw", drawn, _MAX_LEAVES, "Pass max_depth=4 to see the top.")
    root = _boxes(cart, 0, [], levels, shown_class)
    edges = np.array(root.outline())
    key, placed = _key(cart, shown_class), list(root.placed())
    if any(box.rule == "…" for box, _, _ in placed):
        key += f". The whole tree has {cart.n_leaves:,} leaves"
    rule_height = _LINE * max(box.rule.count("\n") + 1 for box, _, _ in placed)
    box_height = len(root.lines) * _LINE + 4
    step = box_height + rule_height + _BRANCH
    width = max(np.ptp(edges), _width(key) * 0.9)
    height = (len(edges) - 1) * step + box_height + 2.6 * _LINE

    ax = axes(ax, (max(width / 72 + 0.15, 5), height / 72 + 0.15))
    room = _size_in_points(ax)
    scale = min(1.0, room[0] / width, room[1] / height)
    middle = (edges.min() + edges.max()) / 2
    # Spare width spreads the branches. Spare height would part the rules from their boxes.
    ax.set(xlim=(middle - width / 2, middle + width / 2), ylim=(room[1] / scale - 2, -2))

    def write(x: float, y: float, text: str, size: float = _FONT, **options: object) -> None:
        look: dict = {"ha": "center", "va": "top", "in_layout": False} | options
        ax.text(x, y, literal(text), size=size * scale, **look)

    branches = []
    for box, x, depth in placed:
        top = depth * step
        frame = {"boxstyle": "round,pad=0.3", "fc": node_colour(cart, box.node), "lw": 0.7}
        write(x, top + 3, "\n".join(box.lines), bbox=frame | {"ec": GREY})
        if box.rule:
            write(x, top + box_height + 3, box.rule, weight="bold")
        fork = top + box_height + rule_height + 10
        stem = top + box_height + _LINE * (box.rule.count("\n") + 1) + 4
        for child, answer in zip(box.children, ("true", "false"), strict=False):
            end = x + child.offset
            branches.append([(x, stem), (x, fork), (end, fork), (end, top + step + 3)])
            if box is root:
                side = "right" if child.offset < 0 else "left"
                write(
                    end, fork + 1, f" {answer} ", _FONT * 0.9, ha=side, color=GREY, style="italic"
                )
    ax.add_collection(LineCollection(branches, colors=GREY, linewidths=0.9, zorder=1))
    write(middle, height - 1.3 * _LINE, key, _FONT * 0.85, color=GREY)
    return finish(ax)


def _key(cart: Cart, shown_class: int | None) -> str:
    if not cart.labels:
        return "In a box: mean, share of rows"
    share = (
        "its share" if shown_class is None else f"share of “{short(cart.labels[shown_class], 20)}”"
    )
    return f"In a box: class, {share}, share of rows"


def _size_in_points(ax: Axes) -> tuple[float, float]:
    """The room that the Axes has once its frame is gone and the figure is laid out."""
    ax.set_axis_off()
    figure = ax.get_figure(root=True)
    if figure and (engine := figure.get_layout_engine()):
        engine.execute(figure)
    points = 72 / ax.figure.dpi
    return ax.bbox.width * points, ax.bbox.height * points
