"""The analysis of variance of a least-squares model, on the rows that it was fitted to or on others."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from formulafit.analysis.regression.design import Design
from formulafit.analysis.regression.least_squares import regression as fitted
from formulafit.core.columns import Floats
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Ref
from formulafit.core.formula.terms import terms_of
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.reading import ReadOptions
from formulafit.core.scoring.metrics import Scores
from formulafit.core.scoring.regression import Regression
from formulafit.core.settings import keywords, make_settings
from formulafit.core.stored.modelformat import checksum
from formulafit.core.table import load_table
from formulafit.core.wording.messages import option
from formulafit.core.wording.notes import name_rows
from formulafit.core.wording.regression import Statistics
from formulafit.core.wording.tabular import Table
from formulafit.fitting.front import predictions
from formulafit.fitting.grouping import grouped
from formulafit.fitting.significance import is_scaled, offered_terms
from formulafit.updating.fitted_rows import fitted_rows, has_rows
from formulafit.updating.new_rows import read_results

if TYPE_CHECKING:
    import pandas as pd


class RegressionTables(NamedTuple):
    """`anova` has the model, the residual, the lack of fit and the total too. The coded tables may be None."""

    fit: "pd.Series[float]"
    anova: "pd.DataFrame"
    coefficients: "pd.DataFrame"
    coded: "pd.DataFrame | None"
    coding: "pd.DataFrame | None"
    notes: tuple[str, ...]


@keywords(ReadOptions)
def anova(model: Model, table: Any = None, target: str | None = None, **given: Any) -> "pd.DataFrame":
    """One row for each term of a `linear` or `rsm` model, with its sum of squares, "F" and "p".

    A category is one term. Each is tested as the last to enter, in coded units. If the rows of a mix share their
    error, "p" is too small, and a further column "p by mix" allows for that. `attrs["notes"]` has what to bear in mind.
    `regression` gives the lack of fit, the coefficients and the R² too, and says which rows are used.
    """
    tables = regression(model, table, target, **given)
    # Counted from the end, since an input may be called Residual.
    residual = -2 if tables.anova.index[-2] == "Residual" else -4
    found = tables.anova.iloc[1:residual].rename_axis("Term")
    found.attrs["notes"] = tables.notes
    return found


@keywords(ReadOptions)
def regression(model: Model, table: Any = None, target: str | None = None, **given: Any) -> RegressionTables:
    """The fit, the analysis of variance and the coefficients of a `linear` or `rsm` model, as pandas tables.

    Without `table`, or with the one that it was fitted to, they are those of its fit. On any other table its terms
    are fitted again. `target` names the measured column if its header differs.
    """
    reading = make_settings(ReadOptions, given)
    found = statistics(model, None if table is None else load_table(table, reading), target)
    coded, coding = (_frame(part) if part else None for part in (found.coded, found.coding))
    fit = _frame(found.fit).reset_index().iloc[0].rename(None)
    return RegressionTables(fit, _frame(found.variance), _frame(found.coefficients), coded, coding, found.notes)


def statistics(model: Model, table: Any = None, target: str | None = None) -> Statistics:
    """As `regression`, for the command line and the worksheet."""
    found = model.regression
    if table is not None or found is None:
        _check_kind(model)
        found = _on_own_rows(model) if table is None else _on_table(model, load_table(table), target)
    return Statistics(model, found)


def with_own_regression(model: Model, train: Dataset) -> Model:
    """A least-squares model whose terms were changed on `train`, with their tests there. Any other stays as it is."""
    try:
        _check_kind(model)
        return replace(model, regressions={checksum(model.formula): _fitted(model, train, [], chosen_here=True)})
    except FormulaFitError:
        return model


def _check_kind(model: Model) -> None:
    able = [name for name, family in host().families.items() if family.terms]
    if model.family not in able:
        raise FormulaFitError(
            f"These tests are for a sum of set terms, fitted by least squares, and not for {model.family} formulas. "
            f"Fit the family {' or '.join(able)}; {option('define')} adds a term such as a logarithm or a ratio."
        )
    if is_scaled(model):
        raise FormulaFitError(
            "This formula is a factor on another, and was not fitted to the target by ordinary least squares. "
            f"Fit it without {option('base')} and {option('dimensional')}."
        )
    if not model.used:
        raise FormulaFitError("This formula is a constant, so it has no term to test. Pick a larger one.")


def _on_own_rows(model: Model) -> Regression:
    if not has_rows(model) or model.training is None:
        raise FormulaFitError("This model holds neither its statistics nor all its rows. Give the table too.")
    return _fitted(model, model.training, [], chosen_here=True)


def _on_table(model: Model, table: Any, target: str | None) -> Regression:
    data, notes = read_results(model, table, target)
    data = grouped(table, data, "auto")[0]
    errors, seen = data.y - predictions(model.formula, data), model.was_fitted(data)
    train = [model.scores.get("train", {})]
    held_out = [model.scores["test"]] if model.validation.method == "holdout" else []
    if _are_scored(errors, train + held_out) or (held_out and _are_scored(errors[seen], train)):
        if model.regression or has_rows(model):
            return model.regression or _on_own_rows(model)
        if held_out and _are_scored(errors[seen], train):
            data, errors = data.take(seen), errors[seen]
    if len(undefined := data.rows[~np.isfinite(errors)]) == len(data):
        raise FormulaFitError("The formula is undefined on every row. Check the table's columns and their units.")
    if len(undefined):
        notes.append(f"Left out {name_rows(undefined)}, where the formula has no value.")
    if not _are_scored(errors, train):
        notes.insert(0, "These are not the very rows of the model's fit, so its terms were fitted again to them.")
    overlap = fitted_rows(model, data).any() if has_rows(model) else seen.any() or not model.marks
    return _fitted(model, data.take(np.isfinite(errors)), notes, chosen_here=bool(overlap))


def _are_scored(errors: Floats, parts: Sequence[Scores]) -> bool:
    """Whether these are the errors behind the scores, and so of the same rows."""
    rows = sum(part.get("rows", 0) for part in parts)
    return len(errors) == rows and math.isclose(
        errors @ errors, sum(part["rows"] * part["rmse"] ** 2 for part in parts), rel_tol=1e-9
    )


def _fitted(model: Model, data: Dataset, notes: list[str], *, chosen_here: bool) -> Regression:
    family, knowledge = host().family(model.family), model.constraints.knowledge
    changed = FormulaFitError(
        f"The formula was changed, and is no longer a sum of {family.name}'s terms. Fit it again."
    )
    if not set(model.formula.steps) <= set(knowledge.steps):
        raise changed
    # A category keeps the reference level of the fit.
    used = {column.header: column for column in model.used}
    data = replace(data, inputs=tuple(used.get(column.header, column) for column in data.measured().inputs))
    design = Design(data, knowledge.steps)
    derived = tuple(column for column in knowledge.derived if design.has(Ref(column.header)))
    settings: Any = make_settings(family.settings, model.settings, family.name)
    offered = offered_terms(family, settings, data, msgspec.structs.replace(knowledge, derived=derived))
    found = fitted(model, design, offered, chosen_here=chosen_here)
    if not set(terms_of(model.formula)) <= set(offered):
        raise changed
    return msgspec.structs.replace(found, notes=(*notes, *found.notes))


def _frame(table: Table) -> "pd.DataFrame":
    import pandas as pd

    columns, *rows = table.values()
    cells = [[math.nan if cell == "" else cell for cell in row] for row in rows]
    return pd.DataFrame(cells, columns=columns).set_index(columns[0])
