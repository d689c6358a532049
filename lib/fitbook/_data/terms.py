"""The parts of a parsed formula, each with the columns that it uses."""

import ast
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitbook._data.names import position_of, spell

_BASES = {"bs", "cc", "cr", "cs", "poly"}


def _distinct(groups: Iterable[Iterable[int]]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(at for group in groups for at in group))


@dataclass(frozen=True)
class Factor:
    """A column or an expression. ``sources`` are the positions of the columns in it."""

    code: str
    sources: tuple[int, ...]
    #: Whether it is ``column`` or ``C(column)``, with no options.
    is_column: bool
    #: Whether it is ``C(column, ...)``.
    declares_category: bool
    #: About how many features it asks for, as ``bs(x, df=5)`` does.
    width: int

    @classmethod
    def read(cls, code: str) -> "Factor":
        root = ast.parse(code.strip(), mode="eval").body
        nodes = list(ast.walk(root))
        found = (position_of(node.id) for node in nodes if isinstance(node, ast.Name))
        sources = _distinct([[at for at in found if at is not None]])
        is_column, declares = isinstance(root, ast.Name), False
        if isinstance(root, ast.Call) and _callee(root) == "C" and root.args:
            declares = isinstance(root.args[0], ast.Name)
            is_column = declares and len(root.args) == 1 and not root.keywords
        widths = (_width(n) for n in nodes if isinstance(n, ast.Call) and _callee(n) in _BASES)
        return cls(code, sources, is_column and bool(sources), declares, max(widths, default=1))


def _callee(call: ast.Call) -> str | None:
    return getattr(call.func, "id", None)


def _width(call: ast.Call) -> int:
    """The degrees of freedom, degree or number of knots, read before any basis is built."""
    sizes = [option.value for option in call.keywords if option.arg in ("df", "degree", "knots")]
    width = 1
    for argument in [*call.args[1:4], *sizes]:
        # An argument that is no plain number is left for formulaic to judge.
        with suppress(NameError, TypeError, ValueError):
            value = eval(ast.unparse(argument), {"np": np})
            width = max(width, len(value) if np.ndim(value) else int(value))
    return width


@dataclass(frozen=True)
class Term:
    """A product of factors, and formulaic's object for it."""

    parsed: Any
    factors: tuple[Factor, ...]

    @classmethod
    def read(cls, parsed: Any) -> "Term":
        return cls(parsed, tuple(Factor.read(factor.expr) for factor in parsed.factors))

    @property
    def sources(self) -> tuple[int, ...]:
        return _distinct(factor.sources for factor in self.factors)

    @property
    def is_column(self) -> bool:
        return len(self.factors) == 1 and self.factors[0].is_column


@dataclass(frozen=True, repr=False)
class Terms:
    """One side of a formula. Placeholder ``i`` in a term stands for column ``names[i]``."""

    names: tuple[Hashable, ...]
    terms: tuple[Term, ...]
    intercept: bool
    #: The side as it was written, with placeholders.
    code: str

    def __repr__(self) -> str:
        return self.spell(self.code).strip()

    def spell(self, code: object) -> str:
        return spell(code, self.names)

    @property
    def factors(self) -> list[Factor]:
        return [factor for term in self.terms for factor in term.factors]

    @property
    def has_functions(self) -> bool:
        return not all(factor.is_column for factor in self.factors)

    @property
    def used(self) -> tuple[int, ...]:
        return _distinct(term.sources for term in self.terms)

    @property
    def sole_column(self) -> int | None:
        """The column's position, if this side is one column as it stands."""
        return position_of(self.code)
