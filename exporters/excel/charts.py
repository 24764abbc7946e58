"""Native charts: their look, and those of the Data sheet."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from formulafit.core.columns import Floats
from formulafit.exporters.excel.book import Book, Sheet, one_line
from formulafit.exporters.excel.data import DataSheet, Predictions
from formulafit.exporters.excel.styles import BLUE, GREY, NAVY, ORANGE, RULE

SIZE = 440


class Charts:
    """If rows are held out, a sheet lists them after the others. It finds them by number, so Data can be sorted."""

    def __init__(self, book: Book, data: DataSheet) -> None:
        self.book, self.data = book, data
        self._order = np.argsort(data.parts == "test", kind="stable").tolist()
        self._training = int(np.sum(data.parts == "train"))
        self._sheet = sheet = book.sheet("Chart data", [14] * 12, grid=True)
        self._mixed = 0 < self._training < data.count
        sheet.page.hide()
        columns = [found for own in data.predictions for found in (own, own.unseen) if found]
        drawn = np.concatenate([data.data.y, *(_near(found.values, data.data.y) for found in columns)])
        self._low, self._high, self._step = _scale(float(drawn.min()), float(drawn.max()))
        sheet.headings(0, 0, ["Axis ends", "Zero", "Position"])
        for row, end in enumerate([self._low, self._high], start=1):
            sheet.put(row, 0, end)
            sheet.put(row, 1, 0)
        numbers = data.column(0)
        for row, index in enumerate(self._order if self._mixed else (), start=1):
            # The search is skipped while the row is still where it was written.
            number, position = data.numbers[index], index + 1
            text = f"IF(INDEX({numbers},{position})={number},{position},MATCH({number},{numbers},0))"
            sheet.formula(row, 2, text, position)
        self._columns: dict[int, int] = {}

    def agreement(self, sheet: Sheet, row: int, column: int, found: Predictions, down: int = 0) -> None:
        """Predicted against measured, with the line on which they are equal."""
        data = self.data
        chart = self._scatter((data.measured, data.data.y), (found.column, found.values), "Equal", 0, found)
        title = found.label or "Measured and predicted"
        finish(chart, title, self._axis("Measured", fixed=True), self._axis("Predicted", fixed=True))
        place(sheet, row, column, chart, title, down=down)

    def residuals(self, sheet: Sheet, row: int, column: int, found: Predictions, offset: int = 0) -> None:
        residuals = found.column + 1, self.data.data.y - found.values
        chart = self._scatter((found.column, found.values), residuals, "Zero", 1)
        axes = self._axis("Predicted", fixed=True), self._axis("Measured − predicted", fixed=False)
        finish(chart, "Residuals", *axes)
        place(sheet, row, column, chart, "Residuals", offset)

    def _scatter(
        self, x: tuple[int, Floats], y: tuple[int, Floats], line: str, line_column: int, of: Predictions | None = None
    ) -> Any:
        chart, count = self.book.file.add_chart({"type": "scatter"}), self.data.count
        series = [("Training", 1, self._training, y, BLUE), ("Held-out", self._training + 1, count, y, ORANGE)]
        if of and of.unseen:
            label = of.model.validation.label("test").capitalize()
            series.append((label, 1, count, (of.unseen.column, of.unseen.values), ORANGE))
        home = self._sheet.name if self._mixed else self.data.sheet.name
        for name, first, last, shown, colour in (part for part in series if part[1] <= part[2]):
            xs, ys = ([home, first, column, last, column] for column in (self._listed(*x), self._listed(*shown)))
            fill = {"color": colour, "transparency": 25}
            marker = {"type": "circle", "size": 4 if count > 300 else 6, "fill": fill, "border": {"none": True}}
            chart.add_series({"name": name, "categories": xs, "values": ys, "marker": marker})
        chart.add_series(
            {
                "name": line,
                "categories": [self._sheet.name, 1, 0, 2, 0],
                "values": [self._sheet.name, 1, line_column, 2, line_column],
                "marker": {"type": "none"},
                "line": {"color": NAVY, "width": 1},
            }
        )
        return chart

    def _listed(self, source: int, values: Floats) -> int:
        """The column to draw for this one of Data: itself, or its mirror in the list."""
        if not self._mixed:
            return source
        if source not in self._columns:
            self._columns[source] = column = 3 + len(self._columns)
            cells = self.data.column(source)
            for row, value in enumerate(values[self._order].tolist(), start=1):
                self._sheet.formula(row, column, f"INDEX({cells},C{row + 1})", value)
        return self._columns[source]

    def _axis(self, label: str, *, fixed: bool) -> dict[str, Any]:
        found = axis(label, self.data.model.target.unit)
        found["num_format"] = "General" if 1e-4 <= self._step < 1e6 else "0.0E+0"
        return found | {"min": self._low, "max": self._high, "major_unit": self._step} if fixed else found


def axis(label: str, unit: str = "") -> dict[str, Any]:
    # XlsxWriter reads a title such as `a!B2` as a reference to a cell.
    unit = one_line(unit).replace("!", "ǃ")
    return {
        "name": f"{label} ({unit})" if unit else label,
        "name_font": {"size": 10, "bold": False, "color": GREY},
        "num_font": {"size": 9, "color": GREY},
        "num_format": "General",
        "label_position": "low",
        "major_tick_mark": "none",
        "line": {"color": RULE},
        "major_gridlines": {"visible": True, "line": {"color": RULE, "width": 0.5}},
    }


def finish(
    chart: Any,
    title: str,
    x: dict[str, Any],
    y: dict[str, Any],
    width: int = SIZE,
    height: int = SIZE,
    unlisted: Sequence[int] = (),
) -> None:
    """The series numbered in `unlisted` are left out of the legend."""
    name = one_line(title).replace("!", "ǃ").lstrip("=")
    chart.set_title({"name": name, "name_font": {"size": 12, "color": NAVY}} if name else {"none": True})
    chart.set_x_axis(x)
    chart.set_y_axis(y)
    chart.set_legend({"position": "bottom", "font": {"size": 9, "color": GREY}, "delete_series": list(unlisted)})
    chart.set_chartarea({"border": {"color": RULE}})
    chart.set_size({"width": width, "height": height})


def place(sheet: Sheet, row: int, column: int, chart: Any, description: str, across: int = 0, down: int = 0) -> None:
    where = {"x_offset": across, "y_offset": down, "object_position": 2, "description": one_line(description)}
    sheet.page.insert_chart(row, column, chart, where)


def _near(predicted: Floats, measured: Floats) -> Floats:
    """The predictions that set the axes; one beside a pole would squeeze all others into a dot."""
    reach = 3 * max(float(np.ptp(measured)), float(np.abs(measured).max()))
    return predicted[np.abs(predicted - measured.mean()) <= reach]


def _scale(low: float, high: float) -> tuple[float, float, float]:
    """Round ends, and a round step that gives at most ten intervals."""
    span = (high - low) or abs(high) or 1.0
    decade = 10.0 ** math.floor(math.log10(span / 9))
    step = next(decade * factor for factor in (1, 2, 5, 10, 20) if decade * factor * 9 >= span)
    ends = math.floor(low / step) * step, (math.floor(high / step) + 1) * step, step
    return float(f"{ends[0]:.15g}"), float(f"{ends[1]:.15g}"), float(f"{step:.3g}")
