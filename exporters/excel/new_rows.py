"""The sheet on which users paste rows to predict, with their measured values if they have them."""

import re
from collections import Counter

from xlsxwriter.utility import xl_rowcol_to_cell

from formulafit.core.columns import Column
from formulafit.core.table.values.cells import text_key
from formulafit.exporters.excel import doubts, intervals
from formulafit.exporters.excel.book import Book, column_width
from formulafit.exporters.excel.guards import Guards, broken
from formulafit.exporters.excel.inputs import any_outside, drop_down, level_lists
from formulafit.exporters.excel.plan import Plan, checked
from formulafit.exporters.excel.region import is_far
from formulafit.exporters.excel.rows import HELPER_WIDTH, fill, in_row, placed_in_row
from formulafit.exporters.excel.styles import FINE, TEXT, WARNING, number_format, range_format
from formulafit.exporters.excel.syntax import combined, ranges, text_literal

# The headings lie just above the first row, so that a table can be pasted with its own.
PANEL, UNIT, LOW, HIGH, HEADINGS, FIRST = 2, 6, 7, 8, 9, 10
# A number in the first column is a date if it lies between 1990 and 2100.
EARLIEST, LATEST = 32_874, 73_050
GUARD = "Columns_in_order"
MISPLACED = "Columns are out of place"
_SPARE = 2
# One formula can search this many blocks of neighbouring columns.
_MOST_RUNS = 25
_PRINTED_ROWS = 20


