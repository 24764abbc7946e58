"""The jobs that make a formula: a search, a tidying, and one that the user types."""

import threading
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import formulafit
from formulafit.core.commandline import command_line
from formulafit.core.model import Model
from formulafit.core.settings import changed, make_settings
from formulafit.core.wording.messages import advised
from formulafit.core.wording.models import naming
from formulafit.fitting.options import FitOptions, FormulaOptions
from formulafit.fitting.procedure import shares
from formulafit.storing.folder import MODEL_FILE
from formulafit.tidying.options import TidyOptions
from formulafit.workbench.jobs import Job
from formulafit.workbench.results import Aside, Result, results_of
from formulafit.workbench.sources import Sheet, options_in
from formulafit.workbench.work import FIND, TABLE, Work

# Held by a fit that cannot share the process with another of its family.
_TURNS: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
_UNREPEATABLE = Aside(
    "No command stops where you did. To go on from this result on the command line, unpack the zip of step 4."
)


class Found(NamedTuple):
    """A search's formulas. If Stop cut their scoring short, a search with the options `again` is scored in full.

    That finds the `same` formulas, or goes on to others.
    """

    results: list[Result]
    again: FitOptions | None = None
    same: bool = False


def find(work: Work, sheet: Sheet, stopped: Found | None = None) -> None:
    """With the options on the page, or to score a search that was `stopped`."""
    form = vars(stopped.again) if stopped else work.forms["fit"]
    name = form.get("family", FitOptions.family)
    given = {"settings": dict(work.forms[f"family {name}"])} | form
    instead_of = stopped.results if stopped and stopped.same else []

    def search(job: Job) -> Found:
        options, family = options_in(FitOptions, given), formulafit.families()[name]
        options = replace(options, settings=changed(make_settings(family.settings, options.settings, name)))
        watching: dict[str, Any] = {"progress": job.progress, "preview": job.preview, "stop": job.stop}
        with nullcontext() if family.concurrent else _TURNS[name]:
            model = formulafit.fit(sheet.table, sheet.target, **watching, **vars(options))
        return found_by(model, options, sheet, work.out("result"), stopped=job.stop.is_set())

    def keep(found: Found) -> None:
        work.results = [result for result in work.results if result not in instead_of]
        # A formula that is being looked at or downloaded stays the one in use.
        work.add(found.results, choose=work.step in (TABLE, FIND) or work.result in instead_of)

    work.start("find", "Searching", search, keep)


def found_by(model: Model, options: FitOptions, sheet: Sheet, out: str, *, stopped: bool) -> Found:
    """A fit's formulas, with the command that repeats them if there is one."""
    run = out.removeprefix("result").replace("-", ", run ")
    title = f"{naming(options.family).name} for {model.target.symbol}{run}"
    # A search that was timed or stopped says in its notes which budget repeats it.
    advice = [each for note in model.notes for each in advised(note)]
    if budget := next((advice[at:] for at, each in enumerate(advice) if each == {"work": model.work}), []):
        options = replace(options, seconds=None, work=model.work)
    unfolded = {"test_fraction": 0} in budget[1:2]
    if stopped and not model.work:
        results = results_of(model, title, MODEL_FILE, (_UNREPEATABLE,), sheet)
    else:
        words = ["fit", sheet.source.word, "--target", sheet.target, "--out", out]
        made = command_line(words, replace(options, test_fraction=0) if unfolded else options, sheet.reading)
        results = results_of(model, title, f"{out}/{MODEL_FILE}", (made,), sheet)
    in_folds = options.test_fraction is None and not options.split_by
    if not (stopped and in_folds and sum(fold.rows for fold in model.folds) < sheet.rows):
        return Found(results)
    if unfolded and model.work:
        options = replace(options, work=model.work * shares(formulafit.families()[options.family], options.folds + 1))
    return Found(results, options, same=bool(model.work) and not unfolded)


def tidy(work: Work, result: Result) -> None:
    form = dict(work.forms["tidy"])

    def shorten(job: Job) -> Result | None:
        options, (table, words, reading) = options_in(TidyOptions, form), work.rows_for(result)
        model, steps = formulafit.tidy_with_steps(result.model, table, progress=job.progress, **vars(options))
        if model.formula == result.model.formula:
            return None
        made = result.commands("tidy", *words, "--out", out := work.out("tidied"), options=(options, reading))
        return Result(model, "Tidied", f"{out}/model.json", made, sheet=result.sheet, beside=result, steps=steps)

    work.start(result.job("tidy"), "Tidying", shorten, lambda found: work.add([found]) if found else None)


def typed(work: Work, sheet: Sheet, beside: Result | None) -> None:
    """It is scored with the search's options, so that the two can be compared."""
    form = (work.forms["fit"] if work.source is sheet.source else {}) | work.forms["typed"]
    text = form.get("formula", "").strip()

    def score(_: Job) -> list[Result]:
        options = options_in(FormulaOptions, form)
        model, out = formulafit.fit_formula(sheet.table, sheet.target, text, **vars(options)), work.out("typed")
        # A word that starts with a minus would be taken for a flag.
        words = ["formula", " " * text.startswith("-") + text, sheet.source.word, "--target", sheet.target]
        made = command_line([*words, "--out", out], options, sheet.reading)
        return [Result(model, "Your own", f"{out}/model.json", (made,), sheet=sheet, beside=beside)]

    work.start("typed", "Scoring your formula", score, work.add)
