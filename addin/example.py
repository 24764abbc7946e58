"""The example workbook, which uses every function on the demo table."""

import csv
import io
from pathlib import Path
from typing import Any

import numpy as np
import xlsxwriter
from xlsxwriter.utility import xl_cell_to_rowcol

from formulafit.addin.arguments import read_model
from formulafit.addin.block import MAX_BLOCK_ROWS, TITLE
from formulafit.addin.cells import FAILURE, Caller, Cells, as_cells
from formulafit.addin.functions import FUNCTIONS, call
from formulafit.core.errors import FormulaFitError
from formulafit.core.saving.files import write_file
from formulafit.tables.demo import DEMO_CREDIT, DEMO_FILE

FILE_NAME = "formulafit-example.xlsx"
MODEL_FILE = "formulafit-example-model.json"

_SETTINGS: Cells = [["Target", "strength"], ["Family", "m5p"], ["Options", "min_instances=60"]]
_MIXES = [
    [350, 0, 0, 175, 5, 1000, 780, 28],
    [300, 100, 0, 180, 6, 980, 760, 28],
    [280, 0, 110, 165, 9, 1010, 790, 7],
    [280, 0, 110, 165, 9, 1010, 790, 90],
    [620, 0, 0, 175, 5, 1000, 700, 28],
]
_PROBLEM: list[list[Any]] = [
    ["input", "cost", "density (kg/m³)", "min", "max", "fixed", "tolerance"],
    ["cement", 0.13, 3150, 200, 450],
    ["slag", 0.1, 2900],
    ["fly ash", 0.06, 2300],
    ["water", 0.002, 1000, 150, 200],
    ["superplasticizer", 1.8, 1100, None, None, None, 0.03],
    ["coarse aggregate", 0.018, 2680, None, None, None, 0.02],
    ["fine aggregate", 0.015, 2640, None, None, None, 0.02],
    ["age", None, None, None, None, 28],
    [],
    ["minimize", "cost"],
    ["tolerance", 0.01],
    ["define", "binder", "cement + slag + fly_ash"],
    ["define", "air", 0.02],
    ["define", "yield", "volume + air"],
    ["define", "sand_share", "fine_aggregate/(fine_aggregate + coarse_aggregate)"],
    ["requirement", "strength >= 30"],
    ["constraint", "yield == 1"],
    ["constraint", "binder >= 300"],
    ["constraint", "water/cement <= 0.65"],
    ["constraint", "water/binder <= 0.55"],
    ["constraint", "superplasticizer <= 0.015*binder"],
    ["constraint", "superplasticizer >= 0.08*(195 - water)"],
    ["constraint", "fly_ash <= 0.35*binder"],
    ["constraint", "slag <= 0.5*binder"],
    ["constraint", "0.38 <= sand_share <= 0.48"],
]
# Rows of the problem's range that are left free for the user's own constraints.
_SPARE_ROWS = 10
# What a batch weighs out, with each aggregate's free moisture as a share of its saturated surface-dry weight.
_WEIGHED = {"cement": 0, "slag": 0, "fly_ash": 0, "superplasticizer": 0, "coarse_aggregate": 0.005}
_WEIGHED |= {"fine_aggregate": 0.04, "water": 0}
_BATCH = 2.5
_START = (
    "Every formulafit function, on 1,030 concrete tests. The formulas need the add-in: formulafit addin install",
    "The sheet Train holds the model block. Its name is Model, and the other sheets refer to it.",
    "Change the blue cells and see what follows. For one short formula, make the family gp and the options "
    "max_size=30; FF_LEAF then has no leaves to name.",
    "In LibreOffice a result keeps its size. If one outgrows it, delete it and enter it again with Ctrl+Shift+Enter.",
)
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "note": {"font_color": "#595959"},
    "header": {"bold": True, "bg_color": "#E7E6E6", "text_wrap": True, "valign": "top"},
    "given": {"font_color": "#0000FF", "align": "left"},
    "share": {"font_color": "#0000FF", "align": "left", "num_format": "0.0%"},
    "weight": {"bold": True, "align": "left", "num_format": "0.0"},
    "result": {"align": "left"},
    "rounded": {"align": "left", "num_format": "0.000"},
    "any": {"align": "left", "text_wrap": True, "valign": "top"},
    "long": {"text_wrap": True, "valign": "top"},
}


