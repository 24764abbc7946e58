"""One family's fit to prepared rows, and to each of their folds, within one budget."""

import dataclasses
import itertools
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from msgspec.structs import replace

from formulafit.core.blas import single_threaded
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError, Interrupted
from formulafit.core.family import Context, Family
from formulafit.core.formula import Formula
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.wording.messages import option
from formulafit.fitting.front import Front, choose, measure_of, rounded, with_short_constants
from formulafit.fitting.options import Digits, SearchOptions
from formulafit.fitting.preparation import Prepared
from formulafit.fitting.scoring import Refit, fit_folds, scored_by
from formulafit.fitting.significance import with_regressions
from formulafit.knowledge.fitting import with_knowledge

_LAST_SHARES = 2


def usable_family(name: str) -> Family:
    family = host().family(name)
    if reason := family.unavailable():
        raise FormulaFitError(f"The family {family.name} cannot run here. {reason}")
    return family


def fit_prepared(
    prepared: Prepared, family: Family, settings: Any, options: SearchOptions, context: Context | None = None
) -> Model:
    """Fit one family to prepared rows. `context` may bring constraints, a progress callback and a stop event.

    The fit to all rows and each fold get equal shares. A family that `resumes` then searches all rows again, from
    what those found: its score is that of a shorter search, and no fold ever sees its own test rows.
    In a timed run the others get the count of work that the first fit did, so that the run can be repeated.
    """
    context = context or Context()
    if refused := context.constraints.kinds - family.constraints:
        able = [name for name, other in host().families.items() if context.constraints.kinds <= other.constraints]
        raise FormulaFitError(
            f"{family.name} cannot honour {' or '.join(sorted(refused))}. These families can: {', '.join(able)}."
        )
    each = run_context(context, family, options, shares(family, prepared.runs))
    with single_threaded() if family.concurrent else nullcontext():
        return with_regressions(_fitted(prepared, family, settings, options, each), family, settings, prepared.train)


def shares(family: Family, runs: int) -> int:
    """Into how many equal parts a budget is divided, for a fit to all rows and its folds, `runs` in all."""
    return runs + _LAST_SHARES * (family.resumes and runs > 1)


def _fitted(prepared: Prepared, family: Family, settings: Any, options: SearchOptions, each: Context) -> Model:
    parts = shares(family, prepared.runs)
    resumes, final = parts > prepared.runs, _stage(each, 0, parts)
    front = find_front(prepared.train, family, settings, options.digits, final, interim=resumes)
    final.preview(lambda: [front.chosen, *front.formulas])
    first_work, stopped = final.work_done, final.cancelled()
    if first_work and (options.seconds or resumes):
        each = dataclasses.replace(each, seconds=None, work=first_work)
    refit = refitter(family, settings, options.digits, each, prepared.runs, parts)
    folded = fit_folds(prepared, refit, min(each.jobs, 2) if family.concurrent else 1)
    # A fit that never reached its last search is repeated by one that has no folds.
    alone = resumes and stopped
    work = first_work and first_work * (1 if alone else parts)
    if resumes and not stopped:
        leads = [found.lead for found in (front, *(found for _, found in folded.fronts)) if found and found.lead]
        final = _last_stage(each, parts, leads)
        front = find_front(prepared.train, family, settings, options.digits, final)
        final.preview(lambda: [front.chosen, *front.formulas])
        prepared = dataclasses.replace(prepared, validation=replace(prepared.validation, resumed=True))
        if stopped := final.cancelled():
            work = None  # no budget stops where the user did
    if stopped and family.searches:
        final.warn("The search was stopped early; this is the best formula found by then.")
    if (options.seconds or stopped) and work:
        without_folds = f" with {option('test_fraction', 0)}" * alone
        final.warn(f"To repeat this search exactly, give {option('work', work)}{without_folds}.")
    return scored_by(
        front, prepared, folded, origin="fitted", family=family.name, settings=dataclasses.asdict(settings),
        seed=options.seed, max_size=options.max_size, work=work, constraints=each.constraints,
        guide_rows=final.guide_rows, trends=final.trends if final.find_trends else None,
        error_power=final.error_power, notes=tuple(final.warnings),
    )  # fmt: skip


