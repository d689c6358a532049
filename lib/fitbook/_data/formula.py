"""A formula, parsed by formulaic and checked for arithmetic that it would misread."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import formulaic
import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode

from fitbook._data.columns import check_frame, check_meant, is_numeric, pick
from fitbook._data.design import fit_design
from fitbook._data.names import hide_names, placeholder, position_of, spell
from fitbook._data.response import check_complete
from fitbook._data.terms import Term, Terms
from fitbook.errors import listing


@dataclass(frozen=True, repr=False)
class Formula:
    text: str
    response: Terms
    predictors: Terms

    def __repr__(self) -> str:
        return self.text

    def observed(self, data: pd.DataFrame, *, complete: bool = True) -> pd.Series:
        """Compute the left side: a column, or arithmetic such as ``log(Salary)``."""
        check_frame(data)
        left = self.response
        if left.sole_column is not None:
            series = pick(data, left.names[left.sole_column])
        else:
            design, _, matrix = fit_design(left, data)
            if design.learns or len(design.features) != 1:
                raise ValueError(
                    f"The response {str(left)!r} must be one number computed from each row alone. "
                    'To treat a column as classes, pass task="classification".'
                )
            series = pd.Series(matrix[:, 0], index=data.index, name=str(left))
        if complete:
            check_complete(series, [left.names[at] for at in left.used])
        return series


def parse(formula: str, data: pd.DataFrame, not_predictors: Iterable[Hashable] = ()) -> Formula:
    """Split a formula into its response and its predictors, expanding ``.``."""
    check_frame(data)
    if not isinstance(formula, str):
        raise TypeError(f'The formula must be text, such as "y ~ .", not {type(formula).__name__}.')
    names = tuple(data.columns)
    positions = {str(name): position for position, name in enumerate(names)}
    if len(positions) < len(names):
        repeated = {str(name) for at, name in enumerate(names) if positions[str(name)] != at}
        raise ValueError(f"Duplicate column names: {listing(sorted(repeated))}. Rename them.")

    left, right = hide_names(formula, positions)
    try:
        # As in R, the left side is arithmetic, not a list of terms.
        response = _read_side(f"{{{left}}}", left, names, {})
        if not response.used:
            raise ValueError(f"The formula {formula!r} must have a response to the left of ~.")
        excluded = {*response.used, *(positions.get(str(name), -1) for name in not_predictors)}
        dot = [placeholder(at) for at in range(len(names)) if at not in excluded]
        context = {"__formulaic_variables_available__": dot, "__formulaic_variables_used_lhs__": []}
        nodes = list(_walk(DefaultFormulaParser(include_intercept=False).get_ast(right)))
        _check_numbers(nodes, positions)
        for node in nodes:
            if isinstance(node, ASTNode):
                _check_operator(node, context, data, excluded)
        predictors = _read_side(right, right, names, context)
    except (FormulaicError, SyntaxError) as error:
        reason = spell(str(error).splitlines()[0], names)
        raise ValueError(f"The formula {formula!r} cannot be read: {reason}") from None
    if not predictors.terms:
        raise ValueError(f"The formula {formula!r} leaves no predictors.")
    if len(response.used) == 1 and response.used[0] in predictors.used:
        name = names[response.used[0]]
        raise ValueError(f"The response {name!r} is also a predictor. Remove it.")
    for at in predictors.used:
        if placeholder(at) not in right:
            check_meant(str(names[at]), positions)
    return Formula(formula, response, predictors)


def _read_side(source: str, code: str, names: tuple[Hashable, ...], context: dict) -> Terms:
    parsed: Any = formulaic.Formula(source, _context=context)
    if not isinstance(parsed, formulaic.SimpleFormula):
        raise SyntaxError("it must have one ~ and no |.")
    terms = tuple(Term.read(term) for term in parsed if str(term) != "1")
    return Terms(names, terms, len(terms) < len(parsed), code)


def _walk(root: Any) -> Iterator[Any]:
    waiting = [] if root is None else [root]
    while waiting:
        yield (node := waiting.pop())
        waiting.extend(getattr(node, "args", ()))


def _check_numbers(nodes: list[Any], positions: dict[str, int]) -> None:
    powers = [n.args[1] for n in nodes if isinstance(n, ASTNode) and n.operator.symbol == "**"]
    for node in nodes:
        is_number = not isinstance(node, ASTNode) and node.kind.value == "value"
        if is_number and str(node) in positions and not any(node is power for power in powers):
            raise ValueError(
                f"In a formula {node} is a number, but the data have a column of that name. "
                f"Write `{node}` in backticks for the column, or rename it."
            )


def _check_operator(node: ASTNode, context: dict, data: pd.DataFrame, excluded: set[int]) -> None:
    """Refuse an operator that looks like arithmetic but, among terms, would do something else."""
    symbol = node.operator.symbol
    if symbol not in ("**", "*", ":", "/", "-"):
        return
    sides = [[str(term) for term in side.to_terms(context=context)] for side in node.args]
    *_, left, right = [], *sides
    if symbol == "-":
        spared = {"1", *left, *map(placeholder, excluded)}
        is_misread = not spared.intersection(right)
    elif symbol == "**":
        is_misread = len(left) == 1
    else:
        is_number = any(term.replace(".", "").isdigit() for term in [*left, *right])
        columns = [position_of(term) for term in [*left, *right]]
        is_ratio = symbol == "/" and all(
            at is not None and is_numeric(data.iloc[:, at]) for at in columns
        )
        is_misread = is_number or is_ratio or (left == right and len(left) == 1)
    if is_misread:
        operands = [f"({' + '.join(side)})" if len(side) > 1 else "".join(side) for side in sides]
        if symbol == "-":
            operands = [*(left[-1:] or [""]), operands[-1]]
        sum_ = spell(symbol.replace(":", "*").join(operands), tuple(data.columns))
        does = "removes a term, here an absent one" if symbol == "-" else "combines terms"
        raise ValueError(
            f"Among the predictors, {symbol} is not arithmetic: it {does}. "
            f"For the arithmetic, write I({sum_})."
        )
