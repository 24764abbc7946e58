"""The prediction interval and the lower bound, as formulas of a prediction's cell."""

from typing import NamedTuple

from formulafit.core.model import Model
from formulafit.core.scoring.calibration import Limit, Side
from formulafit.exporters.excel.syntax import number_literal


class Bound(NamedTuple):
    label: str
    limit: Limit

    def formula(self, prediction: str) -> str:
        factor, floor, slope, ratio, lowest, highest = self.limit
        for function, end in (("MAX", lowest), ("MIN", highest)):
            if end is not None:
                # MAX and MIN skip text, which adding 0 turns into an error.
                prediction = f"{function}({prediction}+0,{number_literal(end)})"
        scale = number_literal(floor)
        if slope:
            scale = f"({scale}+{number_literal(slope)}*ABS({prediction}))"
        text = f"{prediction}{'-' if factor < 0 else '+'}{number_literal(abs(factor))}*{scale}"
        least = [] if ratio is None else [f"{number_literal(ratio)}*{prediction}"]
        if least := least + ([] if lowest is None else [number_literal(lowest)]):
            text = f"MAX({text},{','.join(least)})"
        return text if highest is None else f"MIN({text},{number_literal(highest)})"

    def value(self, prediction: float) -> float:
        return float(self.limit.value(prediction))


FROM, TO, LOWER = "90% interval, from", "90% interval, to", "5% lower bound"
LABELS: dict[str, tuple[Side, float]] = {LOWER: ("lower", 0.95), FROM: ("from", 0.9), TO: ("to", 0.9)}


def bounds(model: Model) -> dict[str, Bound]:
    """By label, those that the model has enough errors for."""
    limits = {label: model.calibration and model.calibration.limit(*kind) for label, kind in LABELS.items()}
    return {label: Bound(label, limit) for label, limit in limits.items() if limit}
