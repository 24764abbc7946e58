"""All that one tab is working on. It knows nothing of the page, which draws it afresh after a reload."""

import os
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import formulafit
from formulafit.core.errors import FormulaFitError
from formulafit.core.reading import ReadOptions
from formulafit.core.table import DataTable
from formulafit.workbench import warming
from formulafit.workbench.jobs import Job
from formulafit.workbench.results import Result, results_of
from formulafit.workbench.sources import Sheet, Source, among

TABLE, FIND, FORMULA, USE = STEPS = ("Table", "Find", "Formula", "Use")
# The folder that is served to the browser. Uploads stay outside it.
RESULTS = "results"
# A search stops at once, but a report that is being written must be waited for, or it would be left behind.
_CLOSING_SECONDS = 20


class Work:
    """`forms` has what was entered, by form: "fit" holds the options of reading and fitting, and the target."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.step, self.use = folder, TABLE, ""
        self.source: Source | None = None
        self.sheet: Sheet | None = None
        self.earlier: tuple[Source, dict[str, Any]] | None = None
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

    def new_folder(self, *, served: bool = False) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder / RESULTS if served else self.folder))

    def close(self) -> None:
        jobs, deadline = list(self.jobs.values()), time.monotonic() + _CLOSING_SECONDS
        self.forget(*self.jobs)
        for job in jobs:
            job.thread.join(max(deadline - time.monotonic(), 0))

    def open(self, source: Source, form: Mapping[str, Any] | None = None) -> None:
        """A new table, or a model file. Formulas found so far stay, and the last table is kept as `earlier`."""
        if source.path and source.path.suffix.lower() == ".json":
            return self.open_model(source)
        if self.sheet:
            self.earlier = self.sheet.source, self.forms["fit"]
        self.source, self.sheet, self.step = source, None, TABLE
        self.forms["fit"], self.forms["study"] = dict(form or {}), {}
        self.forget(*(key for key in ("find", "study") if not self.state(key)[1]))
        return self.read()

    def read(self) -> None:
        source, form, earlier = self.source, dict(self.forms["fit"]), self.sheet

        def keep(sheet: Sheet) -> None:
            self.sheet, kept = sheet, among(self.forms["fit"], sheet.table)
            self.forms["fit"].clear()
            self.forms["fit"].update(kept)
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

    def add(self, results: list[Result], *, choose: bool = True) -> None:
        if results[0] not in self.results:
            self.results[:0] = results
        if choose or not self.result:
            self.result = next(result for result in results if result.chosen)

    def look_at(self, results: list[Result]) -> None:
        self.add(results)
        self.step = FORMULA

    def rows_for(self, result: Result) -> tuple[DataTable | None, list[str], ReadOptions]:
        """The first step's table, for a model without rows of its own: with its words and options in a command."""
        if result.model.data is None and self.sheet:
            return self.sheet.table, [self.sheet.source.word], self.sheet.reading
        return None, [], ReadOptions()

    def out(self, name: str) -> str:
        """A folder for a command's results that no earlier command uses."""
        self._folders[name] += 1
        return name if self._folders[name] == 1 else f"{name}-{self._folders[name]}"