def _style(function: str, value: Any) -> str:
    if function == "FF_OPTIMIZE":
        # Any row may come to hold a note or a batch weight.
        return "any"
    # Coefficients keep every digit, so that they give the prediction.
    return "rounded" if isinstance(value, float) and value % 1 and function != "FF_COEFFICIENTS" else "result"


class _Example:
    """Writes formulas together with their results, so that the workbook reads well before it is calculated."""

    def __init__(self, content: io.BytesIO, folder: Path) -> None:
        self.book = xlsxwriter.Workbook(content, {"in_memory": True, "strings_to_formulas": False})
        self.styles = {name: self.book.add_format(style) for name, style in _STYLES.items()}
        self.caller = Caller(str(folder))
        # The value of each reference that a formula uses.
        self.values: dict[str, Any] = {"": None}
        self.places: dict[str, str] = {}
        self.sheet: Any = None

    def add_sheet(self, name: str, note: str, *widths: float) -> None:
        self.sheet = self.book.add_worksheet(name)
        self.sheet.write_string("A1", name, self.styles["title"])
        self.sheet.write_string("A2", note, self.styles["note"])
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            self.sheet.set_column(column, column, width)

    def put(self, cell: str, rows: Any, style: str | None = None) -> None:
        top, left = xl_cell_to_rowcol(cell)
        for number, row in enumerate(rows):
            self.sheet.write_row(top + number, left, row, self.styles.get(style or ""))

    def show(self, cell: str, name: str, *arguments: str, headed: bool = False) -> Cells:
        """Enter a function in a cell. Arguments are references in `values`, or literals."""
        values = [self.values[a] if a in self.values else a[1:-1] if a[0] == '"' else float(a) for a in arguments]
        rows = call(name, values, self.caller)
        if str(rows[0][0]).startswith(FAILURE):
            raise FormulaFitError(f"The example's {name} failed: {str(rows[0][0]).removeprefix(FAILURE)}")
        top, left = xl_cell_to_rowcol(cell)
        # LibreOffice does not spill, so a block is given all the rows that it can need.
        height = MAX_BLOCK_ROWS if rows[0][0] == TITLE else len(rows)
        shown: list[Any] = [*rows, *[[""] * len(rows[0])] * (height - len(rows))]
        first = "header" if headed else "long" if name == "FF_FORMULA" else _style(name, rows[0][0])
        self.sheet.write_dynamic_array_formula(
            top, left, top + height - 1, left + len(rows[0]) - 1, f"={name}({','.join(arguments)})",
            self.styles[first], rows[0][0],
        )  # fmt: skip
        for number, row in enumerate(shown):
            for column, value in enumerate(row):
                if number or column:
                    style = "header" if headed and not number else _style(name, value)
                    self.sheet.write(top + number, left + column, value, self.styles[style])
        self.places.setdefault(name, f"'{self.sheet.name}'!{cell}")
        return rows

    def page(self, title: str, name: str, *arguments: str, widths: tuple[float, ...], headed: bool = True) -> Cells:
        """A sheet for one function."""
        self.add_sheet(title, f"{name}: {FUNCTIONS[name].summary}", *widths)
        return self.show("A4", name, *arguments, headed=headed)


def _train(example: _Example, folder: Path) -> list[str]:
    headers, *rows = csv.reader(DEMO_FILE.read_text(encoding="utf-8").splitlines())
    example.add_sheet("Data", DEMO_CREDIT, *[16] * len(headers))
    example.put("A4", [headers], "header")
    example.put("A5", numbers := [list(map(float, row)) for row in rows], "result")
    example.sheet.freeze_panes(4, 0)
    example.book.define_name("Tests", f"=Data!$A$4:$I${4 + len(rows)}")
    example.values["Tests"] = [headers, *numbers]

    example.add_sheet("Train", f"FF_TRAIN: {FUNCTIONS['FF_TRAIN'].summary}", 20, 110)
    example.put("A4", [row[:1] for row in _SETTINGS])
    example.put("B4", [row[1:] for row in _SETTINGS], "given")
    example.values |= {f"B{number}": row[1] for number, row in enumerate(_SETTINGS, 4)}
    example.values["Model"] = block = example.show("A8", "FF_TRAIN", "Tests", "B4", "B5", "B6")
    example.book.define_name("Model", f"=Train!$A$8:$B${7 + MAX_BLOCK_ROWS}")
    if not (folder / MODEL_FILE).exists():
        read_model(as_cells(block), example.caller).front[0].save(folder / MODEL_FILE)
    return headers[:-1]


