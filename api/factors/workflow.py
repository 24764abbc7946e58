"""`safety` and `save_safety`."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs

from formulafit.analysis.safety import LEVELS, Level, Tests, input_scatter
from formulafit.core.columns import Column
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Progress
from formulafit.core.formula import Const, Formula, Ref, Step
from formulafit.core.formula.naming import named_column
from formulafit.core.model import Model
from formulafit.core.reading import ReadOptions
from formulafit.core.saving.files import PathLike, write_folder
from formulafit.core.scoring.validation import Validation
from formulafit.core.settings import keywords, make_settings, take
from formulafit.core.table import describe_headers, find_column, load_table
from formulafit.core.wording.messages import option
from formulafit.core.wording.notes import name_rows, storable
from formulafit.factors.options import SafetyOptions
from formulafit.factors.unseen import unseen_rows
from formulafit.reports.safety import Safety, safety_document
from formulafit.reports.safety_sheets import safety_sheets
from formulafit.storing.folder import Outputs
from formulafit.study.options import Documents
from formulafit.study.outputs import wants_word

# Annex D tabulates no factor that is of use for fewer.
FEWEST_TESTS = 5
# The standard deviation of the errors' logarithms.
_MOST_SCATTER = 2
_SOURCE = "The steps are those of EN 1990 Annex D as recalled; they have not been checked against the standard's text."


@keywords(SafetyOptions, ReadOptions)
def safety(
    model: Model, table: Any = None, target: str | None = None, *, progress: Progress | None = None, **given: Any
) -> Safety:
    """Calibrate `model` as a resistance, by EN 1990 Annex D: `.b`, `.v_delta`, and `.characteristic` and `.design`.

    Those two are models: the formula times a factor. The tests are the rows of `table`, or the model's own. One that
    the formula was fitted to counts as predicted by the fold that left it out. `.warnings` says what is doubtful.
    """
    reading, options = take(ReadOptions, given), SafetyOptions.of(**given)
    if model.origin == "factored":
        raise FormulaFitError("This model already has a safety factor. Give the model that it was made from.")
    variation = _variation(model, options.variation)
    table = None if table is None else load_table(table, reading)
    if table is not None and target and model.target.header == "prediction":
        model = replace(model, target=describe_headers([table.find(target)])[0])
    data, predicted, how, notes, doubts = unseen_rows(model, table, target, progress)
    if not (usable := (data.y > 0) & (predicted > 0)).all():
        notes.append(f"Left out {name_rows(data.rows[~usable])}, without both a result and a prediction above 0.")
    # A failure at no load is no outlier to be dropped: it is what a design value has to cover.
    if len(failed := data.rows[(data.y <= 0) & (predicted > 0)]):
        raise FormulaFitError(
            f"A design value needs results above 0, and {model.target.header!r} is not in {name_rows(failed)}. "
            "Remove them if they are no tests of the resistance."
        )
    if usable.sum() < FEWEST_TESTS:
        raise FormulaFitError(
            f"A design value needs {FEWEST_TESTS} tests that the formula predicts above 0 without having seen them, "
            f"and there are {usable.sum()}. Add tests, or check the columns' units. {' '.join(notes)}".strip()
        )
    data = data.take(usable).measured()
    if unused := [header for header in variation if header not in model.formula.headers]:
        notes.append(f"The formula does not use {', '.join(map(repr, unused))}, whose variation so counts for nothing.")
    variation = {header: cov for header, cov in variation.items() if header not in unused}
    parts = input_scatter(model.formula, data, variation)
    if steep := [header for header, part in parts.items() if math.isnan(part)]:
        raise FormulaFitError(f"The formula has no slope along {steep[0]!r} at any test. Leave out its variation.")
    tests = Tests(data, predicted[usable], math.hypot(*parts.values()))
    if tests.deltas.std() > _MOST_SCATTER:
        raise FormulaFitError(
            f"The formula typically misses by a factor of {math.exp(tests.deltas.std()):.2g}, which no safety factor "
            "can mend. Check the columns' units, or fit a better formula."
        )
    if not tests.v_rt:
        notes.append(f"The factors allow for no scatter of the inputs in practice. Give it with {option('variation')}.")
    model = _ranged(model, data)
    model = replace(model, sources=(*model.sources, *([table.path] if table is not None and table.path else ())))
    found = Safety(model, tests, variation, parts, how, (*notes, _SOURCE), doubts, model, model)
    characteristic, design = (_factored(found, level) for level in LEVELS)
    return replace(found, characteristic=characteristic, design=design)


def _variation(model: Model, given: Mapping[str, Any]) -> dict[str, float]:
    found, columns = {}, {column.header: column for column in model.inputs}
    for name, value in given.items():
        column = named_column(name, model.inputs) or columns[find_column(list(columns), name)]
        if column.is_category or column.header in found:
            why = "is a category, which has no" if column.is_category else "can have only one"
            raise FormulaFitError(f"{column.header!r} {why} coefficient of variation. Mend {option('variation')}.")
        text = str(value).strip().replace(",", ".")
        try:
            found[column.header] = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            found[column.header] = math.nan
        if not 0 <= found[column.header] < 1:
            raise FormulaFitError(
                f"{option('variation')} takes the standard deviation over the mean, from 0 to under 1, such as 0.15 "
                f"or 15%; not {value!r} for {name}."
            )
    return found


def _ranged(model: Model, data: Dataset) -> Model:
    """A typed formula without ranges takes those of the tests, which are where its factors hold."""
    tested = {column.header: column for column in (*data.inputs, data.target)}

    def ranged(column: Column) -> Column:
        return tested.get(column.header, column) if column.low is None and not column.is_category else column

    return replace(model, inputs=tuple(map(ranged, model.inputs)), target=ranged(model.target))


def _factored(found: Safety, level: Level) -> Model:
    """The formula stays whole, as a step. Its scores and intervals are not those of the product, and go."""
    model, tests = found.model.without_rows(), found.tests
    taken = {*model.symbols.values(), *(step.name for step in model.formula.steps)}

    def free(name: str) -> str:
        return free(f"{name}_") if name in taken else name

    mean = free(model.target.symbol)
    symbol = free(mean + ("" if re.fullmatch(r"[^_]{1,3}_[A-Z]", mean) else "_") + level.subscript)
    steps = (*model.formula.steps, Step(mean, model.formula.result))
    target = structs.replace(model.target, header=f"{level.name.capitalize()} value of {model.target.header.strip()}")
    varied = ", ".join(f"{model.symbols[header]} {cov:g}" for header, cov in found.variation.items())
    account = (
        f"The factor {tests.factor(level):g} gives the {level.name} value by EN 1990 Annex D, from {len(tests.data):,} "
        f"tests, of which {tests.below(level):,} fall below it. It is for mean values of the inputs, with "
        + (f"these coefficients of variation: {varied}." if varied else "no allowance for their scatter.")
        + "".join(f" {sentence}" for sentence in (*found.warnings, _SOURCE))
    )
    return Model(
        Formula(Const(tests.factor(level)) * Ref(mean), steps), model.inputs, structs.replace(target, symbol=symbol),
        model.family, model.settings, model.seed, origin="factored", validation=Validation("none", account),
        constraints=structs.replace(model.constraints, lower=None, upper=None), errors=model.errors,
        conditions=model.conditions, region=model.region, marks=model.marks,
        sources=model.sources,
    )  # fmt: skip


@keywords(Documents)
def save_safety(result: Safety, folder: PathLike, *, protect: Iterable[PathLike] = (), **given: Any) -> list[Path]:
    """Write safety.html, .tex, .docx and .xlsx, and each equation's exports in `characteristic` and `design`."""
    options, outputs = make_settings(Documents, given), Outputs()
    result = replace(result, notes=storable(result.notes)) if options.no_rows else result
    word, document = wants_word(options.word), safety_document(result, options, not options.no_rows)
    outputs.add("safety.html", document.html)
    outputs.add("safety.tex", document.tex)
    if word:
        outputs.add("safety.docx", document.word)
    sheets = safety_sheets(result, document.tables, not options.no_rows)
    outputs.add("safety.xlsx", partial(result.design.export, "excel", tables=sheets))
    outputs.contents |= {f"figures/{name}": content for name, content in document.figures.items()}
    outputs.add_model(result.characteristic, "characteristic/")
    outputs.add_model(result.design, "design/")
    written = write_folder(folder, "safety", outputs.contents, protect=[*protect, *result.model.sources])
    outputs.raise_failures(folder)
    return written
