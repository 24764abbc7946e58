"""`compare` and `replay`."""

import threading
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, overload

import msgspec

from formulafit.core.errors import FormulaFitError, Interrupted
from formulafit.core.family import Progress
from formulafit.core.reading import ReadOptions
from formulafit.core.saving.files import PathLike, check_writable
from formulafit.core.settings import as_names, changed, keywords, make_settings, take
from formulafit.core.table import load_table
from formulafit.core.wording.messages import option
from formulafit.storing.folder import target_folders
from formulafit.study import record as records
from formulafit.study.fits import Store
from formulafit.study.options import Running, StudyOptions
from formulafit.study.outputs import main_paths, strays, wants_word, write_reports
from formulafit.study.plan import make_plan
from formulafit.study.results import Study
from formulafit.study.running import Runner, workers
from formulafit.study.tournament import Tournament


@overload
def compare(table: Any, target: str, out: PathLike | None = ..., **options: Any) -> Study: ...
@overload
def compare(
    table: Any, target: list[str] | tuple[str, ...], out: PathLike | None = ..., **options: Any
) -> dict[str, Study]: ...
@keywords(StudyOptions, Running, ReadOptions)
def compare(
    table: Any,
    target: str | list[str] | tuple[str, ...],
    out: PathLike | None = None,
    *,
    reading: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    **given: Any,
) -> Study | dict[str, Study]:
    """Compare the model families on the column `target`, and write the report into the folder `out`.

    Every family gets the same folds, and is then fitted to all rows but any that are held out. The recommendation is
    the simplest model that is statistically tied with the best. A list of targets gives a study for each, by header.
    Finished fits are kept in `out`, so the same call resumes an interrupted study.

    In Python a sweep is `trials={"ann": {"neurons": [2, 4]}}` or a list of settings, fixed settings are
    `settings={"m5p": {"smoothing": False}}`, and formulas are `formulas={"Abrams": "A / B^wc"}`.
    `progress(fraction, message)` is called after each fit. Setting `stop` raises `Interrupted`.
    """
    if given.pop("seconds", None):
        raise FormulaFitError(f"A study counts work, so that it can be replayed. Use {option('work')}.")
    # None stands for the default, but for no groups in `group_by`.
    given = {name: value for name, value in given.items() if value is not None or name == "group_by"}
    read = make_settings(ReadOptions, {**(reading or {}), **changed(take(ReadOptions, given))})
    running, chosen = take(Running, given), StudyOptions.of(**given)
    folder = None if out is None else Path(out)
    table = load_table(table, read)
    targets = table.targets(as_names(target))
    # Every target, setting and output is checked before any time is spent.
    tournaments = {t: Tournament(make_plan(table, t, [o for o in targets if o != t], chosen), chosen) for t in targets}
    measured = [tournament.plan.prepared.raw.measured() for tournament in tournaments.values()]
    running.wishes([column for data in measured for column in (*data.inputs, data.target)])
    source = records.source_of(table, changed(read), folder or Path())
    record = records.Record(
        records.FORMAT, records.VERSION, source, targets, records.recorded(chosen), records.all_versions()
    )
    protect = [table.path] if table.path else []
    if folder:
        word = wants_word(running.word)
        paths = [
            path for place in {folder, *target_folders(folder, targets).values()} for path in main_paths(place, word)
        ]
        check_writable([folder / records.NAME, *paths], protect=protect)
    expected = sum((tournament.expected() for tournament in tournaments.values()), Counter[str]())
    with workers(running.cores, running.scheduler):
        runner = Runner(store := Store(folder and folder / "fits"), expected, progress, stop)
        try:
            found = {header: tournament.run(runner) for header, tournament in tournaments.items()}
        except (KeyboardInterrupt, Interrupted):
            kept = f" They are kept in {folder}: run the same study again to resume." if folder else ""
            raise Interrupted(f"Stopped after {runner.finished} of {expected.total()} fits.{kept}") from None
    reused = [f"{runner.reused} finished fits were reused from an earlier run."] * bool(runner.reused)
    studies = {}
    for header, findings in found.items():
        shown = replace(findings.without_rows() if running.no_rows else findings, record=record.facts())
        assert shown.comparison
        studies[header] = Study(shown, shown.comparison, (), (*findings.notes, *reused))
    if folder:
        results = {header: _result(study) for header, study in studies.items()}
        places = target_folders(folder, targets)
        written = write_reports(
            {place: studies[header].findings for header, place in places.items()}, folder, documents=running,
            protect=protect, extra={records.NAME: msgspec.structs.replace(record, results=results).dumps()},
            earlier=_earlier_places(folder), progress=progress,
        )  # fmt: skip
        if running.no_rows:
            store.clear()
        for header, place in places.items():
            files = tuple(path for path in written if place in path.parents or path.parent == folder)
            studies[header] = replace(
                studies[header], files=files, notes=(*studies[header].notes, *strays(place, files))
            )
    return studies[targets[0]] if isinstance(target, str) else studies


def replay(record: PathLike, out: PathLike | None = None, table: Any = None, **running: Any) -> dict[str, Study]:
    """Run again the study that wrote `record`, a study.json, and note whether it gave the same formulas.

    The data is the recorded file, or `table` if that has moved or was never a file; it must hash the same.
    Other keywords are `compare`'s `jobs`, `scheduler`, `word`, `progress` and `stop`.
    """
    path = Path(record, records.NAME) if Path(record).is_dir() else Path(record)
    recorded = records.read_record(path)
    if out is not None and Path(out).resolve() == path.parent.resolve():
        raise FormulaFitError("A replay would overwrite the study that it repeats. Choose another output folder.")
    if table is None and not (table := path.parent / (recorded.data.path or "")).is_file():
        raise FormulaFitError(f"The study's data ({recorded.data.path or 'never a file'}) was not found. Give it too.")
    reading = recorded.data.reading
    found = records.source_of(load_table(table, make_settings(ReadOptions, reading)), reading, Path())
    # An unchanged file is the same data, even if another version read it a little differently.
    same_file = found.file_sha256 is not None and found.file_sha256 == recorded.data.file_sha256
    if not same_file and found.table_sha256 != recorded.data.table_sha256:
        raise FormulaFitError(
            "This is not the table that the study used: its hash differs. Give the table as it was then, "
            "or run a new study with `compare`."
        )
    studies = compare(table, recorded.targets, out, reading=reading, **recorded.options, **running)
    return {h: replace(s, notes=(*s.notes, _sameness(recorded, h, s))) for h, s in studies.items()}


def _earlier_places(out: Path) -> list[Path]:
    with suppress(FormulaFitError):
        return list(target_folders(out, records.read_record(out / records.NAME).targets).values())
    return []


def _result(study: Study) -> records.Result:
    return records.Result(study.recommendation, {k: records.formula_hash(model) for k, model in study.models.items()})


def _sameness(recorded: records.Record, target: str, study: Study) -> str:
    before, now = recorded.results.get(target, records.Result("", {})), _result(study)
    if before == now:
        return "The replay gave the same formulas and the same recommendation as the record."
    labels = [k for k in {**before.formulas, **now.formulas} if before.formulas.get(k) != now.formulas.get(k)]
    changed = {name: was for name, was in recorded.versions.items() if records.all_versions().get(name) != was}
    cause = f" The record was made with {records.listed(changed)}." if changed else ""
    if recorded.version == 1:
        cause += " That version split the rows in another way. Its own models are still in its folder, and load."
    return f"The replay differs from the record in: {', '.join(labels) or 'the recommendation'}.{cause}"
