"""Excel: a workbook, one formula to paste, and a workbook of several models."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from formulafit.core.exporter import Exporter
from formulafit.core.hookspecs import hookimpl
from formulafit.exporters.excel.settings import FormulaSettings, StudySettings, WorkbookSettings

if TYPE_CHECKING:
    from formulafit.core.model import Model


def _workbook(model: Model, settings: WorkbookSettings) -> bytes:
    from formulafit.exporters.excel.workbook import write_workbook

    return write_workbook(model, settings)


def _read(path: Path) -> Model:
    from formulafit.exporters.excel.reading import read_model

    return read_model(path)


def _formula(model: Model, settings: FormulaSettings) -> str:
    from formulafit.exporters.excel.pasted import write_formula

    return write_formula(model, settings)


def _study(model: Model, settings: StudySettings) -> bytes:
    from formulafit.exporters.excel.study import write_study

    return write_study(model, settings)


@hookimpl
def formulafit_exporters() -> list[Exporter]:
    return [
        Exporter(
            "excel",
            "A macro-free workbook: a calculator, the equation, the data and live scores.",
            ".xlsx",
            _workbook,
            WorkbookSettings,
            standard=True,
            read=_read,
        ),
        Exporter("excel-formula", "One Excel formula, as text to paste.", ".txt", _formula, FormulaSettings),
        Exporter("excel-study", "A workbook of several models, side by side.", ".xlsx", _study, StudySettings),
    ]