def _predict(example: _Example, headers: list[str]) -> None:
    example.add_sheet(
        "Predict", "One result for each mix. The last has more cement than any test.", *[15] * 11, 50, 9, 14, 34
    )
    results = ["FF_PREDICT", "FF_INTERVAL 90% low", "90% high", "Doubts", "FF_LEAF", "FF_IN_RANGE", "Why not"]
    example.put("A4", [[*headers, *results]], "header")
    example.put("A5", _MIXES, "given")
    example.values |= {"A4:H9": [headers, *_MIXES], '"B4:B11"': "B4:B11"}
    for cell, name in {"I5": "FF_PREDICT", "J5": "FF_INTERVAL", "M5": "FF_LEAF", "N5": "FF_IN_RANGE"}.items():
        example.show(cell, name, "Model", "A4:H9")
    note = "FF_FORMULA: copy B13, paste it in another cell of this sheet as values, then press F2 and Enter."
    example.add_sheet("Formula", note, 26, 120)
    example.put("A4", [[header] for header in headers])
    example.put("B4", [[value] for value in _MIXES[0]], "given")
    example.sheet.set_row(12, 160)
    example.show("B13", "FF_FORMULA", "Model", '"B4:B11"')


def _design(example: _Example) -> None:
    note = "FF_OPTIMIZE: batch weights for the cheapest 1 m³. Prices per kg, densities and limits are examples."
    example.add_sheet("Design", note, 17, 12, 12, 7, 7, 7, 12, 3, 64, *[10] * 4)
    example.put("A4", _PROBLEM[:1], "header")
    example.put("A5", [*_PROBLEM[1:], *[[None] * 3] * _SPARE_ROWS], "given")
    example.values[area := f"A4:G{3 + len(_PROBLEM) + _SPARE_ROWS}"] = _PROBLEM
    _batch(example, example.show("I4", "FF_OPTIMIZE", "Model", area, "", "Tests"))


def _batch(example: _Example, design: Cells) -> None:
    """The design as it is weighed out, in plain formulas."""
    note = "One batch of the design, whose aggregates are surface-dry. Their free moisture comes off the water."
    example.add_sheet("Batch", note, 20, 14, 14, 14)
    sheet, styles = example.sheet, example.styles
    example.put("A4", [["Batch (m³)"]])
    example.put("B4", [[_BATCH]], "given")
    example.put("A6", [["Material", "Design (kg/m³)", "Free moisture", "Weigh out (kg)"]], "header")
    # As VLOOKUP does, take the first row of each name.
    amounts: dict[Any, Any] = {row[0]: row[1] for row in reversed(design)}
    last = 5 + len(_WEIGHED)
    for row, (name, moisture) in enumerate(_WEIGHED.items(), 7):
        text, value = f"B{row}*(1+C{row})", amounts[name] * (1 + moisture)
        if name == "water":
            text = f"(B{row}-SUMPRODUCT(B7:B{last},C7:C{last}))"
            value -= sum(amounts[other] * share for other, share in _WEIGHED.items())
        sheet.write_string(f"A{row}", name)
        sheet.write_formula(f"B{row}", f"=VLOOKUP(A{row},Design!$I:$J,2,FALSE)", styles["result"], amounts[name])
        if moisture:
            sheet.write_number(f"C{row}", moisture, styles["share"])
        sheet.write_formula(f"D{row}", f"=$B$4*{text}", styles["weight"], _BATCH * value)


