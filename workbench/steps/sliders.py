"""A curve for each input, through a point that the user moves."""

import math
from typing import Any

from nicegui import run, ui

from formulafit.applying.predictions import LEVEL, flags
from formulafit.applying.viewing import Curve, curves
from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.wording.numbers import digits, exact
from formulafit.workbench import charts, forms
from formulafit.workbench.widgets import box, title

_MOST_CURVES = 24


class Sliders:
    """`point` keeps the inputs' values, by header, from one formula of a front to the next."""

    def __init__(self, model: Model, point: dict[str, Any]) -> None:
        self._model, self._point, self._busy = model, point, False
        self._parts: list[tuple[ui.echart, ui.label]] = []
        for column in model.used:
            typical = column.typical
            point.setdefault(column.header, typical if column.is_category else _on_step(column, typical))
        with box("line"):
            title("Move the inputs", 3)
            self._flag = ui.label().classes("flag grow clip")
            self._prediction = ui.label().classes("prediction").props("role=status")
        with box("curves"):
            for column in model.used[:_MOST_CURVES]:
                with box("curve"):
                    self._add(column)
        self._show(*self._compute(dict(point)))

    def _add(self, column: Column) -> None:
        async def moved(event: Any) -> None:
            self._point[column.header] = event.value
            await self._catch_up()

        with box("line spread"):
            ui.label(column.symbol).classes("clip name").props["title"] = column.header
            value = ui.label().classes("muted clip")
        self._parts.append((charts.chart({}, f"The prediction against {column.header}", "curve-chart"), value))
        at = self._point[column.header]
        if column.levels:
            control = forms.styled(ui.select(list(column.levels), value=at, on_change=moved))
        else:
            control = ui.slider(
                min=column.low or 0, max=column.high or 0, step=_step(column), value=at, on_change=moved
            )
            control.props("dense")
        control.props["aria-label"] = column.header

    async def _catch_up(self) -> None:
        """A large model cannot follow every move, so it goes straight to the latest."""
        if self._busy:
            return
        self._busy, shown = True, None
        try:
            while shown != self._point and (found := await run.io_bound(self._compute, shown := dict(self._point))):
                if self._prediction.is_deleted:
                    break
                self._show(*found)
        finally:
            self._busy = False

    def _compute(self, point: dict[str, Any]) -> tuple[dict[str, Any], list[Curve], float, str, str]:
        model = self._model
        row = {column.header: [point[column.header]] for column in model.used}
        predicted = float(model.predict(row)[0])
        text = f"{model.target.symbol} = {digits(predicted, 3).text} {model.target.unit}".strip()
        try:
            low, high = (digits(float(end[0]), 3).text for end in model.interval(row, LEVEL))
            text += f" ({LEVEL:.0%}: {low} to {high})"
        except FormulaFitError:
            pass
        return point, curves(model, point), predicted, text, flags(model, row)[0]

    def _show(self, point: dict[str, Any], found: list[Curve], predicted: float, text: str, flag: str) -> None:
        self._prediction.text, self._flag.text = text, flag
        limits = charts.span(self._model, found)
        for (drawn, value), curve in zip(self._parts, found, strict=False):
            at = point[curve.column.header]
            charts.redraw(drawn, charts.response(curve, at, predicted, limits))
            value.text = "" if isinstance(at, str) else f"{exact(at).text} {curve.column.unit}"


def _step(column: Column) -> float:
    """A round one, that parts the range into a hundred to a thousand."""
    return 10.0 ** math.floor(math.log10((column.high or 0) - (column.low or 0) or 1) - 2)


def _on_step(column: Column, value: Any) -> float:
    return min(max(round(value, -round(math.log10(_step(column)))), column.low), column.high)