def run_context(context: Context, family: Family, options: SearchOptions, runs: int = 1) -> Context:
    """The context of one of `runs` fits that share the budget."""
    return dataclasses.replace(
        context,
        seed=options.seed,
        max_size=options.max_size or family.default_max_size,
        seconds=options.seconds and options.seconds / runs,
        work=options.work and max(options.work // runs, 1),
        simplest=options.max_size is None,
        find_trends=options.trends == "auto",
        share=1 / runs,
        jobs=options.cores,
    )


def refitter(family: Family, settings: Any, digits: Digits, each: Context, runs: int, parts: int = 0) -> Refit:
    """The fit for one fold after another, as runs 1, 2... of `runs`. A search that was cut short scores nothing.

    Each counts for one of `parts` in the progress, if there is more to do after them.
    """
    numbers, report, done = itertools.count(1), each.progress, 0.0

    def onward(fraction: float | None, message: str) -> None:
        nonlocal done
        if (fraction or 0) >= done:  # folds may run side by side
            report(done := fraction or 0, message)

    each = dataclasses.replace(each, on_progress=onward)

    def refit(part: Prepared) -> Front:
        if not each.cancelled():
            number = next(numbers)
            stage = _stage(each, number, parts or runs, f"scoring: fold {number} of {runs - 1}")
            front = find_front(part.train, family, settings, digits, stage, interim=True)
            if not each.cancelled():
                return front
        raise Interrupted

    return refit


def find_front(
    train: Dataset, family: Family, settings: Any, digits: Digits, context: Context, *, interim: bool = False
) -> Front:
    """In an `interim` fit, such as a fold's, only the chosen formula gets short constants, unless the fit was stopped.
    The rest are many, and would score the same.
    """

    def run(rows: Dataset, inner: Context) -> Sequence[Formula]:
        formulas = _run(family, rows, settings, inner)
        if digits == "auto" and family.short_constants(settings):
            count = 1 if interim and not inner.cancelled() else len(formulas)
            return [*with_short_constants(formulas[:count], rows, inner, family.loss(settings)), *formulas[count:]]
        return formulas

    raw = with_knowledge(run, train, context, family.searches)
    found = [rounded(formula, train, digits, context.constraints) for formula in raw]
    if not (formulas := [formula for formula, unmet in found if not unmet]):
        raise FormulaFitError(
            f"{family.name} found no formula that {found[0][1]}. Search longer, raise {option('max_size')}, "
            "or relax the constraints."
        )
    measure = measure_of(train, context, family.loss(settings), formulas[0])
    return choose(formulas, measure, family.name, context.max_size)._replace(lead=context.lead)


def _stage(each: Context, number: int, parts: int, label: str = "") -> Context:
    """The context of one run, which reports its progress as a part of the whole."""

    def progress(fraction: float | None, message: str) -> None:
        if fraction is not None or not number:
            each.progress(None if fraction is None else (number + fraction) / parts, label or message)

    if number:
        progress(0, "")
    return dataclasses.replace(each, on_progress=progress, on_front=None if number else each.on_front, warnings=[])


def _last_stage(each: Context, parts: int, leads: list[Any]) -> Context:
    """The context of the search that goes on from `leads`, with the last shares of the budget."""

    def progress(fraction: float | None, message: str) -> None:
        each.progress(1 - (1 - (fraction or 0)) * _LAST_SHARES / parts, f"final search: {message}")

    work, share = each.work and each.work * _LAST_SHARES, each.share * _LAST_SHARES
    return dataclasses.replace(each, work=work, share=share, leads=leads, on_progress=progress, warnings=[])


def _run(family: Family, train: Dataset, settings: Any, context: Context) -> Sequence[Formula]:
    formulas = family.fit(train, settings, context)
    if not formulas and context.cancelled():
        raise Interrupted("Stopped before any formula was found.")
    headers = {column.header for column in train.inputs}
    listed = isinstance(formulas, Sequence) and len(formulas) > 0
    if not listed or not all(isinstance(f, Formula) and headers.issuperset(f.headers) for f in formulas):
        raise FormulaFitError(
            f"The family {family.name} did not return a list of formulas in the table's inputs. Tell its author."
        )
    return formulas
