"""The folder of files that a study or a report leaves behind."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from formulafit.core.commandline import typed
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Progress
from formulafit.core.host import host
from formulafit.core.saving.files import PathLike, write_folder
from formulafit.core.saving.inventory import NAME, file_digest, read_inventory
from formulafit.core.wording.messages import some
from formulafit.reports.document import Report
from formulafit.reports.findings import Findings
from formulafit.reports.joint import joint_report
from formulafit.storing.folder import Outputs
from formulafit.study.options import Documents


def wants_word(word: bool | None) -> bool:
    installed = find_spec("pypandoc") is not None
    if word and not installed:
        # The Windows installer's Python is not on the path, and a bare pip would be another's.
        command = typed([sys.executable, "-m", "pip", "install", "formulafit[word]"])
        raise FormulaFitError(f"A Word document needs pandoc. Install it with: {command}")
    return installed if word is None else word


def main_paths(folder: Path, word: bool) -> list[Path]:
    return [folder / name for name in ("report.html", "report.tex", "study.xlsx", *["report.docx"] * word)]


def write_reports(
    reports: Mapping[Path, Findings],
    folder: Path,
    *,
    documents: Documents,
    protect: Sequence[PathLike],
    extra: Mapping[str, bytes] | None = None,
    earlier: Iterable[Path] = (),
    progress: Progress | None = None,
) -> list[Path]:
    """Write each report into its place within `folder`, and the `extra` files, all as one change.

    `earlier` are the places of the study that is there.
    """
    outputs, columns = Outputs(), [column for findings in reports.values() for column in findings.columns]
    for place, findings in reports.items():
        if progress:
            progress(None, f"Writing the report on {findings.recommended.model.target.header.strip()}")
        _add_report(
            outputs, Report(findings, documents, columns), "" if place == folder else f"{place.name}/", documents
        )
    if len(reports) > 1:
        _add_joint(outputs, list(reports.values()), documents)
    contents = {**outputs.contents, **(extra or {})}
    written = write_folder(folder, "report", contents, protect=protect, earlier=_listed_apart(folder, earlier))
    outputs.raise_failures(folder)
    return written


def strays(place: Path, written: Sequence[Path]) -> list[str]:
    """A note on the user's files that could be taken for results."""
    patterns = ("report.pdf", "report.docx", "models/*", "figures/*")
    others = [path for pattern in patterns for path in sorted(place.glob(pattern))]
    stale = [path.relative_to(place).as_posix() for path in others if path not in written]
    return [f"In the folder, but not results of this run: {some(stale, 5)}."] * bool(stale)


def _add_report(outputs: Outputs, report: Report, prefix: str, documents: Documents) -> None:
    findings = report.findings
    if findings.comparison:
        for entry in findings.entries:
            outputs.add_model_file(entry.model, f"{prefix}models/{entry.label}.json")
        outputs.add_model(findings.recommended.model, f"{prefix}recommended/")
    outputs.contents |= {f"{prefix}figures/{name}": content for name, content in report.figures.items()}
    outputs.add(f"{prefix}report.html", report.html)
    outputs.add(f"{prefix}report.tex", report.tex)
    outputs.add(f"{prefix}study.xlsx", partial(_workbook, findings, report))
    if wants_word(documents.word):
        outputs.add(f"{prefix}report.docx", report.word)


def _add_joint(outputs: Outputs, studies: Sequence[Findings], documents: Documents) -> None:
    report, exporter = joint_report(studies), host().exporter("excel-study")
    models = {found.recommended.model.target.symbol: found.recommended.model.without_rows() for found in studies}
    # An input is described by a model that uses it, as the others keep only a rough range.
    inputs = {c.header: c for part in ("inputs", "used") for model in models.values() for c in getattr(model, part)}
    first = replace(next(iter(models.values())), inputs=tuple(inputs.values()))
    outputs.add("report.html", report.html)
    outputs.add("report.tex", report.tex)
    outputs.add("study.xlsx", partial(exporter.write, first, exporter.settings(models=models, tables=report.tables)))
    if wants_word(documents.word):
        outputs.add("report.docx", report.word)


def _listed_apart(folder: Path, places: Iterable[Path]) -> dict[str, str]:
    """With inventories of version 1, a study of several targets had one in each target's folder."""
    listed: dict[str, str] = {}
    for place in set(places) - {folder}:
        with suppress(OSError, KeyError):
            files = {**read_inventory(place).sets["report"], NAME: file_digest(place / NAME)}
            listed |= {f"{place.name}/{name}": digest for name, digest in files.items()}
    return listed


def _workbook(findings: Findings, report: Report) -> str | bytes:
    exporter = host().exporter("excel-study")
    models = {entry.name: entry.model for entry in findings.entries}
    return exporter.write(findings.recommended.model, exporter.settings(models=models, tables=report.sheets()))
