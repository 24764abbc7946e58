"""A curve for each input, through a point that the user moves."""

import math
from contextlib import suppress
from typing import Any

from nicegui import run, ui

from formulafit.applying.predictions import LEVEL, flags
from formulafit.applying.viewing import Curve, curves
from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.table import split_unit
from formulafit.core.wording.numbers import digits
from formulafit.workbench import charts, forms
from formulafit.workbench.widgets import box, title

_MOST_CURVES = 24


class Sliders:
    """`point` keeps the inputs' values, by header, from one formula of a front to the next."""

    def __init__(self, model: Model, point: dict[str, Any]) -> None:
        self._model, self._point, self._busy = model, point, False
        self._parts: list[ui.echart] = []
        self._limits: tuple[float, ...] = ()
        for column in model.used:
            typical = column.typical
            point.setdefault(column.header, typical if column.is_category else _on_step(column, typical))
        with box("line wrap"):
            title("Move the inputs", 3)
            self._flag = ui.label().classes("flag grow clip")
            self._prediction = ui.label().classes("prediction").props("role=status")
        with box("curves"):
            for column in model.used[:_MOST_CURVES]:
                with box("curve"):
                    self._add(column)
        self._show(*self._compute(dict(point)))

    def _add(self, column: Column) -> None:
        controls: list[Any] = []

        async def moved(event: Any) -> None:
            if event.value is not None and event.value != self._point[column.header]:
                self._point[column.header] = event.value
                for control in controls:
                    control.value = event.value
                await self._catch_up()

        at = self._point[column.header]
        with box("line"):
            ui.label(split_unit(column.header)[0]).classes("clip name").props["title"] = column.header
            if not column.levels:
                controls.append(ui.number(value=at).props("dense borderless step=any debounce=150"))
                ui.label(column.unit).classes("muted clip")
        self._parts.append(charts.chart({}, f"The prediction against {column.header}", "curve-chart"))
        if column.levels:
            controls.append(forms.styled(ui.select(list(column.levels), value=at)))
        else:
            controls.append(ui.slider(min=column.low or 0, max=column.high or 0, step=_step(column), value=at))
        for control in controls:
            control.props("dense").on_value_change(moved).props["aria-label"] = column.header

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
        with suppress(FormulaFitError):  # it has no intervals
            low, high = (digits(float(end[0]), 3).text for end in model.interval(row, LEVEL))
            text += f" ({LEVEL:.0%}: {low} to {high})"
        return point, curves(model, point), predicted, text, flags(model, row)[0]

    def _show(self, point: dict[str, Any], found: list[Curve], predicted: float, text: str, flag: str) -> None:
        self._prediction.text, self._flag.text = text, flag
        # The scale only grows, so that it does not jump about under a slider.
        self._limits = limits = charts.span(found, self._limits)
        for drawn, curve in zip(self._parts, found, strict=False):
            charts.redraw(drawn, charts.response(curve, point[curve.column.header], predicted, limits))


def _step(column: Column) -> float:
    """A round one, that parts the range into a hundred to a thousand."""
    return 10.0 ** math.floor(math.log10((column.high or 0) - (column.low or 0) or 1) - 2)


def _on_step(column: Column, value: Any) -> float:
    return min(max(round(value, -round(math.log10(_step(column)))), column.low or 0), column.high or 0)
