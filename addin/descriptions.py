"""The worksheet functions that describe a model or export it as text."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from formulafit.addin.block import to_block
from formulafit.addin.cells import MAX_ROWS, MAX_TEXT, Caller, Cells, as_text, filled, wrapped
from formulafit.addin.options import joined, read_options
from formulafit.addin.predictions import read_rows
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Const, Node, evaluate
from formulafit.core.formula.leaves import coefficients, leaves
from formulafit.core.formula.text import TextPrinter, to_text
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.scoring.metrics import METRICS, in_sheet_order, score
from formulafit.core.settings import describe
from formulafit.core.table import input_values, load_cells, match_columns

Rows = Sequence[Sequence[Any]]

_MAX_LISTED_SIZE = 50_000


def _settings(exporter: str, options: Cells | None) -> dict[str, Any]:
    settings = host().exporter(exporter).settings
    return joined(read_options(options, settings), settings)


def formula(model: Model, cells: Cells | None, options: Cells | None, caller: Caller) -> Rows:
    settings = _settings("excel-formula", options)
    if not settings.keys() & {"separator", "decimal", "language"}:
        settings |= {"separator": caller.separator, "decimal": caller.decimal, "language": caller.language}
    if cells:
        texts = [as_text(cell) for cell in filled(cells)]
        if any(isinstance(cell, float) for cell in filled(cells)):
            raise FormulaFitError('cells takes the addresses of the inputs. Give them as text, such as "A2:H2".')
        if len(cells) == 2 and len(cells[0]) > 1 and not any("=" in text for text in texts):
            texts = input_references(model, [as_text(cell) for cell in cells[0]], [as_text(cell) for cell in cells[1]])
        settings["cells"] = texts if len(texts) != 1 else texts[0]
    return [[model.export("excel-formula", **settings)]]


def input_references(model: Model, headers: list[str], addresses: list[str]) -> list[str]:
    """The address below the header of each input in use, in the order of `model.used`."""
    matched = match_columns(headers, model.used, others=list(model.symbols))
    return [addresses[headers.index(matched[column.header])] for column in model.used]


def latex(model: Model, options: Cells | None) -> Rows:
    return _lines(model.export("latex", **_settings("latex", options)))


def python(model: Model) -> Rows:
    return _lines(model.export("python"))


def _lines(text: Any) -> Rows:
    """A line a cell, which copies out cleanly. Code cannot be re-broken, so with a longer line it takes one cell."""
    lines = str(text).splitlines()
    if len(lines) > MAX_ROWS:
        raise FormulaFitError("The text is too long for a sheet. Export the model to a file instead.")
    return [[line] for line in lines] if max(map(len, lines)) <= MAX_TEXT else [[text]]


def metrics(model: Model, data: Cells | None) -> Rows:
    scores = {model.validation.label(part).capitalize(): found for part, found in model.scores.items()}
    if data:
        # The table reader, unlike `read_rows`, leaves out a row of means and stops at a placeholder such as -200.
        columns = (*model.used, model.target)
        if len(data) > 2:
            values = input_values(load_cells(data), columns, others=list(model.symbols))
        else:
            values, _ = read_rows(model, data, columns=columns)
        measured = values[model.target.header]
        known = ~model.target.blank(measured)
        if not known.any():
            raise FormulaFitError(f"The data has no number in {model.target.header!r} to score against.")
        scores = {"Data": score(measured[known], evaluate(model.formula, values, len(measured))[known])}
    if not scores:
        raise FormulaFitError("This model has not been scored. Give data, with the measured column.")
    listed = in_sheet_order(METRICS).items()
    rows = [[m.label, *(found[name] for found in scores.values()), m.definition] for name, m in listed]
    return [["Score", *scores, "Definition (y measured, p predicted)"], *rows]


def front(model: Model, choice: float | None) -> Rows:
    if choice is not None:
        return to_block(model.pick(int(choice)))
    label = model.validation.label("test").capitalize()
    rows: list[list[Any]] = [["Size", "Training R²", f"{label} R²", f"{label} RMSE", "Chosen", "Formula"]]
    for other in model.front:
        train, test = other.scores.get("train", {}), other.scores.get("test", {})
        text = to_text(other.formula, other.symbols) if other.size <= MAX_TEXT else ""
        shown = text if 0 < len(text) <= MAX_TEXT else f"Too long for here: see FF_FRONT(model, {other.size})."
        rows.append([other.size, train.get("r2"), test.get("r2"), test.get("rmse"), "yes" * (other is model), shown])
    return rows


def terms(model: Model, data: Cells | None) -> Rows:
    if model.size > _MAX_LISTED_SIZE:
        raise FormulaFitError(f"This model (size {model.size:,}) is too large to list. Export it to a workbook.")
    printer = TextPrinter(model.formula, model.symbols)

    def name(factor: Node | None) -> str:
        return "intercept" if factor is None else printer(factor)

    ends = leaves(model.formula)
    weights = [coefficients(leaf.node) for leaf in ends]
    named = {node.name: node.value for node in model.formula.nodes() if isinstance(node, Const) and node.name}
    rows: list[list[Any]]
    if data or (model.regression and model.regression.residual.squares):
        rows = _tested(model, data)
    elif len(ends) > 1:
        factors = list(dict.fromkeys([None, *(factor for found in weights for factor in found)]))
        rows = [["Leaf", *map(name, factors), "Applies if"]]
        for leaf, found in zip(ends, weights, strict=True):
            rows.append([leaf.name, *(found.get(factor, 0.0) for factor in factors), printer.rule(leaf.conditions)])
    elif named:
        rows = [["Constant", "Value", "Standard error"], *([k, v, model.errors.get(k)] for k, v in named.items())]
    else:
        rows = [["Term", "Coefficient"], *([name(factor), weight] for factor, weight in weights[0].items())]
    listed = {leaf.name for leaf in ends} if len(ends) > 1 else set()
    if steps := [step for step in model.formula.steps if step.name not in listed]:
        rows += [[], ["Where"], *([step.name, printer(step.node)] for step in steps)]
    return rows


def _tested(model: Model, data: Cells | None) -> list[list[Any]]:
    """Sheets refer to the terms and coefficients by position, so the tests and any notes stand beside them."""
    from formulafit.applying.variance import statistics

    found = statistics(model, load_cells(data) if data else None)
    headings, *rows = found.coefficients.values()
    notes = [line for note in (*found.notes, *found.coefficients.summary[1:]) for line in wrapped(note, MAX_TEXT)]
    lines = zip_longest([headings, *rows], ["Notes", *notes] if notes else [])
    return [[*(row or [""] * len(headings)), *filter(None, [note])] for row, note in lines]


def families() -> Rows:
    rows = [["Family", "Runs here", "What it is", "Constraints", "Its options and their defaults"]]
    for family in host().families.values():
        reason = family.unavailable()
        settings = "; ".join(f"{setting.name}={setting.default}" for setting in describe(family.settings))
        summary = f"{family.summary} {reason}" if reason else family.summary
        rows.append([family.name, "no" if reason else "yes", summary, ", ".join(sorted(family.constraints)), settings])
    return [*rows, *([name, "no", f"The plugin failed to load: {why}"] for name, why in host().broken.items())]
