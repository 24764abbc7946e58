"""From a table to the rows and columns that a model learns from."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from formulafit.core.columns import Column, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.settings import as_names
from formulafit.core.table.names import shown
from formulafit.core.table.reader import load_table
from formulafit.core.table.roles.bookkeeping import Role, bookkeeping, keeps_books
from formulafit.core.table.roles.inputs import default_inputs
from formulafit.core.table.roles.leaks import correlation
from formulafit.core.table.symbols import describe_headers
from formulafit.core.table.table import DataTable, TableColumn
from formulafit.core.table.values.cells import Kind, cell_text, text_key, tidy
from formulafit.core.table.values.placeholders import ambiguities
from formulafit.core.table.values.scan import scan_column
from formulafit.core.table.vocabulary import NOT_APPLICABLE, NOTHING
from formulafit.core.wording.messages import option
from formulafit.core.wording.notes import Private, counted, name_rows

_LISTED_RUNS = 40
_CLOSE = 0.9


def _named(table: DataTable, names: Iterable[str] | None) -> list[str]:
    return list(dict.fromkeys(map(table.find, as_names(names))))


def _check_target(target: TableColumn, min_rows: int) -> None:
    name, present = shown(target.header), target.values[target.present]
    if not len(present):
        raise FormulaFitError(f"The target {name} has no numbers. Choose another column.")
    if target.is_text:
        examples = ", ".join(map(repr, list(dict.fromkeys(present))[:3]))
        raise FormulaFitError(f"The target {name} holds text ({examples}). Choose a column of numbers.")
    if len(present) < min_rows:
        raise FormulaFitError(
            f"There are too few rows: {len(present)} with a value of {name}, and a fit needs {min_rows}."
        )


def _role_notes(table: DataTable, roles: Mapping[str, Role]) -> list[str]:
    notes: list[str] = []
    for role in dict.fromkeys(roles.values()):
        names = [shown(header) for header in roles if roles[header] == role]
        text = "Not an input: {} ({})."
        notes.append(Private(text.format(", ".join(names), role), text.format(counted(len(names), "column"), role)))
    empty = [table.columns[header] for header in roles if roles[header] == Role.EMPTY]
    if any(column.present.any() and not column.is_text for column in empty):
        notes.append(
            f"If a blank in such a column means none, give {option('blank_is_zero')} with the column's name. "
            "If it means the value above, fill that value down."
        )
    return notes + [Private(note) for column in empty for note in column.notes]


def _close_inputs(table: DataTable, target: str, inputs: list[str]) -> list[str]:
    r = {h: correlation(table[h], table[target]) for h in inputs if not table.columns[h].is_text}
    close = ", ".join(f"{shown(header)} (r = {r[header]:.2f})" for header in r if abs(r[header]) >= _CLOSE)
    advice = f"If it is another result, not known before the test, leave it out with {option('drop')}."
    return [f"Kept as an input, though close to the target: {close}. {advice}"] if close and len(inputs) > 1 else []


def _gap_advice(column: TableColumn, lacking: Mask) -> str:
    """The option that keeps these rows, if the mark in them may mean none."""
    marks = [mark for mark, _ in Counter(tidy(cell_text(cell)) for cell in column.cells[lacking]).most_common()]
    # Only the usual marks are named, so the note gives nothing of the user's away.
    mark = next((mark for mark in marks if mark.casefold() in (*NOTHING, *NOT_APPLICABLE)), None)
    zero, keep = option("blank_is_zero", column.header), option("not_missing", f"{column.header}={mark}")
    if mark and column.is_text:
        return f" If {mark} there is a level that means none, give {keep}."
    if mark and np.nanmin(column.values) > 0:
        return (
            f" If a dash there means none, give {zero}."
            if mark.casefold() in NOTHING
            else f" If {mark} there means none, give {zero} {keep}."
        )
    return ""


def _complete_rows(table: DataTable, target: str, inputs: list[str], fill: bool) -> tuple[Mask, list[str]]:
    """The rows to keep. Each of the others is counted once, under the first column that it lacks."""
    keep, notes = np.ones(len(table), dtype=bool), []
    for header in [target, *inputs]:
        column = table.columns[header]
        if not (lacking := keep & ~column.present).any():
            continue
        count, where = int(lacking.sum()), name_rows(table.rows[lacking], _LISTED_RUNS)
        where += " (inspect lists them all in its JSON)" if where.endswith("more") else ""
        if fill and header != target:
            typical = "commonest level" if column.is_text else "mean"
            note = f"Filled {counted(count, 'gap')} in {shown(header)} with its training {typical}: {where}."
        else:
            note = f"Left out {counted(count, 'row')} with no value for {shown(header)}: {where}."
            keep &= ~lacking
        notes.append(note + _gap_advice(column, lacking) if header != target else note)
    if keep.sum() < 0.75 * table.columns[target].present.sum():
        notes.append(
            f"Only {keep.sum():,} of {len(table):,} rows are complete. To use more of them, leave out the columns "
            f"with many gaps with {option('drop')}, or fill the gaps with {option('fill', True)}."
        )
    return keep, notes


def _zeros(column: TableColumn) -> tuple[str, ...]:
    """The marks for none that were read as 0. A blank and a dash go together."""
    cells = column.cells[column.values == 0]
    marks = {text_key(cell_text(cell)) for cell in cells[np.isin(scan_column(cells).kinds, (Kind.BLANK, Kind.MISSING))]}
    return tuple(sorted({"", *NOTHING, *marks})) if marks else ()


def describe_columns(
    table: DataTable, used: list[str], symbols: Mapping[str, str] | None = None, units: Mapping[str, str] | None = None
) -> list[Column]:
    """Some of a table's columns as a model knows them."""

    def for_used(given: Mapping[str, str] | None) -> dict[str, str]:
        return {header: value for name, value in (given or {}).items() if (header := table.find(name)) in used}

    columns = describe_headers(used, {h: table.columns[h].unit for h in used} | for_used(units), for_used(symbols))
    return [
        replace(c, levels=(), unit="")
        if (read := table.columns[c.header]).is_text
        else replace(c, missing=read.missing, zeros=_zeros(read))
        for c in columns
    ]


