"""The report on one model."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from formulafit.core.columns import Column, Floats, Ints, Mask
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.reading import ReadOptions
from formulafit.core.saving.files import PathLike, check_writable
from formulafit.core.settings import keywords, make_settings, take
from formulafit.core.stored.modelfile import load
from formulafit.core.table import input_values, load_table
from formulafit.core.wording.messages import option
from formulafit.core.wording.notes import counted, name_rows
from formulafit.fitting.front import predictions
from formulafit.fitting.grouping import grouped
from formulafit.reports.findings import Entry, Findings
from formulafit.reports.ratios import compared_ratios as compared_ratios
from formulafit.study import record as records
from formulafit.study.codes import code_entries
from formulafit.study.notation import renamed
from formulafit.study.options import Beside, Documents
from formulafit.study.outputs import main_paths, wants_word, write_reports
from formulafit.study.plan import outliers_of

# A table saved again with three significant digits still holds the rows that the model was fitted on.
_ROUNDING = 0.005


@keywords(Beside, Documents, ReadOptions)
def report(
    model: Model | PathLike,
    table: Any = None,
    out: PathLike = "report",
    *,
    target: str | None = None,
    **given: Any,
) -> list[Path]:
    """Write the report on one model into the folder `out`, and return the files.

    The rows are those of `table`, or else the model's own. Rows of mixes that it was fitted on count as
    training rows, and all others as test rows. `target` names the measured column if its header has changed.
    """
    return reported(model, table, out, target, given)[1]


def reported(
    model: Model | PathLike, table: Any, out: PathLike, target: str | None, given: dict[str, Any]
) -> tuple[Findings, list[Path]]:
    beside, documents, reading = take(Beside, given), take(Documents, given), make_settings(ReadOptions, given)
    protect = [] if isinstance(model, Model) else [Path(model)]
    model = renamed(model if isinstance(model, Model) else load(model), beside)
    table = None if table is None else load_table(table, reading)
    protect += [*model.sources, *([table.path] if table is not None and table.path else [])]
    folder, word = Path(out), wants_word(documents.word)
    if (folder / records.NAME).exists() or (folder / "recommended").is_dir():
        raise FormulaFitError(f"{folder} holds a study, whose report would be overwritten. Choose another folder.")
    check_writable(main_paths(folder, word), protect=protect)
    findings = findings_on(model, table, target)
    findings = replace(findings, codes=code_entries(findings, table, beside))
    facts = {} if table is None else records.source_facts(records.source_of(table, {}, folder))
    facts |= {"SHA-256 of the formula": records.formula_hash(model), "Versions": records.listed(records.all_versions())}
    typed = {**beside.formulas, **beside.columns}
    findings = replace(findings, record=facts | {k: " ".join(v.split()) for k, v in typed.items()})
    findings = findings.without_rows() if documents.no_rows else findings
    return findings, write_reports({folder: findings}, folder, documents=documents, protect=protect)


def findings_on(model: Model, table: Any, target: str | None = None) -> Findings:
    """The model on the rows of `table`, or on its own. A typed model takes its ranges from those rows."""
    notes = list(model.notes)
    if table is None:
        if (data := model.data) is None:
            raise FormulaFitError("This model holds no rows. Give a table of measurements too.")
        fitted, unseen, split = own_parts(model, data)
    else:
        data, left_out = _rows(model, load_table(table), target)
        if len(left_out):
            rows = counted(len(left_out), "row")
            notes.append(f"Left out {rows} with a blank or an unknown level: {name_rows(left_out)}.")
        fitted, unseen, split = parts_of(model, data)
        data = replace(data, inputs=tuple(c for c in data.inputs if not c.blank(data.values[c.header]).any()))
    if unseen is not None and fitted is not None and np.isnan(unseen[fitted]).sum() > model.scores["test"]["undefined"]:
        # The scoring was stopped before the last folds, or some fitted rows are not the model's own.
        unseen = None
    measured = {column.header: column for column in data.measured().inputs}
    inputs = tuple(c if c.typical is not None else measured.get(c.header, c) for c in model.inputs)
    described = model.target if model.target.typical is not None else model.target.measured(data.y)
    data = replace(data, inputs=tuple(c for c in inputs if c.header in measured), target=described)
    model = replace(model, inputs=inputs, target=described, unseen=unseen)
    everything = np.ones(len(data), dtype=bool)
    if table is not None:
        # The workbook shows the report's rows, in the columns that the table has.
        model = replace(model, inputs=data.inputs, data=data, held_out=everything if fitted is None else ~fitted)
    named = {"all": everything} if fitted is None else {"train": fitted, "test": ~fitted}
    parts = {part: rows for part, rows in named.items() if rows.any()}
    entry = Entry(model.family, model, data, predictions(model.formula, data), parts, unseen)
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
            if not column.blank(found[keep]).all():
                values[column.header] = found
    inputs, numbers = tuple(c for c in model.inputs if c.header in values), table.rows
    data = Dataset(inputs, model.target, values, y, numbers, np.arange(len(y))).take(keep)
    whole = replace(data, inputs=tuple(c for c in inputs if not c.blank(data.values[c.header]).any())).measured()
    return replace(data, groups=grouped(table, whole, "auto")[0].groups) if whole.inputs else data, numbers[~keep]


class Parts(NamedTuple):
    """Which rows were fitted, if that can be told; their predictions by the folds; and a sentence on them."""

    fitted: Mask | None
    unseen: Floats | None
    split: str


_TYPED = Parts(
    None, None, "The formula was typed, not fitted, so every row tests it unless its authors used these rows."
)
_EDITED = "The formula was edited, perhaps with these rows in view, so no score on them is sure to be fair."


def _unsplit(model: Model) -> Parts | None:
    if model.origin == "edited":
        return Parts(None, None, _EDITED)
    if model.origin == "factored":
        return Parts(None, None, "The formula has a safety factor, so it is meant to fall short of the measurements.")
    return None if "train" in model.scores else _TYPED


def own_parts(model: Model, own: Dataset) -> Parts:
    fitted = np.ones(len(own), dtype=bool) if model.held_out is None else ~model.held_out
    sample = fitted.sum() < model.scores.get("train", {}).get("rows", 0)
    return _unsplit(model) or Parts(
        fitted, model.unseen, model.split + " These are a sample of the rows." * bool(sample)
    )


def parts_of(model: Model, data: Dataset) -> Parts:
    if unsplit := _unsplit(model):
        return unsplit
    caveat = "If this table has any of them, the scores are too high."
    if not model.marks:
        return Parts(None, None, f"The model file is too old to know the rows that it was fitted on. {caveat}")
    try:
        fitted = model.was_fitted(data)
    except FormulaFitError as error:
        return Parts(None, None, f"{error} {caveat}")
    unseen, split = None, ""
    if (own := model.data) is not None and model.held_out is not None:
        source, same = row_sources(own, data)
        found, held_out = source >= 0, model.held_out[source]
        # A row that was held out stays a test row, even where its mix was not kept whole.
        fitted = (fitted | (found & ~held_out)) & ~(same & held_out)
        if model.unseen is not None and fitted.any():
            unseen = np.where(found, model.unseen[source], np.nan)
        split = model.split if len(set(source)) == len(own) == same.sum() == len(data) else ""
    return Parts(fitted, unseen, split or f"{fitted.sum():,} of the {len(data):,} rows are of mixes that were fitted.")


def row_sources(own: Dataset, data: Dataset) -> tuple[Ints, Mask]:
    """For each row, the closest of the model's own that equals it but for rounding, or -1; and whether it is exact."""
    source, same = np.full(len(data), -1), np.zeros(len(data), dtype=bool)
    shared = {c.header: c.blank(data.values[c.header]) for c in data.inputs if c.header in own.values}
    for row, y in enumerate(data.y):
        near = np.flatnonzero(np.abs(own.y - y) <= _ROUNDING * abs(y))
        given = [header for header, blank in shared.items() if not blank[row]]
        for header in given:
            values, value = own.values[header][near], data.values[header][row]
            near = near[values == value if isinstance(value, str) else np.abs(values - value) <= _ROUNDING * abs(value)]
        if len(near):
            differences = sum((own.values[h][near] != data.values[h][row] for h in given), 1 * (own.y[near] != y))
            best = np.lexsort((own.rows[near] != data.rows[row], differences))[0]
            source[row], same[row] = near[best], differences[best] == 0
    return source, same
