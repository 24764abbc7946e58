"""The folder of files that a study or a report leaves behind."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from formulafit.core.errors import FormulaFitError
from formulafit.core.files import PathLike, write_file, write_files
from formulafit.core.host import host
from formulafit.core.modelfile import dumps
from formulafit.reports.document import Report
from formulafit.reports.findings import Findings
from formulafit.storing.folder import save_all
from formulafit.study.inventory import keep_inventory, remove_earlier


def wants_word(word: bool | None) -> bool:
    installed = find_spec("pypandoc") is not None
    if word and not installed:
        raise FormulaFitError("A Word document needs pandoc. Install it with: pip install 'formulafit[word]'")
    return installed if word is None else word


def main_paths(folder: Path, word: bool) -> list[Path]:
    return [folder / name for name in ("report.html", "report.tex", "study.xlsx", *["report.docx"] * word)]


def write_study(
    findings: Findings, folder: Path, *, word: bool, protect: Sequence[PathLike]
) -> tuple[list[Path], list[str]]:
    """The files written, and notes on the folder. An output that fails does not cost the others."""
    written: list[Path] = []
    failures: list[str] = []

    def attempt(name: str, write: Callable[[Path], Path | list[Path]]) -> None:
        try:
            done = write(folder / name)
            written.extend(done if isinstance(done, list) else [done])
        except FormulaFitError as error:
            failures.append(f"{name} was not written. {error}")

    def save(path: Path, contents: dict[str, bytes]) -> list[Path]:
        write_files({path / name: content for name, content in contents.items()}, protect=protect)
        return [path / name for name in contents]

    remove_earlier(folder, protect)
    try:
        if findings.comparison:
            attempt("models", lambda path: save(path, {f"{e.label}.json": dumps(e.model) for e in findings.entries}))
            attempt("recommended", lambda path: save_all(findings.recommended.model, path, protect=protect))
        report = Report(findings)
        attempt("figures", lambda path: save(path, report.figures))
        attempt("report.html", lambda path: write_file(path, report.html(), protect=protect))
        attempt("report.tex", lambda path: write_file(path, report.tex(), protect=protect))
        attempt("study.xlsx", lambda path: write_file(path, _workbook(findings, report), protect=protect))
        if word:
            attempt("report.docx", lambda path: write_file(path, report.word(), protect=protect))
    finally:
        keep_inventory(folder, written)
    if failures:
        raise FormulaFitError(f"{' '.join(failures)} The other files are in {folder}.")
    patterns = ("report.pdf", "report.docx", "models/*", "figures/*")
    others = [path for pattern in patterns for path in sorted(folder.glob(pattern))]
    stale = [path.relative_to(folder).as_posix() for path in others if path not in written]
    more = f" and {len(stale) - 5} more" * (len(stale) > 5)
    return written, [f"In the folder, but not results of this run: {', '.join(stale[:5])}{more}."] * bool(stale)


def _workbook(findings: Findings, report: Report) -> str | bytes:
    exporter = host().exporter("excel-study")
    models = {entry.label: entry.model for entry in findings.entries}
    return exporter.write(findings.recommended.model, exporter.settings(models=models, tables=report.sheets()))
