"""The worksheet functions that check a model against results, or adjust it to them."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from formulafit.addin.background import Job, patiently
from formulafit.addin.block import to_block
from formulafit.addin.cells import Cells, as_result
from formulafit.addin.descriptions import Rows
from formulafit.addin.options import made, read_options
from formulafit.addin.training import fingerprint, stored_block
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.reading import ReadOptions
from formulafit.core.settings import setting
from formulafit.core.table import load_cells
from formulafit.core.wording.messages import spell
from formulafit.core.wording.tabular import stacked
from formulafit.factors.options import SafetyOptions
from formulafit.fitting.options import Period, RecalibrateOptions, Sharing
from formulafit.tidying.options import TidyOptions


@dataclass(frozen=True)
class Measured:
    target: str | None = setting(None, "The measured column, if its header differs from the model's.")


CHECKING = (Period, Measured, ReadOptions)
RECALIBRATING = (RecalibrateOptions, Measured, ReadOptions, Sharing)
TIDYING = (TidyOptions, Measured, ReadOptions)
FACTORING = (SafetyOptions, Measured, ReadOptions)


def check(model: Model, data: Cells, options: Cells | None) -> Rows:
    """The summary and its notes, and beside them the sums, which so keep their place for a chart."""
    from formulafit.updating.checking import chart_table, check, check_facts

    given = read_options(options, *CHECKING)
    table = load_cells(data, made(ReadOptions, given))
    found = check(model, table, made(Measured, given).target, **vars(made(Period, given)))
    facts: list[list[Any]] = [[name, value] for name, value, _ in check_facts(found)]
    summary: list[list[Any]] = [["Verdict", found.verdict], ["Next step", spell(found.next_step)]]
    summary += [["Drifted", found.drifted], ["Since", found.since], ["Shift", found.shift], *facts]
    # A long note is broken here, or it would open a gap in the sums.
    lines = as_result([*summary, *(["Note", spell(note)] for note in found.notes)])
    return [[*(line or ("", "")), *(row or ())] for line, row in zip_longest(lines, chart_table(found).values())]


def recalibrate(model: Model, data: Cells, options: Cells | None) -> Cells:
    from formulafit.updating.constants import recalibrate

    given = read_options(options, *RECALIBRATING)
    chosen, sharing = made(RecalibrateOptions, given), made(Sharing, given)

    def work(job: Job) -> Model:
        table = load_cells(data, made(ReadOptions, given))
        new = recalibrate(model, table, made(Measured, given).target, **vars(chosen))
        return new.without_rows() if sharing.no_rows else new

    return stored_block(fingerprint("recalibrate", model.formula, model.scores, data, given), work)


def tidy(model: Model, data: Cells | None, options: Cells | None, show: str | None) -> Rows:
    from formulafit.tidying.workflow import Tidied, tidy_with_steps

    if (wanted := (show or "model").strip().lower()) not in ("model", "steps"):
        raise FormulaFitError(f'show must be "model" or "steps", not {show!r}.')
    given = read_options(options, *TIDYING)

    def tidied() -> Tidied:
        table = None if data is None else load_cells(data, made(ReadOptions, given))
        return tidy_with_steps(model, table, made(Measured, given).target, **vars(made(TidyOptions, given)))

    key = fingerprint("tidy", model.formula, model.scores, model.data is None, data, given)
    if wanted == "steps":
        return stacked([patiently(f"{key} steps", lambda _: tidied().steps)])
    return stored_block(key, lambda _: tidied().model.without_rows())


def safety(model: Model, data: Cells, options: Cells | None, show: str | None) -> Rows:
    from formulafit.factors.workflow import safety

    if (wanted := (show or "factors").strip().lower()) not in ("factors", "characteristic", "design"):
        raise FormulaFitError(f'show must be "factors", "characteristic" or "design", not {show!r}.')
    given = read_options(options, *FACTORING)
    table = load_cells(data, made(ReadOptions, given))
    found = safety(model, table, made(Measured, given).target, **vars(made(SafetyOptions, given)))
    if wanted != "factors":
        return to_block(getattr(found, wanted))
    return stacked([*found.tables, found.remarks])