def _check(example: _Example, headers: list[str]) -> None:
    """Made-up results, since the demo table has no dates."""
    mixes = [_MIXES[day % 4] for day in range(60)]
    predicted = np.array(call("FF_PREDICT", [example.values["Model"], [headers, *mixes]])).ravel()
    measured = predicted + np.random.default_rng(0).normal(0, 3, 60) - 8 * (np.arange(60) >= 40)
    days = (np.datetime64("2025-01-06") + np.arange(60)).astype(str).tolist()
    rows = [[day, *mix, value] for day, mix, value in zip(days, mixes, measured.round(1).tolist(), strict=True)]
    top = ["Cast date", *example.values["Tests"][0]]
    example.add_sheet("Results", "Made-up results of four mixes, which fall by 8 MPa from 2025-02-15.", *[16] * 10)
    example.put("A4", [top], "header")
    example.put("A5", rows, "given")
    example.values[area := "Results!A4:J64"] = [top, *rows]
    example.page("Check", "FF_CHECK", "Model", area, widths=(22, 135, *[11] * 8), headed=False)
    chart = example.book.add_chart({"type": "line"})
    for column, colour in zip("GHIJ", ("#0072B2", "#D55E00", "gray", "gray"), strict=True):
        series = {"name": f"=Check!${column}$4", "values": f"=Check!${column}$5:${column}$64"}
        chart.add_series({**series, "categories": "=Check!$D$5:$D$64", "line": {"color": colour, "width": 1.5}})
    chart.set_title({"name": "CUSUM"})
    chart.set_x_axis({"label_position": "low"})
    example.sheet.insert_chart("B17", chart, {"x_scale": 1.5})
    example.page("Recalibrated", "FF_RECALIBRATE", "Model", area, '"since=2025-02-15"', widths=(20, 110), headed=False)


def write_example(folder: Path) -> Path:
    """Write the workbook, and the model file that it loads. One that is there may have been edited, so it stays."""
    if (path := folder / FILE_NAME).exists():
        return path
    content = io.BytesIO()
    example = _Example(content, folder.absolute())
    example.add_sheet("Start", "", 18, 110)
    start = example.sheet
    _predict(example, headers := _train(example, folder))
    example.page("Scores", "FF_METRICS", "Model", widths=(20, 14, 14, 62))
    example.page("Sizes", "FF_FRONT", "Model", widths=(8, 14, 14, 14, 9, 110))
    example.page("Coefficients", "FF_COEFFICIENTS", "Model", widths=(7, *[15] * 9, 80))
    example.add_sheet("Linear", "The block of a linear model, for the sheet ANOVA.", 20, 110)
    example.values["LinearModel"] = example.show("A4", "FF_TRAIN", "Tests", '"strength"', '"linear"')
    example.book.define_name("LinearModel", f"=Linear!$A$4:$B${3 + MAX_BLOCK_ROWS}")
    example.page("ANOVA", "FF_ANOVA", "LinearModel", widths=(22, *[15] * 8), headed=False)
    example.page("Sensitivity", "FF_SENSITIVITY", "Model", widths=(26, *[14] * 6))
    example.page("Audit", "FF_AUDIT", "Model", widths=(11, 26, 17, 19, 125, 100))
    example.page("Tidied", "FF_TIDY", "Model", "Tests", widths=(20, 110), headed=False)
    example.page(
        "Safety", "FF_SAFETY", "Model", "Tests", '"variation=water=0.03"', widths=(16, *[12] * 6), headed=False
    )
    _design(example)
    _check(example, headers)
    abrams = '"A / B^(water/cement) * ln(age + 1)"', "Tests", '"strength"', '"A=30; B=4"'
    example.page("Own formula", "FF_MODEL", *abrams, widths=(20, 110), headed=False)
    example.page("Saved model", "FF_LOAD", f'"{MODEL_FILE}"', widths=(20, 110), headed=False)
    example.page("LaTeX", "FF_LATEX", "Model", widths=(130,), headed=False)
    example.page("Python", "FF_PYTHON", "Model", widths=(130,), headed=False)
    example.page("Families", "FF_FAMILIES", widths=(10, 10, 100, 38, 150))

    example.sheet = start
    example.put("A3", [[line] for line in _START])
    example.put("A8", [["Function", "What it gives"]], "header")
    for row, function in enumerate(FUNCTIONS.values(), 8):
        start.write_url(row, 0, f"internal:{example.places[function.name]}", string=function.name)
        start.write_string(row, 1, function.summary)
    example.book.close()
    return write_file(path, content.getvalue())
