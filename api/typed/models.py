"""Models from formulas that users type."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace
from xlsxwriter.utility import xl_col_to_name

from formulafit.analysis.intervals import from_errors
from formulafit.analysis.ranges import read_span, with_ranges
from formulafit.core.columns import Column
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Const, Formula, IsIn, Node, Var, parse
from formulafit.core.formula.constants import Constants
from formulafit.core.formula.naming import with_levels
from formulafit.core.formula.tokens import NAME
from formulafit.core.model import Model
from formulafit.core.reading import ReadOptions
from formulafit.core.scoring.validation import Validation
from formulafit.core.settings import keywords, take
from formulafit.core.table import describe_headers, load_table, name_key
from formulafit.core.wording.notes import name_rows
from formulafit.fitting.front import Front, predictions, rounded
from formulafit.fitting.options import Digits, FormulaOptions, RowOptions
from formulafit.fitting.preparation import Prepared, prepare
from formulafit.fitting.scoring import scored, with_fold_intervals
from formulafit.typed.binding import bind
from formulafit.typed.constants import best_constants, check_positive


def from_text(
    text: str,
    constants: Mapping[str, Any] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    ranges: Mapping[str, Any] | None = None,
) -> Model:
    """A model from a formula in ordinary notation, or from an Excel formula, which starts with `=`.

    `constants` gives named constants their values: `100`, or with bounds for a later fit `(8, 1, 20)` or
    `"8 in 1..20"`. Every other name is a column, unless `columns` says what it stands for:
    `{"A2": "cement", "wc": "water/cement"}`. `ranges`, such as `{"cement": (300, 600)}`, say where it applies.
    """
    formula, label, _ = _read(text, constants, columns, None)
    categories = {node.header for node in formula.nodes() if isinstance(node, IsIn)}
    if both := categories & {node.header for node in formula.nodes() if isinstance(node, Var)}:
        raise FormulaFitError(f"{both.pop()!r} is used both as a number and as a category. Use it as one of them.")
    label = label or "prediction"
    *inputs, target = describe_headers([*formula.headers, f"{label} predicted" if label in formula.headers else label])
    inputs = [replace(c, levels=_tested_levels(formula, c)) if c.header in categories else c for c in inputs]
    formula = with_levels(formula, inputs)
    inputs = [replace(column, levels=(), named=column.levels) if column.levels else column for column in inputs]
    return Model(formula, with_ranges(inputs, ranges), target)


def in_columns(text: str, columns: Mapping[str, str], data: Dataset, others: Sequence[Column]) -> Model:
    """A formula without constants to fit, in the inputs of `data` and in `others`, which are known only by name."""
    formula, _, _ = _read(text, None, columns, [*data.inputs, *others])
    further = [
        replace(c, levels=(), named=_tested_levels(formula, c)) if (c.header, True) in formula.uses else c
        for c in others
        if c.header in formula.headers
    ]
    formula = with_levels(formula, inputs := (*data.inputs, *further))
    return Model(formula, inputs, data.target, notes=tuple(_absent_levels(formula, data.inputs)))


def _tested_levels(formula: Formula, column: Column) -> tuple[str, ...]:
    """The levels of `column` that the formula names, each in one spelling."""
    tests = [node for node in formula.nodes() if isinstance(node, IsIn) and node.header == column.header]
    return tuple({name_key(level): level for test in tests for level in test.levels}.values())


@keywords(FormulaOptions, ReadOptions)
def fit_formula(
    table: Any, target: str, formula: str | Model, constants: Mapping[str, Any] | None = None, **given: Any
) -> Model:
    """Fit a typed formula's named constants to a table, and score it. `model.errors` has their standard errors.

    `constants` and `columns` are as for `from_text`, and the other options as for `fit`. With no constants, or
    with `keep_constants`, nothing is fitted and every row scores the formula as it stands.
    """
    reading, options = take(ReadOptions, given), FormulaOptions.of(constants=constants, **given)
    table = load_table(table, reading)
    headers, target = table.headers, table.find(target)
    lettered = {column.letter: header for header, column in table.columns.items() if column.letter}
    by_letter = lettered or {xl_col_to_name(position): header for position, header in enumerate(headers)}
    described = describe_headers(headers, symbols=options.symbols)
    bound, _, notes = _read(formula, options.constants, options.columns, described, by_letter)
    if target in bound.headers or not bound.headers:
        raise FormulaFitError(f"The formula must use at least one column, and not the target {target!r} itself.")
    fitting = len(Constants(bound)) > 0 and not options.keep_constants
    inputs = tuple(header for header in headers if header in bound.headers)
    rows = options.part(RowOptions, inputs=inputs, test_fraction=options.test_fraction if fitting else 0)
    prepared = prepare(table, target, rows)
    model = _fitted(prepared, bound, fitting, options.digits, options.loss, notes, options.seed)
    if fitting or options.split_by:
        return model
    return dataclasses.replace(
        model,
        scores={"test": model.scores["train"]},
        held_out=np.ones_like(model.held_out),
        marks=(),
        validation=Validation("unfitted", "Nothing was fitted to these rows, so each of them tests the formula."),
    )


def fit_typed(
    prepared: Prepared,
    formula: str | Model,
    constants: Mapping[str, Any] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    digits: Digits = "auto",
    loss: str = "squared",
) -> Model:
    """`fit_formula` on rows that are already split, for a study, which runs the folds itself."""
    bound, _, notes = _read(formula, constants, columns, list(prepared.data.inputs))
    return _fitted(prepared, bound, len(Constants(bound)) > 0, digits, loss, notes, 0, own_folds=False)


def _fitted(
    prepared: Prepared,
    formula: Formula,
    fitting: bool,
    digits: Digits,
    loss: str,
    notes: list[str],
    seed: int,
    own_folds: bool = True,
) -> Model:
    data, train = prepared.data, prepared.train
    formula = with_levels(formula, data.inputs)
    errors: dict[str, float] = {}
    if relative := fitting and loss == "relative":
        check_positive(data)
    if fitting:
        formula, errors, remarks = best_constants(formula, train, relative)
        formula, notes = rounded(formula, train, digits)[0], [*notes, *remarks]
    predicted = predictions(formula, data)
    if np.isnan(predicted).all():
        raise FormulaFitError("The formula is undefined on every row. Check its columns and their units.")
    if len(undefined := data.rows[np.isnan(predicted)]):
        notes = [*notes, f"The formula is undefined in {name_rows(undefined)}."]

    def refit(part: Prepared) -> Front:
        again = best_constants(formula, part.train, relative, restarts=0).formula
        return Front.of(rounded(again, part.train, digits)[0])

    notes = [*notes, *_absent_levels(formula, data.inputs)]
    model = scored(
        Front.of(formula), prepared, refit, notes=tuple(notes), errors=errors, seed=seed, error_power=float(relative)
    )
    if fitting:
        return with_fold_intervals(model, prepared, refit) if own_folds else model
    calibration = from_errors(data.y, predicted, data.groups)
    return dataclasses.replace(model, calibration=calibration and calibration.within(model.target, model.constraints))


def _absent_levels(formula: Formula, columns: tuple[Column, ...]) -> list[str]:
    known = {column.header: column.levels or () for column in columns}
    tests = [node for node in formula.nodes() if isinstance(node, IsIn) and node.header in known]
    absent = [(test.header, level) for test in tests for level in test.levels if level not in known[test.header]]
    return [f"No row has {level!r} for {header!r}; check its spelling." for header, level in dict.fromkeys(absent)]


def _read(
    source: str | Model,
    constants: Mapping[str, Any] | None,
    given: Mapping[str, str] | None,
    columns: list[Column] | None,
    letters: Mapping[str, str] | None = None,
) -> tuple[Formula, str | None, list[str]]:
    """The formula in the table's headers, the name that it gives its result, and notes."""
    named = {constant.name or "": constant for constant in map(_constant, (constants or {}).items())}
    if isinstance(source, Model):

        def change(node: Node) -> Node:
            name = node.name if isinstance(node, Const) else node.header if isinstance(node, Var) else None
            return named.get(name or "", node)

        formula, label, text = source.formula.rewritten(change), None, ""
    elif isinstance(source, str):
        (formula, label), text = parse(source, named), source
    else:
        raise FormulaFitError(f"The formula must be text such as 'A / B^wc', not {source!r}.")
    formula, notes = bind(formula, text, given or {}, columns, letters, named)
    if unused := [name for name in named if name not in Constants(formula).names]:
        raise FormulaFitError(f"The constant {unused[0]} is not in the formula. Check its spelling, or leave it out.")
    return formula, label, notes


def _constant(entry: tuple[str, Any]) -> Const:
    name, given = str(entry[0]).replace("$", "").strip(), entry[1]
    if not re.fullmatch(NAME, name):
        raise FormulaFitError(f"{name!r} cannot name a constant. Use letters, digits and underscores.")
    try:
        if isinstance(given, str):
            start, *rest = re.split(r"\s+in\s+|:", given)
            limits = rest[0] if len(rest) == 1 else rest
        else:
            start, *limits = given if np.iterable(given) else [given]
        value = float(start)
    except (TypeError, ValueError):
        value, limits = math.nan, []
    if not math.isfinite(value):
        raise FormulaFitError(f"The constant {name} needs a starting value, such as 8 or 8 in 1..20; not {given!r}.")
    low, high = read_span(limits or "..", f"The bounds of {name}")
    if not low <= value <= high or low == high:
        raise FormulaFitError(f"The bounds of {name} must differ, with its starting value {value:g} between them.")
    bounds = (low if low > -math.inf else None, high if high < math.inf else None)
    return Const(value, "fitted", name, None if bounds == (None, None) else bounds)
