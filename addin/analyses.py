"""The worksheet functions that examine a model or design with it."""

from typing import Any

from formulafit.addin.arguments import read_model
from formulafit.addin.block import from_blocks
from formulafit.addin.cells import Caller, Cells, as_text, filled
from formulafit.addin.descriptions import Rows
from formulafit.addin.options import pairs_of
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.table import load_cells
from formulafit.core.wording.tabular import stacked


def anova(model: Model, data: Cells | None) -> Rows:
    from formulafit.applying.variance import statistics

    return stacked(statistics(model, load_cells(data) if data else None).sheet().tables)


def audit(model: Model, ranges: Cells | None) -> Rows:
    from formulafit.applying.auditing import audit

    review = audit(model, _ranges(ranges) if ranges else None).review()
    return [review.columns, *review.rows]


def _ranges(cells: Cells) -> dict[str, Any]:
    """From `age=3..90; water=180`, or from rows of an input and its two ends, one value, or its levels."""
    ranges: dict[str, Any] = {}
    for row in cells:
        name, *values = filled([row]) or [None]
        if "=" in as_text(name):
            ranges |= pairs_of("ranges", [";".join(map(as_text, filled([row])))])
        elif len(values) == 1 and row[0] is not None and row[1] is None:
            ranges[as_text(name)] = (None, values[0])
        elif values and as_text(name).casefold() != "input":
            ranges[as_text(name)] = values[0] if len(values) == 1 else tuple(values)
    if not ranges:
        raise FormulaFitError('ranges holds no range. Write "age=3..90", or give rows of input, low and high.')
    return ranges


def sensitivity(model: Model, data: Cells | None) -> Rows:
    from formulafit.study.influence import sensitivity

    found = sensitivity(model, load_cells(data) if data else None)
    # A measure that does not apply is left blank.
    return [list(found.columns), *found.astype(object).where(found.notna(), None).to_numpy().tolist()]


def optimize(model: Model, problem: Cells, others: Cells | None, data: Cells | None, caller: Caller) -> Rows:
    from formulafit.design import design_tables, optimize

    models = from_blocks(others or [])
    if others and not models:
        raise FormulaFitError("others must be a range that holds further model blocks, side by side.")
    design = optimize(
        model,
        problem,
        load_cells(data) if data else None,
        models={other.target.symbol: other for other in models},
        load_model=lambda cell: read_model([[cell]], caller),
        tradeoff=False,
    )
    return stacked(design_tables(design))
