"""The inputs of a design: those of all its models, each with the range that it may take."""

import math
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import combinations, permutations, product
from typing import Any

from msgspec.structs import replace

from formulafit.analysis.optimize.problem import Problem
from formulafit.analysis.ranges import Box, read_levels, read_span, with_open_levels
from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.formula.naming import named_column
from formulafit.core.model import Model
from formulafit.core.table import describe_headers, name_key, split_unit, unit_key


class ConflictError(FormulaFitError):
    """No design meets the whole problem. `conflicts` are the parts of it that cannot hold together."""

    def __init__(self, message: str, conflicts: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.conflicts = conflicts


class Inputs:
    """`headers[name]` maps a model's own headers to the design's. `origins` says who set each end of each range."""

    def __init__(self, problem: Problem, models: Mapping[str, Model]) -> None:
        self._columns: dict[str, Column] = {}
        self.headers = {name: self._merge(name, model) for name, model in models.items()}
        self._trained = dict(self._columns)
        self.extra: list[str] = []
        self.origins = {header: ["training range"] * 2 for header in self._columns}
        for name, given in problem.bounds.items():
            self._limit(name, given, "bound", problem.near_data)
        for name, given in problem.fixed.items():
            self._limit(name, given, "fixed", problem.near_data)
        for column in self._columns.values():
            if not column.is_category and not (column.low is not None and column.high is not None):
                raise FormulaFitError(f"{column.symbol} has no range. Give it both bounds, or a fixed value.")
        # Without rows, a category that no formula tests has no known levels, and needs none.
        self._columns = {header: column for header, column in self._columns.items() if column.levels != ()}
        for name, headers in self.headers.items():
            self.headers[name] = {old: new for old, new in headers.items() if new in self._columns}
        if not self._columns:
            raise FormulaFitError("The model has no inputs, so there is nothing to design.")
        self.box = Box(list(self._columns.values()))

    def find(self, name: str) -> Column | None:
        return named_column(name, list(self._columns.values()))

    def require(self, name: str) -> Column:
        if column := self.find(name):
            return column
        raise unknown("input", name, [c.symbol for c in self._columns.values() if c.header not in self.extra])

    def check_extra(self, in_formulas: set[str], priced: set[str]) -> None:
        """An input that no model has is most often a misspelling."""
        known = [column.symbol for column in self._trained.values()]
        for header in self.extra:
            if header not in in_formulas and (header not in priced or get_close_matches(header, known)):
                raise unknown("input", header, known)

    def check_twins(self, in_formulas: set[str]) -> None:
        """One material under two names would be two inputs, each free to suit its own model."""
        for first, second in combinations(self.headers.values(), 2):
            own = [
                [self._trained[h] for h in a.values() if h not in b.values()] for a, b in permutations((first, second))
            ]
            for a, b in product(*own):
                x, y = name_key(a.symbol), name_key(b.symbol)
                alike = x.startswith(y) or y.startswith(x) or get_close_matches(x, [y], cutoff=0.8)
                if alike and not {a.header, b.header} <= in_formulas:
                    raise FormulaFitError(
                        f"One model has the input {a.symbol} and another has {b.symbol}. If they are the same, add the "
                        f"constraint {a.symbol} == {b.symbol}; if not, use both in any constraint."
                    )

    def _merge(self, name: str, model: Model) -> dict[str, str]:
        earlier, headers = list(self._columns.values()), dict[str, str]()
        formulas = [model.formula, *(fold.formula for fold in model.folds if fold.formula)]
        used = {header for formula in formulas for header in formula.headers}
        for column in (with_open_levels(c, *formulas) if c.header in used else c for c in model.inputs):
            free = [c for c in earlier if c.header not in headers.values()]
            known = named_column(column.header, free) or named_column(split_unit(column.header)[0], free)
            known = known or named_column(column.symbol, free)
            headers[column.header] = (known or column).header
            self._columns[(known or column).header] = _shared(known, column, name) if known else column
        return headers

    def _limit(self, name: str, given: Any, origin: str, near_data: bool) -> None:
        column = self.find(name)
        if column is None:
            column = describe_headers([name])[0]
            self.extra.append(column.header)
            self.origins[column.header] = [origin] * 2
        if column.is_category:
            levels = read_levels(given, column)
            self._columns[column.header], self.origins[column.header] = replace(column, levels=levels), [origin] * 2
            return
        low, high = read_span(given, f"The {'value' if origin == 'fixed' else 'bounds'} of {name}")
        if origin == "fixed" and low != high:
            raise FormulaFitError(f"{name} is fixed, so it takes one number, not {given!r}. Put a range under bounds.")
        ends, origins = [column.low, column.high], self.origins[column.header]
        for side, end in enumerate((low, high)):
            own = ends[side]
            firm = near_data or origins[side] != "training range"
            if math.isfinite(end) and (own is None or not firm or (end >= own, end <= own)[side]):
                ends[side], origins[side] = end, origin
        if ends[0] is not None and ends[1] is not None and ends[0] > ends[1]:
            wanted = f"{name} = {low:g}" if low == high else f"{name} from {low:g} to {high:g}"
            limit = "bounds" if origin == "fixed" and "bound" in origins else "training range"
            other = f"the {limit} of {column.symbol}, {column.low or 0:g} to {column.high or 0:g}"
            cure = ", or set near_data = false to extrapolate" if near_data and limit != "bounds" else ""
            raise ConflictError(f"{wanted} lies outside {other}. Change it{cure}.", (wanted, other))
        self._columns[column.header] = replace(column, low=ends[0], high=ends[1])


def _shared(a: Column, b: Column, model: str) -> Column:
    """The part of an input's range that two models both know."""
    if a.is_category != b.is_category or (a.unit and b.unit and unit_key(a.unit) != unit_key(b.unit)):
        raise FormulaFitError(
            f"{b.header!r} in the model {model} differs from {a.header!r} in unit or kind. Refit one."
        )
    if () in (a.levels, b.levels):
        return replace(a, levels=a.levels or b.levels)
    if a.levels is not None:
        joined = replace(a, levels=tuple(level for level in a.levels if level in (b.levels or ())))
    else:
        lows, highs = [c.low for c in (a, b) if c.low is not None], [c.high for c in (a, b) if c.high is not None]
        joined = replace(a, low=max(lows, default=None), high=min(highs, default=None))
    if joined.levels == () or (joined.low or 0) > (joined.high or 0):
        raise ConflictError(f"The models' training ranges of {a.symbol} do not overlap. Use models of like data.")
    return joined