class NewRows:
    """Empty rows with formulas. They have all the table's inputs, so that a block of it pastes straight in.

    A formula reads only its own row, which lets users sort. `helpers` more columns are kept free at the right.
    """

    def __init__(self, book: Book, plan: Plan, count: int, helpers: int) -> None:
        model = plan.model
        self.plan, self.model, self.count, self.last = plan, model, count, HEADINGS + count
        self.bounds = intervals.bounds(model)
        self._watched = {column.header: column for column in model.watched if column.low is not None}
        offered = (*model.inputs, *(c for c in model.conditions if not c.is_category))
        self.inputs = [self._watched.get(c.header, c) for c in offered]
        self.measured = 1 + len(self.inputs)
        # A paste that is wide enough to reach the formulas has to cross the narrow column before them.
        self._edge = self.measured + 1 + _SPARE
        results = ["Predicted", *self.bounds, "Residual", *["Leaf"] * bool(plan.leaf_table), "Check"]
        self.at = {label: column for column, label in enumerate(results, start=self._edge + 1)}
        self.working = self.at["Check"] + 1
        self.free = self.working + len(plan.cells)
        widths = [12, *(column_width(c.header) for c in self.inputs), 12, *[7] * _SPARE, 1]
        widths += [*[11] * (len(results) - 1), 27, *[HELPER_WIDTH] * (len(plan.cells) + helpers)]
        self.sheet = book.sheet("New rows", widths, grid=True)
        self.sheet.mark_for_use()
        # The text at the top takes these columns, and leaves the rest for a chart.
        half = min(sum(widths[: self.working]) / 2, 100)
        self.text_end = next(at for at in range(self.working) if sum(widths[: at + 1]) >= half)

    def column(self, position: int) -> str:
        """With its heading, so that a row inserted just below that is inside."""
        return self.sheet.reference(HEADINGS, position, self.last, position)

    def write(self, guards: Guards) -> None:
        sheet, count = self.sheet, self.count
        note = "Paste values under the dark headings, in their order; Measured is optional. "
        note += f"{count:,} rows are ready; for more, insert copies of a whole row. "
        note += f"Only the first {_PRINTED_ROWS} print." * (count > _PRINTED_ROWS)
        sheet.title("Predict new rows", note, last=self.text_end)
        for row, label in ((UNIT, "Unit"), (LOW, "Minimum"), (HIGH, "Maximum")):
            sheet.band(row, 0, self.working - 1, "muted note", label)
        sheet.headings(HEADINGS, 0, ["Date or label", *(column.header for column in self.inputs), "Measured"])
        sheet.headings(HEADINGS, self.measured + 1, ["Notes"] * _SPARE, "centre muted")
        sheet.headings(HEADINGS, self._edge + 1, list(self.at), "centre accent")
        sheet.headings(HEADINGS, self.working, [cell.label for cell in self.plan.cells], "centre muted")
        # The filter's buttons take up the last line.
        sheet.height(HEADINGS, sheet.heights[HEADINGS] + 14)
        for position in (self.measured, *range(self._edge + 1, self.at["Residual"] + 1)):
            sheet.put(UNIT, position, self.model.target.unit, "muted note right")
        if intervals.LOWER in self.at:
            sheet.put(HIGH, self.at[intervals.LOWER], "the one to sign", "muted note right shrink")
        dates = f"[<{EARLIEST}]General;[>{LATEST}]General;yyyy\\-mm\\-dd"
        sheet.page.set_column(0, 0, sheet.widths[0], sheet.book.format("left", dates))
        self._input_columns()
        self._formulas()
        guards.add(GUARD, faults=[*broken(self.plan.guard), *self._misplaced()])
        sheet.define("New_inputs", FIRST, 1, self.last, len(self.inputs))
        sheet.define("New_measured", FIRST, self.measured, self.last, self.measured)
        sheet.define("New_predictions", FIRST, self.at["Predicted"], self.last, self.at["Predicted"])
        sheet.page.autofilter(HEADINGS, 0, self.last, len(sheet.widths) - 1)
        sheet.page.freeze_panes(FIRST, 1)
        sheet.page.set_selection(FIRST, 1, FIRST, 1)
        sheet.page.repeat_rows(HEADINGS)
        sheet.print_across(self.working, 1)
        # Excel prints every row that has a formula, however blank it looks.
        sheet.page.print_area(0, 0, min(self.last, HEADINGS + _PRINTED_ROWS), self.working - 1)

    def _formulas(self) -> None:
        sheet, plan, blanks = self.sheet, self.plan, [""] * self.count
        placed, digits = placed_in_row(plan, self.inputs, 1, self.working, GUARD), number_format(self.model.target)
        p, y = in_row(self.at["Predicted"]), in_row(self.measured)
        empty = f"COUNTA({in_row(1)}:{in_row(len(self.inputs))})=0"
        check = f'IF(ISERROR({p}),"The formula is undefined",{self._doubts(p)})'
        fault = f'IF({plan.guard},"{MISPLACED}","{doubts.MOVED}")' if plan.guard else f'"{MISPLACED}"'
        formulas = {label: (bound.formula(p), "result") for label, bound in self.bounds.items()}
        formulas["Predicted"] = placed.prediction, "result bold"
        formulas["Residual"] = f'IF(COUNT({y},{p})=2,{y}-{p},"")', "result"
        check = f'IF({GUARD},IF({placed.complete},{check},"Missing or invalid input"),{fault})'
        formulas["Check"] = check, "result indent"
        if table := plan.leaf_table:
            leaf = in_row(self.working + plan.leaf_row)
            formulas["Leaf"] = f'IF(ISNUMBER({leaf}),INDEX({table.column(1)},{leaf}),"")', "result centre"
        for label, (text, style) in formulas.items():
            fill(sheet, FIRST, self.at[label], checked(f'IF({empty},"",{text})'), blanks, style, digits)
        for offset, text in enumerate(placed.cells):
            text = f'IF({empty},"",{text})' if offset <= plan.gate else text
            fill(sheet, FIRST, self.working + offset, text, blanks, "grey")
        area, cell = (FIRST, self.working - 1, self.last, self.working - 1), xl_rowcol_to_cell(FIRST, self.working - 1)
        sheet.highlight(area, f'OR({cell}="In range",{cell}="OK")', FINE)
        sheet.highlight(area, f'AND({cell}<>"",{cell}<>"In range",{cell}<>"OK")', WARNING)

    def _doubts(self, prediction: str) -> str:
        ranged = [at for at, c in enumerate(self.inputs, start=1) if c in self.model.used and c.low is not None]
        limits = [ranges([xl_rowcol_to_cell(row, at, row_abs=True) for at in ranged]) for row in (LOW, HIGH)]
        tests = [any_outside(ranges([in_row(at) for at in ranged]), *limits)] if ranged else []
        for at, column in enumerate(self.inputs, start=1):
            if column.header in self._watched:
                x, low, high = in_row(at), *(xl_rowcol_to_cell(row, at, row_abs=True) for row in (LOW, HIGH))
                tests.append(f"AND(ISNUMBER({x}),OR({x}<{low},{x}>{high}))")
        far = is_far(self.plan, {column.header: in_row(at) for at, column in enumerate(self.inputs, start=1)})
        outside = combined("OR", tests) if tests else ""
        return doubts.doubts(self.model, prediction, outside, far, "In range" if ranged else "OK")

    def _misplaced(self) -> list[str]:
        """Counts of what shows a bad paste: cells in the narrow column, and headings above another input's numbers."""
        columns: list[Column] = [*self.inputs, self.model.target]
        numbers = [at for at, c in enumerate(self.inputs, start=1) if c in self.model.used and not c.is_category]
        starts, ends = ([at for at in numbers if at + step not in numbers] for step in (-1, 1))
        runs = list(zip(starts, ends, strict=True))[:_MOST_RUNS]
        spellings = Counter(column.header.casefold() for column in columns)
        faults = [f"COUNTA({self.column(self._edge)})"]
        for at, column in enumerate(columns, start=1):
            # COUNTIF ignores case, takes at most 255 characters, and reads text as a number or a date if it can.
            wordy = re.search(r"[^\W\d_]", text_key(column.header)) and len(column.header) < 120
            if wordy and spellings[column.header.casefold()] == 1 and runs:
                heading = text_literal("=" + re.sub(r"[~*?]", r"~\g<0>", column.header))
                areas = (self.sheet.reference(HEADINGS, left, self.last, right) for left, right in runs)
                own = f"-COUNTIF({self.column(at)},{heading})" * (at in numbers and at <= runs[-1][1])
                faults.append("+".join(f"COUNTIF({area},{heading})" for area in areas) + own)
        return faults

    def _input_columns(self) -> None:
        sheet, lists = self.sheet, level_lists(self.model.used)
        for position, column in enumerate(self.inputs, start=1):
            used = column.header in self.model.formula.headers
            if not used:
                sheet.put(HEADINGS, position, column.header, "heading centre muted")
            digits = TEXT if column.is_category else range_format(column)
            for row, value in enumerate([column.unit if used else "optional", column.low, column.high], start=UNIT):
                sheet.put(row, position, value, "muted note right", digits)
            area = FIRST, position, self.last, position
            if column.is_category:
                sheet.page.set_column(position, position, sheet.widths[position], sheet.book.format("", TEXT))
            if column.header in lists:
                drop_down(sheet, area, lists[column.header])
            if column.low is not None:
                x, low, high = (xl_rowcol_to_cell(row, position, row < FIRST) for row in (FIRST, LOW, HIGH))
                sheet.highlight(area, f"AND(ISNUMBER({x}),OR({x}<{low},{x}>{high}))", WARNING)
