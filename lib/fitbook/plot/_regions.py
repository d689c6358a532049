"""A single tree as regions of its predictors' space."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from fitbook._fit.fit import Fit
from fitbook._support.arrays import Array
from fitbook.errors import listing
from fitbook.models.cart import Cart
from fitbook.plot._labels import finish, legend, legend_room, literal, name_ticks, short, shorten
from fitbook.plot._style import COLOURS, axes, class_look
from fitbook.plot._trees import node_colour, prediction_text, single_tree


def _regions(cart: Cart, node: int, bounds: Array) -> Iterator[tuple[int, Array]]:
    """Each leaf from left to right, with its lowest and highest value of every feature."""
    if not cart.is_split[node]:
        yield node, bounds
        return
    feature = cart.feature[node]
    for child, end in ((cart.left[node], 1), (cart.right[node], 0)):
        inner = bounds.copy()
        inner[feature, end] = np.clip(cart.threshold[node], *bounds[feature])
        yield from _regions(cart, child, inner)


def partition(fit: Fit, *, cp: float | None = None, ax: Axes | None = None) -> Axes:
    """Draw the regions of a tree that splits on one or two predictors, over its training rows.

    A regression on one predictor is drawn as a step function. A row with a missing value in a
    drawn predictor has no place on the plot. Pass ``cp`` to draw the tree pruned at that value.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on: ``ax``, or by default that of a new figure.

    Examples
    --------
    >>> ax = fb.plot.partition(fb.train("medv ~ rm + lstat", fb.load("Boston"), method="rpart"))
    """
    cart = single_tree(fit) if cp is None else single_tree(fit).prune(cp)
    X, observed = cart.order.in_order(fit._problem.matrix), fit._problem.response
    values = observed.values
    names = [feature.name for feature in cart.design.features]
    response = literal(short(observed.name, 20))
    used = sorted(set(cart.feature[cart.is_split]))
    if len(used) > 2:
        raise ValueError(
            f"A partition shows two predictors, but this tree splits on {len(used)}: "
            f"{listing(names[j] for j in used)}. Train on two, or draw it with fb.plot.tree."
        )
    shown = sorted([*used, *(j for j in range(len(names)) if j not in used)][:2])
    low, high = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
    margin = 0.04 * np.where(high > low, high - low, 1)
    margin[[feature.category is not None for feature in cart.design.features]] = 0.5
    bounds = np.column_stack([low - margin, high + margin])
    regions = [(leaf, box[shown]) for leaf, box in _regions(cart, 0, bounds)]

    ax = axes(ax, (7 + legend_room(len(cart.labels)) * 0.8, 4.4))
    for axis, feature in zip((ax.xaxis, ax.yaxis), shown, strict=False):
        axis.set_label_text(literal(shorten(names)[names[feature]]))
        if places := cart._places(feature):
            name_ticks(axis, list(places.values()), places)
    ax.set_xlim(*bounds[shown[0]])
    x = X[:, shown[0]]
    if len(shown) == 1 and not cart.labels:
        ax.scatter(x, values, s=14, alpha=0.6, color=COLOURS[0], linewidths=0)
        edges = [regions[0][1][0, 0], *(box[0, 1] for _, box in regions)]
        means = cart.value[[leaf for leaf, _ in regions]]
        ax.stairs(means, edges, baseline=None, color=COLOURS[1], linewidth=2.2)
        ax.set_ylabel(response)
        return finish(ax)

    if len(shown) == 1:
        # The classes take the place of a second predictor.
        y, span = values, np.array([-0.5, len(cart.labels) - 0.5])
        regions = [(leaf, np.vstack([box, span])) for leaf, box in regions]
        name_ticks(ax.yaxis, range(len(cart.labels)), cart.labels)
    else:
        y, span = X[:, shown[1]], bounds[shown[1]]
    ax.set_ylim(*span)
    ax.grid(False)
    _draw_regions(ax, cart, regions, np.column_stack([x, y]))
    if cart.labels:
        for code, name in enumerate(shorten(cart.labels, 20).values()):
            rows = values == code
            ax.scatter(x[rows], y[rows], s=13, label=literal(name), **class_look(code))
        legend(ax, title=response)
    else:
        points = ax.scatter(x, y, c=values, cmap="cividis_r", s=20, ec="0.3", lw=0.3)
        finish(ax.figure.colorbar(points, ax=ax, label=response).ax)
    return finish(ax)


def _draw_regions(ax: Axes, cart: Cart, regions: list[tuple[int, Array]], points: Array) -> None:
    whole = np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim())
    for number, (leaf, box) in enumerate(regions, start=1):
        width, height = np.diff(box).ravel()
        fill = (*node_colour(cart, leaf), 0.6)
        ax.add_patch(Rectangle(tuple(box[:, 0]), width, height, fc=fill, ec="0.15", zorder=0.9))
        if width > 0.07 * whole[0] and height > 0.11 * whole[1]:
            text = prediction_text(cart, leaf)
            # A class with a long name is told by its colour.
            fits = len(text) <= max(7, 45 * width / whole[0])
            text = f"R{number}\n{literal(text)}" if fits else f"R{number}"
            frame = {"boxstyle": "round,pad=0.25", "fc": "white", "ec": "0.6", "alpha": 0.9}
            x, y = _clearest(
                box, points, np.multiply(whole, (0.035 + 0.006 * max(0, len(text) - 7), 0.06))
            )
            ax.text(x, y, text, ha="center", va="center", size=9.5, bbox=frame)


def _clearest(box: Array, points: Array, reach: Array) -> Array:
    """The place in a region, near its middle if possible, where a label hides the fewest points."""
    room = np.maximum(np.diff(box).ravel() / 2 - reach, 0)
    steps = np.array(sorted(product(np.linspace(-1, 1, 9), repeat=2), key=lambda s: np.hypot(*s)))
    inside = points[((points >= box[:, 0]) & (points <= box[:, 1])).all(axis=1)]
    places = box.mean(axis=1) + steps * room
    return min(places, key=lambda place: (np.abs(inside - place) < 1.15 * reach).all(axis=1).sum())