def _conditions(table: DataTable, unused: list[str]) -> tuple[Column, ...]:
    """The measurements that were the same in every row, such as an age of 28 days."""
    roles = bookkeeping(dataclasses.replace(table, columns={header: table.columns[header] for header in unused}))
    constant = [
        header for header, role in roles.items() if role == Role.CONSTANT and not keeps_books(table.columns[header])
    ]
    return tuple(column.measured(table[column.header]) for column in describe_columns(table, constant))


def make_dataset(
    table: Any,
    target: str,
    *,
    inputs: Sequence[str] | None = None,
    drop: Iterable[str] = (),
    other_targets: Iterable[str] = (),
    reserved: Iterable[str] = (),
    symbols: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    fill: bool = False,
    min_rows: int = 3,
    literal: bool = False,
) -> tuple[Dataset, list[str]]:
    """The dataset for one target, and notes on every row and column that was left out.

    Columns are named as for `find_column`. `reserved` columns are no input unless `inputs` names them.
    With `fill`, rows with gaps in their inputs are kept, gaps and all. With `literal`, every number is taken
    as it stands, and none is questioned as a mark for missing data.
    """
    table = load_table(table)
    target, chosen = table.find(target), _named(table, inputs)
    _check_target(table.columns[target], min_rows)
    targets = [header for header in _named(table, other_targets) if header != target]
    if target in chosen and not targets:
        raise FormulaFitError(f"{shown(target)} is the target, so it cannot be an input too.")
    excluded = [target, *targets, *_named(table, drop), *([] if chosen else _named(table, reserved))]
    candidates = [header for header in chosen or table.columns if header not in excluded]
    chosen, roles = (candidates, {}) if chosen else default_inputs(table, target, candidates, targets)
    column_notes = _role_notes(table, roles) + ([] if as_names(inputs) else _close_inputs(table, target, chosen))
    if not chosen:
        problem = f"No column is left to predict {shown(target)} from."
        raise FormulaFitError(" ".join([problem, *column_notes, f"Name the inputs with {option('inputs')}."]))
    used = [*chosen, target]
    if not literal and (questions := ambiguities(table, used)):
        raise FormulaFitError("\n".join(questions[:5]))
    if empty := [header for header in chosen if not table.columns[header].present.any()]:
        raise FormulaFitError(f"The input {shown(empty[0])} has no values. Leave it out.")

    keep, row_notes = _complete_rows(table, target, chosen, fill)
    y = table[target][keep]
    if len(y) < min_rows:
        problem = f"There are too few rows: {len(y)} can be used, and a fit needs at least {min_rows}."
        raise FormulaFitError(" ".join([problem, *row_notes]))
    if y.min() == y.max():
        raise FormulaFitError(
            f"The target {shown(target)} is constant: it is {y[0]:g} in every row, so there is nothing to "
            "fit. Choose another column."
        )
    *columns, described = describe_columns(table, used, symbols, units)
    values = {header: table[header][keep] for header in chosen}
    cell_notes = [note for header in used for note in table.columns[header].notes]
    dataset = Dataset.of(columns, described, values, y, table.rows[keep])
    unused = [header for header in table.columns if header not in (*used, *targets, *_named(table, drop))]
    dataset = dataclasses.replace(dataset, conditions=_conditions(table.take(keep), unused))
    return dataset, [*table.layout_notes, *column_notes, *cell_notes, *row_notes]
