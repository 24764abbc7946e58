"""The buttons, from which Excel's ribbon, Calc's menu and their help are made."""

from typing import NamedTuple

# The defined names that buttons give to the blocks that they write.
NAME_PREFIX = "FF_Model_"


class Button(NamedTuple):
    label: str
    macro: str
    icon: str
    help: str

    @property
    def item(self) -> str:
        """Its name in Calc's menu."""
        return self.label.lower().replace(" ", "_")


RIBBON = {
    "Find": (
        Button(
            "Workbench",
            "FormulaFitWorkbench",
            "ChartTypeXYScatterInsertGallery",
            "Opens the selected table in your browser, where you can watch the search and try each formula. "
            "Nothing leaves this computer.",
        ),
        Button(
            "Train",
            "FormulaFitTrain",
            "FunctionWizard",
            "Finds a formula for the selected table, and puts its model block on a new sheet.",
        ),
        Button(
            "Compare",
            "FormulaFitCompare",
            "ChartTypeColumnInsertGallery",
            "Compares every family on the selected table in the background, then opens the report. "
            "The recommended model goes on a new sheet.",
        ),
    ),
    "Use": (
        Button(
            "Add column",
            "FormulaFitAddColumn",
            "TableColumnsInsertRight",
            "Puts native formulas in the first empty column beside the selected table. They work without the add-in.",
        ),
        Button(
            "Freeze",
            "FormulaFitFreeze",
            "Lock",
            "Copies a model block to a new sheet as plain values, which no change to the data can alter.",
        ),
    ),
    "Export": (
        Button("Workbook", "FormulaFitExportWorkbook", "ExportExcel", "Saves a model as a workbook with a calculator."),
        Button("LaTeX", "FormulaFitExportLatex", "ExportTextFile", "Saves a model as a LaTeX document."),
        Button("Python", "FormulaFitExportPython", "ViewCode", "Saves a model as a Python module."),
    ),
    "Learn": (Button("Help", "FormulaFitHelp", "Help", "Opens a page on the functions, options and families."),),
}
