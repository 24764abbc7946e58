"""The jobs that make a formula: a search, a tidying, and one that the user types."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import formulafit
from formulafit.core.commandline import command_line
from formulafit.core.settings import changed, make_settings
from formulafit.core.wording.models import naming
from formulafit.fitting.options import FitOptions, FormulaOptions
from formulafit.tidying.options import TidyOptions
from formulafit.workbench.jobs import Job
from formulafit.workbench.results import Result, results_of
from formulafit.workbench.sources import Sheet, options_in
from formulafit.workbench.work import FIND, TABLE, Work

# Held by a fit that cannot share the process with another of its family.
_TURNS: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def find(work: Work, sheet: Sheet, instead_of: Sequence[Result] = ()) -> None:
    """With the options on the page, or `instead_of` the last search's results with those that repeat it."""
    form = work.forms["again" if instead_of else "fit"]
    name = form.get("family", FitOptions.family)
    given = {"settings": dict(work.forms[f"family {name}"])} | form

    def search(job: Job) -> list[Result]:
        options, family = options_in(FitOptions, given), formulafit.families()[name]
        options = replace(options, settings=changed(make_settings(family.settings, options.settings, name)))
        watching: dict[str, Any] = {"progress": job.progress, "preview": job.preview, "stop": job.stop}
        with nullcontext() if family.concurrent else _TURNS[name]:
            model = formulafit.fit(sheet.table, sheet.target, **watching, **vars(options))
        if model.work and (options.seconds or job.stop.is_set()):
            options = replace(options, seconds=None, work=model.work)
        work.forms["again"], out = dict(vars(options)), work.out("result")
        made = command_line(["fit", sheet.source.word, "--target", sheet.target, "--out", out], options, sheet.reading)
        title = f"{naming(name).name} for {model.target.symbol}{out.removeprefix('result').replace('-', ', run ')}"
        return results_of(model, title, f"{out}/model.json", (made,), sheet)

    def keep(found: list[Result]) -> None:
        work.results = [result for result in work.results if result not in instead_of]
        # A formula that is being looked at or downloaded stays the one in use.
        work.add(found, choose=work.step in (TABLE, FIND) or work.result in instead_of)

    work.start("find", "Searching", search, keep)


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
