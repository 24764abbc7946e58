"""XlsxWriter, narrowed so that text stays text and every formula carries its value."""

import io
import math
import re
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_range, xl_range_abs

from formulafit.core.wording.tabular import Phrase
from formulafit.exporters.excel.page import Page
from formulafit.exporters.excel.styles import BASE, NAVY, STYLES, TEXT
from formulafit.exporters.excel.syntax import MAX_CELL_TEXT, MAX_COLUMNS, MAX_ROWS, qualified

Value = float | str | None

LINE_HEIGHT = 15
_MAX_HEIGHT = 409
_A4 = 9
# In characters: more than this across a landscape page is smaller than about 6 points.
_PAGE_WIDTH = 260
# Our own sheets, and the one name that Excel keeps for itself.
_RESERVED = re.compile(
    r"(calculator|new rows|equations?|leaves|weights|nodes|steps|data|scores|categories|charts|chart data"
    r"|region|curve|contours|contour points|guards|check steps|formulafit|history)( [0-9]+)?"
)


class _Exact(float):
    """XlsxWriter prints 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).removesuffix(".0")


class Book:
    def __init__(self, title: str) -> None:
        self._content = io.BytesIO()
        self.file = xlsxwriter.Workbook(self._content, {"in_memory": True})
        # With a fixed date, one model always gives the same bytes.
        created = datetime(2000, 1, 1, tzinfo=UTC)
        self.file.set_properties({"title": one_line(title), "comments": "Made with formulafit", "created": created})
        self.file.set_size(2400, 1400)
        self.file.set_tab_ratio(80)
        self._formats: dict[tuple[str, str], Any] = {}
        self._sheets: list[Sheet] = []

    def sheet(self, name: str, widths: Sequence[float], *, grid: bool = False) -> "Sheet":
        self._sheets.append(Sheet(self, name, widths, grid))
        return self._sheets[-1]

    def free_name(self, title: str) -> str:
        """A legal name, close to `title`, that no other sheet has or will have."""
        stem = one_line(re.sub(r"[][:*?/\\']", " ", title))[:31].strip() or "Table"
        taken = {sheet.name.casefold() for sheet in self.file.worksheets()}
        name, number = stem, 1
        while name.casefold() in taken or _RESERVED.fullmatch(name.casefold()):
            number += 1
            name = f"{stem[:25]} ({number})"
        return name

    def format(self, style: str, digits: str = "General") -> Any:
        if (style, digits) not in self._formats:
            properties: dict[str, Any] = {**BASE, "num_format": digits}
            for name in style.split():
                properties |= STYLES[name]
            self._formats[style, digits] = self.file.add_format(properties)
        return self._formats[style, digits]

    def close(self) -> bytes:
        for sheet in self._sheets:
            sheet.ignore_false_alarms()
        self.file.close()
        return self._content.getvalue()


class Sheet:
    """Rows and columns count from 0."""

    def __init__(self, book: Book, name: str, widths: Sequence[float], grid: bool) -> None:
        self.book, self.name, self.widths = book, name, widths
        self.page = book.file.add_worksheet(name, Page)
        self.heights: dict[int, float] = {}
        self._computed: set[int] = set()
        self._texts: set[int] = set()
        for column, width in enumerate(widths):
            self.page.set_column(column, column, width)
        if not grid:
            self.page.hide_gridlines(2)
        self.page.set_paper(_A4)
        self.page.set_landscape()
        self.print_across(len(widths))
        self.page.set_margins(0.5, 0.5, 0.6, 0.7)
        self.page.set_footer("&L&9&F, &A&R&9Page &P of &N")

    def ignore_false_alarms(self) -> None:
        """No green corners on codes or on formulas. Excel keeps one rule for a cell, so each column gets one."""
        computed, areas = self._computed - self._texts, defaultdict(list)
        edge = max(computed, default=-1) + 1
        for is_computed, run in groupby(range(edge + 1), computed.__contains__):
            columns = list(run)
            last = MAX_COLUMNS - 1 if columns[-1] == edge else columns[-1]
            rule = "formula_range" if is_computed else "number_stored_as_text"
            areas[rule].append(xl_range(0, columns[0], MAX_ROWS - 1, last))
        self.page.ignore_errors({rule: " ".join(found) for rule, found in areas.items()})

    def print_across(self, columns: int, repeated: int = 0) -> None:
        """Fit the first columns to as few pages side by side as stay legible."""
        pages = math.ceil(sum(self.widths[:columns]) / _PAGE_WIDTH)
        self.page.fit_to_pages(pages, 0)
        if pages > 1 and repeated:
            self.page.repeat_columns(0, repeated - 1)

    def put(self, row: int, column: int, value: Value, style: str = "", digits: str = "General") -> None:
        look = self.book.format(style, digits)
        if digits == TEXT:
            self._texts.add(column)
        if isinstance(value, str) and value:
            text = value[:MAX_CELL_TEXT]
            if text.startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would take this for its own markup; in two runs it is escaped like any text.
                self.page.write_rich_string(row, column, text[0], self.book.format(""), text[1:], look)
            else:
                self.page.write_string(row, column, text, look)
        elif value is None or isinstance(value, str) or not math.isfinite(value):
            self.page.write_blank(row, column, None, look)
        else:
            self.page.write_number(row, column, _Exact(value), look)

    def typeset(self, row: int, column: int, text: Phrase, style: str = "") -> None:
        """With each symbol in italics, and its subscript lowered."""
        runs = []
        for part in text.parts:
            if isinstance(part, str):
                runs.append((part, ""))
            else:
                runs += [(part.stem + "′" * part.primed, " italic" * part.is_letter), (part.subscript, " lowered")]
        runs = [run for run in runs if run[0]]
        if len(runs) < 2:
            self.put(row, column, str(text), style + "".join(look for _, look in runs))
        else:
            pieces = (piece for words, look in runs for piece in (self.book.format(style + look), words))
            self.page.write_rich_string(row, column, *pieces, self.book.format(style))

    def formula(
        self, row: int, column: int, text: str, value: float | str, style: str = "", digits: str = "General"
    ) -> None:
        """`value` is what the cell shows until it is recalculated; NaN stands for an error."""
        self._computed.add(column)
        self.page.write_formula(row, column, "=" + text, self.book.format(style, digits), _shown(value))

    def formulas(
        self, top: int, column: int, texts: Sequence[str], values: Sequence[float | str], style: str, digits: str
    ) -> None:
        """Formulas down a column that differ only in their references."""
        self._computed.add(column)
        self.page.fill(top, column, texts, self.book.format(style, digits), list(map(_shown, values)))

    def merge(self, row: int, first: int, last: int, style: str = "") -> None:
        if last > first:
            self.page.merge_range(row, first, row, last, "", self.book.format(style))

    def paragraph(self, row: int, first: int, last: int, text: str, style: str = "") -> None:
        """Wrapped text across several columns."""
        self.merge(row, first, last, style)
        self.put(row, first, text, style + " wrap")
        self.fit(row, text, sum(self.widths[first : last + 1]), style)

    def band(self, row: int, first: int, last: int, style: str, text: str | None = None) -> None:
        for column in range(first, last + 1):
            self.put(row, column, text if column == first else None, style)

    def section(self, row: int, first: int, last: int, text: str) -> None:
        self.band(row, first, last, "section", text)
        self.height(row, 21)

    def title(self, text: str, note: str, first: int = 0, last: int | None = None) -> int:
        """Fill the first two rows, by default about a screen wide, and give the last column that they span."""
        if last is None:
            last = max(c for c in range(len(self.widths)) if c == first or sum(self.widths[first : c + 1]) < 150)
        self.paragraph(0, first, last, text, "title")
        self.height(0, 32)
        if note:
            self.paragraph(1, first, last, note, "note")
            self.height(2, 8)
        return last

    def headings(self, row: int, first: int, labels: Sequence[str], style: str = "centre") -> None:
        self.height(row, 21)
        for column, label in enumerate(labels, start=first):
            self.put(row, column, label, f"heading {style}")
            self.fit(row, label, self.widths[column], "bold")

    def fit(self, row: int, text: str, width: float, style: str = "") -> None:
        """Make the row tall enough for `text`. Excel does not do that for merged cells or formulas."""
        size = max([STYLES[name].get("font_size", 0) for name in style.split()] + [0]) or 11
        letters = max(int(width * 11 / size * (1.0 if "bold" in style or size > 11 else 1.08)), 1)
        lines = sum(len(textwrap.wrap(part, letters)) or 1 for part in text.split("\n"))
        self.height(row, lines * LINE_HEIGHT * size / 11 + 3)

    def height(self, row: int, points: float) -> None:
        """Make the row at least this tall."""
        self.heights[row] = min(max(points, self.heights.get(row, 0)), _MAX_HEIGHT)
        self.page.set_row(row, self.heights[row])

    def highlight(self, area: tuple[int, int, int, int], test: str, look: dict[str, str]) -> None:
        """Colour the cells where `test`, written for the area's first cell, holds."""
        rule = {"type": "formula", "criteria": "=" + test, "format": self.book.file.add_format(look)}
        self.page.conditional_format(*area, rule)

    def reference(self, top: int, left: int, bottom: int | None = None, right: int | None = None) -> str:
        area = xl_range_abs(top, left, top if bottom is None else bottom, left if right is None else right)
        return qualified(self.name, area)

    def define(self, name: str, *area: int) -> None:
        self.book.file.define_name(name, "=" + self.reference(*area))

    def mark_for_use(self) -> None:
        """Colour the tab of a sheet that people type in."""
        self.page.set_tab_color(NAVY)


def _shown(value: float | str) -> float | str:
    if isinstance(value, str):
        return value and re.sub(r"[\0-\x08\x0b-\x1f]", " ", value)
    return value if math.isfinite(value) else "#N/A"


def one_line(text: str) -> str:
    return " ".join(re.sub(r"[\0-\x1f]", " ", text).split())


def column_width(heading: str, least: float = 11) -> float:
    """Wide enough for a heading's longest word, and for the whole of it on about three lines."""
    return min(max(least, max(map(len, heading.split()), default=0) + 3, len(heading) / 3 + 2), 32)
