"""The report on one model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from formulafit.core.columns import Column, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.files import PathLike, check_writable
from formulafit.core.groups import find_groups
from formulafit.core.messages import option, show
from formulafit.core.model import Model
from formulafit.core.modelfile import load
from formulafit.core.notes import counted, name_rows
from formulafit.core.reading import ReadOptions
from formulafit.core.settings import keywords, make_settings, take
from formulafit.core.table import as_table, input_values, row_numbers
from formulafit.fitting.front import predictions
from formulafit.reports.findings import Entry, Findings
from formulafit.study import record as records
from formulafit.study.options import Documents
from formulafit.study.outputs import main_paths, wants_word, write_reports
from formulafit.study.plan import outliers_of

# A table saved again with three significant digits still holds the rows that the model was fitted on.
_ROUNDING = 0.005


@keywords(Documents, ReadOptions)
def report(
    model: Model | PathLike,
    table: Any = None,
    out: PathLike = "report",
    *,
    target: str | None = None,
    **given: Any,
) -> list[Path]:
    """Write the report on one model into the folder `out`, and return the files.

    The rows are those of `table`, or else the model's own. Rows that the model was fitted on count as
    training rows, and all others as test rows. `target` names the measured column if its header has changed.
    """
    documents, reading = take(Documents, given), make_settings(ReadOptions, given)
    protect = [] if isinstance(model, Model) else [Path(model)]
    model = model if isinstance(model, Model) else load(model)
    table = None if table is None else as_table(table, **vars(reading))
    protect += [
        *model.sources,
        *([Path(table.attrs["source"])] if table is not None and "source" in table.attrs else []),
    ]
    folder, word = Path(out), wants_word(documents.word)
    if (folder / records.NAME).exists() or (folder / "recommended").is_dir():
        raise FormulaFitError(f"{folder} holds a study, whose report would be overwritten. Choose another folder.")
    check_writable(main_paths(folder, word), protect=protect)
    findings = findings_on(model, table, target)
    facts = {} if table is None else records.source_facts(records.source_of(table, {}, folder))
    settings = ", ".join(f"{name}={show(value)}" for name, value in model.settings.items())
    fitted = {"Family": model.family, "Settings": settings, "seed": model.seed, "work": model.work}
    facts |= {name: str(value) for name, value in fitted.items() if value not in (None, "")}
    facts |= {"SHA-256 of the formula": records.formula_hash(model), "Versions": records.listed(records.all_versions())}
    return write_reports({folder: replace(findings, record=facts)}, folder, word=word, protect=protect)


def findings_on(model: Model, table: Any, target: str | None = None) -> Findings:
    """The model on the rows of `table`, or on its own. A typed model takes its ranges from those rows."""
    notes = list(model.notes)
    if table is not None:
        data, left_out = _rows(model, table, target)
        if len(left_out):
            notes.append(
                f"Left out {counted(len(left_out), 'row')} with a blank or an unknown level: {name_rows(left_out)}."
            )
    elif (own := model.data) is not None:
        data = own
    else:
        raise FormulaFitError("This model holds no rows. Give a table of measurements too.")
    parts, split = _parts(model, data)
    measured = {column.header: column for column in data.measured().inputs}
    inputs = tuple(c if c.typical is not None else measured.get(c.header, c) for c in model.inputs)
    described = model.target if model.target.typical is not None else model.target.measured(data.y)
    data = replace(data, inputs=tuple(c for c in inputs if c.header in measured), target=described)
    model = replace(model, inputs=inputs, target=described)
    predicted = predictions(model.formula, data)
    if table is not None:
        # The workbook shows the report's rows, in the columns that the table has.
        held_out = ~parts.get("training", np.zeros(len(data), dtype=bool))
        model = replace(model, inputs=data.inputs, data=data, held_out=held_out)
    entry = Entry(model.family, model, data, predicted, parts)
    return Findings(data, parts, [entry], entry, split, notes, outliers_of(data))


def _rows(model: Model, table: Any, target: str | None) -> tuple[Dataset, Any]:
    """The rows that have a measurement and every input in use, and the numbers of the others."""
    headers = [*model.symbols, model.target.header]
    wanted = model.target if target is None else Column(target, model.target.symbol, model.target.unit)
    try:
        y = input_values(table, [wanted], others=headers)[wanted.header]
    except FormulaFitError as error:
        raise FormulaFitError(
            f"{error} The report needs the measured values: name their column with {option('target')}."
        ) from None
    values = input_values(table, model.used, others=headers)
    keep = np.isfinite(y)
    for column in model.used:
        keep &= ~column.blank(values[column.header])
    if keep.sum() < 3:
        raise FormulaFitError(
            f"A report needs 3 rows with a measurement and every input in use; there are {keep.sum()}."
        )
    for column in model.inputs:
        if column.header not in values:
            try:
                found = input_values(table, [column], others=headers)[column.header]
            except FormulaFitError:
                continue
            if not column.blank(found[keep]).any():
                values[column.header] = found
    inputs, numbers = tuple(c for c in model.inputs if c.header in values), row_numbers(table)
    data = Dataset(inputs, model.target, values, y, numbers, np.arange(len(y))).take(keep)
    return replace(data, groups=find_groups(data.measured())[0]) if inputs else data, numbers[~keep]


def _parts(model: Model, data: Dataset) -> tuple[dict[str, Mask], str]:
    """The training rows and the test rows of `data`, and a sentence on them."""
    own, everything = model.data, np.ones(len(data), dtype=bool)
    fitted = model.scores.get("train", {}).get("rows", 0)
    if not fitted:
        typed = "The formula was typed, not fitted, so every row tests it unless its authors used these rows."
        return {"all": everything}, typed
    if own is None or model.held_out is None or (~model.held_out).sum() < fitted:
        if data is own and model.held_out is not None:
            return _named(~model.held_out), f"{model.split} These are a sample of the rows."
        return {"all": everything}, (
            "The model file does not hold all the rows that it was fitted on, so they cannot be told from new ones. "
            "If this table has any of them, the scores flatter the model."
        )

    def keys(rows: Dataset) -> list[tuple[Any, ...]]:
        columns = (rows.rows, rows.y, *(rows.values[c.header] for c in model.used))
        return list(zip(*(values.tolist() for values in columns), strict=True))

    marks, found = dict(zip(keys(own), model.held_out.tolist(), strict=True)), keys(data)
    seen = own.take(~model.held_out)
    training = np.array(
        [not marks[key] if key in marks else _is_among(seen, model.used, key[1:]) for key in found], dtype=bool
    )
    if set(found) == marks.keys():
        return _named(training), model.split
    return _named(training), f"{training.sum():,} of the {len(data):,} rows match one that the model was fitted on."


def _is_among(rows: Dataset, used: Sequence[Column], row: Sequence[Any]) -> bool:
    """Whether `rows` has this measurement and these inputs, give or take rounding."""
    same = np.flatnonzero(np.abs(rows.y - row[0]) <= _ROUNDING * abs(row[0]))
    for column, value in zip(used, row[1:], strict=True):
        values = rows.values[column.header][same]
        same = same[values == value if column.is_category else np.abs(values - value) <= _ROUNDING * abs(value)]
    return bool(len(same))


def _named(training: Mask) -> dict[str, Mask]:
    return {part: rows for part, rows in (("training", training), ("test", ~training)) if rows.any()}
