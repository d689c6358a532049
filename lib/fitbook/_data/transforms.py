"""The terms that formulaic computes: dummies, interactions and transforms."""

from functools import partial
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.parser.types import Factor
from formulaic.transforms import basis_spline, stateful_transform

from fitbook._data.columns import Column
from fitbook._data.names import placeholder
from fitbook._data.terms import Term, Terms
from fitbook._support.arrays import Array


@stateful_transform
def _spline(x: Any, *args: Any, _state: Any = None, **options: Any) -> Any:
    # Held-out rows may lie beyond the training range. Extend the curve there, as R does.
    return basis_spline(x, *args, _state=_state, **{"extrapolation": "extend", **options})


# formulaic's own exp10 gives x to the tenth.
_FUNCTIONS = {"bs": _spline, "sqrt": np.sqrt, "abs": np.abs, "exp10": partial(np.power, 10.0)}
_OPTIONS: dict[str, Any] = {"output": "numpy", "na_action": "ignore"}


class Transforms:
    """Some of a formula's terms, fitted to a table that has a column for each of ``terms.used``."""

    def __init__(
        self, terms: Terms, chosen: list[Term], columns: tuple[Column, ...], table: Array
    ) -> None:
        if constant := [term.parsed for term in chosen if not term.sources]:
            raise ValueError(f"The term '{constant[0]}' uses no column. Put names in `backticks`.")
        self._terms, needed = terms, {at for term in chosen for at in term.sources}
        self._inputs = {
            at: (slot, columns[slot]) for slot, at in enumerate(terms.used) if at in needed
        }
        parsed = ["1"] * terms.intercept + [term.parsed for term in chosen]
        spec = formulaic.ModelSpec(
            formulaic.Formula(parsed, _ordering="none"),
            transform_state=self._learn_from_known(chosen, table),
            **_OPTIONS,
        )
        self._spec = self._materialize(spec, table).model_spec
        self._check_no_computed_categories()

    @property
    def learns(self) -> bool:
        return any(self._spec.transform_state.values())

    @property
    def names(self) -> dict[Any, list[str]]:
        """By formulaic's term, the names of its features."""
        return {row.term: row.columns for row in self._spec.structure}

    def apply(self, table: Array) -> Array:
        """A row for each feature. Its values mean nothing where the table has a missing one."""
        features = np.asarray(self._materialize(self._spec, table), dtype=np.float64).T
        return features[self._terms.intercept :]

    def _learn_from_known(self, chosen: list[Term], table: Array) -> dict[str, Any]:
        """scale() and the splines cannot learn from missing values, so leave those rows out."""
        learnt: dict[str, Any] = {}
        for term in chosen:
            inputs = [self._inputs[at] for at in term.sources]
            numeric = [slot for slot, column in inputs if column.levels is None]
            if (missing := np.isnan(table[:, numeric]).any(axis=1)).any():
                alone = formulaic.ModelSpec(formulaic.Formula([term.parsed]), **_OPTIONS)
                learnt = (
                    self._materialize(alone, table[~missing]).model_spec.transform_state | learnt
                )
        return learnt

    def _check_no_computed_categories(self) -> None:
        """New levels of a computed category would pass unnoticed."""
        columns = {f.code for f in self._terms.factors if f.is_column or f.declares_category}
        for code, (kind, _) in self._spec.encoder_state.items():
            if kind is Factor.Kind.CATEGORICAL and code not in columns:
                raise ValueError(
                    f"The term {self._terms.spell(code)!r} computes categories. Add them to "
                    "the data as a column first."
                )

    def _materialize(self, spec: Any, table: Array) -> Any:
        inputs = {}
        for at, (slot, column) in self._inputs.items():
            # formulaic has no dummies for a missing value, so any level stands in.
            values = np.nan_to_num(table[:, slot]) if column.levels else table[:, slot]
            inputs[placeholder(at)] = column.restore(values)
        try:
            with np.errstate(all="ignore"):
                return spec.get_model_matrix(pd.DataFrame(inputs), context=_FUNCTIONS)
        except FormulaicError as error:
            raise ValueError(f"The formula failed: {self._terms.spell(error)}") from None
