"""All that one tab is working on. It knows nothing of the page, which draws it afresh after a reload."""

import dataclasses
import os
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import formulafit
from formulafit.core.commandline import command_line
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.settings import changed, make_settings
from formulafit.fitting.options import FitOptions, FormulaOptions
from formulafit.tidying.options import TidyOptions
from formulafit.workbench import warming
from formulafit.workbench.jobs import Job
from formulafit.workbench.results import Result
from formulafit.workbench.sources import Sheet, Source, options_in

TABLE, FIND, FORMULA, USE = STEPS = ("Table", "Find", "Formula", "Use")
# The folder that is served to the browser. Uploads stay outside it.
RESULTS = "results"
_CLOSING_SECONDS = 3
# Held by a fit that cannot share the process with another of its kind.
_TURNS: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
# Held while figures are drawn, as matplotlib's style is the whole process's.
DRAWING = threading.Lock()


class Work:
    """`forms` has what was entered, by form: "fit" holds the options of reading and fitting, and the target."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.step, self.use = folder, TABLE, ""
        self.source: Source | None = None
        self.sheet: Sheet | None = None
        self.results: list[Result] = []
        self.result: Result | None = None
        self.forms: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        self.jobs: dict[str, Job] = {}
        self._folders = Counter[str]()

    @property
    def is_busy(self) -> bool:
        return any(job.running for job in self.jobs.values())

    @property
    def is_ready(self) -> bool:
        """Whether the table is read as the form says, and has no question left."""
        job, running = self.state("read")
        return bool(self.sheet and not self.sheet.obstacles and not running and not (job and job.error))

    def state(self, key: str) -> tuple[Job | None, bool]:
        """The latest job of a kind, and whether it is running."""
        job = self.jobs.get(key)
        return job, bool(job and job.running)

    def start(
        self, key: str, label: str, task: Callable[[Job], Any], then: Callable[[Any], None] | None = None
    ) -> None:
        """Start a job in place of the last of its kind. `then` gets its result."""

        def run(job: Job) -> Any:
            if key != "read":
                warming.finish()
            return task(job)

        def done(job: Job) -> None:
            if then and self.jobs.get(key) is job and not job.error:
                then(job.result)

        self.forget(key)
        self.jobs[key] = Job(label, run, done)

    def forget(self, *keys: str) -> None:
        for key in keys:
            if job := self.jobs.pop(key, None):
                job.stop.set()

    def refuse(self, key: str, error: FormulaFitError) -> None:
        """Show an error where the job's result would be."""

        def fail(_: Job) -> None:
            raise error

        self.start(key, "", fail)

    def new_folder(self, *, served: bool = False) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder / RESULTS if served else self.folder))

    def close(self) -> None:
        jobs, deadline = list(self.jobs.values()), time.monotonic() + _CLOSING_SECONDS
        self.forget(*self.jobs)
        for job in jobs:
            job.thread.join(max(deadline - time.monotonic(), 0))

    def open(self, source: Source) -> None:
        """A new table, or a model file. Formulas found so far stay."""
        if source.path and source.path.suffix.lower() == ".json":
            self.open_model(source)
        else:
            self.source, self.sheet, self.step = source, None, TABLE
            self.forms["fit"].clear()
            self.forms["study"].clear()
            if not self.state("find")[1]:
                self.forget("find")
            self.read()

    def read(self) -> None:
        source, form, earlier = self.source, dict(self.forms["fit"]), self.sheet

        def keep(sheet: Sheet) -> None:
            self.sheet = sheet
            warming.rehearse()

        if source:
            self.start("read", f"Reading {source.name}", lambda _: Sheet.read(source, form, earlier), keep)

    def open_model(self, source: Source) -> None:
        def load(_: Job) -> list[Result]:
            path = source.path or Path()
            try:
                return results_of(formulafit.load(path), source.name, source.word)
            except FormulaFitError as error:
                raise FormulaFitError(str(error).replace(f"{path.parent}{os.sep}", "")) from None

        self.step = USE
        self.start("open", f"Opening {source.name}", load, self.add)

    def add(self, results: list[Result]) -> None:
        if results[0] not in self.results:
            self.results[:0] = results
        self.result = next(result for result in results if result.chosen)

    def out(self, name: str) -> str:
        """A folder for a command's results that no earlier command uses."""
        self._folders[name] += 1
        return name if self._folders[name] == 1 else f"{name}-{self._folders[name]}"

    def find(self, sheet: Sheet) -> None:
        form, out = dict(self.forms["fit"]), self.out("result")
        name = form.get("family", FitOptions.family)
        form["settings"] = dict(self.forms[f"family {name}"])

        def search(job: Job) -> list[Result]:
            options, family = options_in(FitOptions, form), formulafit.families()[name]
            settings = changed(make_settings(family.settings, options.settings, name))
            options = dataclasses.replace(options, settings=settings)
            with nullcontext() if family.concurrent else _TURNS[name]:
                model = formulafit.fit(
                    sheet.table,
                    sheet.target,
                    progress=job.progress,
                    preview=job.preview,
                    stop=job.stop,
                    **vars(options),
                )
            if model.work and (options.seconds or job.stop.is_set()):
                options = dataclasses.replace(options, seconds=None, work=model.work)
            words = ["fit", sheet.source.word, "--target", sheet.target, "--out", out]
            made = (command_line(words, options, sheet.reading),)
            title = f"{model.target.symbol} by {name}{out.removeprefix('result').replace('-', ', run ')}"
            return results_of(model, title, f"{out}/model.json", made, sheet)

        self.start("find", "Searching", search, self.add)

    def tidy(self, result: Result) -> None:
        form, out = dict(self.forms["tidy"]), self.out("tidied")

        def shorten(job: Job) -> list[Result]:
            options = options_in(TidyOptions, form)
            model, steps = formulafit.tidy_with_steps(result.model, progress=job.progress, **vars(options))
            made = result.commands("tidy", "--out", out, options=(options,))
            title = f"Tidied from size {result.model.size}"
            return [Result(model, title, f"{out}/model.json", made, True, result.sheet, result, steps)]

        self.start("tidy", "Tidying", shorten, self.add)

    def type(self, sheet: Sheet, beside: Result | None) -> None:
        """The search's own folds score it, so that the two can be compared."""
        form = (self.forms["fit"] if self.sheet and self.sheet.source is sheet.source else {}) | self.forms["typed"]
        text, out = form.get("formula", ""), self.out("typed")

        def score(_: Job) -> list[Result]:
            options = options_in(FormulaOptions, form)
            model = formulafit.fit_formula(sheet.table, sheet.target, text, **vars(options))
            words = ["formula", f" {text}" if text.startswith("-") else text, sheet.source.word]
            made = (command_line([*words, "--target", sheet.target, "--out", out], options, sheet.reading),)
            return [Result(model, "Your own", f"{out}/model.json", made, True, sheet, beside)]

        self.start("typed", "Scoring your formula", score, self.add)


def results_of(
    model: Model, title: str, path: str, made: tuple[str, ...] = (), sheet: Sheet | None = None
) -> list[Result]:
    """One for each formula on the model's front."""
    return [Result(member, title, path, made, member is model, sheet) for member in model.front]
