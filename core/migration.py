"""Older model files, as the present version would have written them."""

from typing import Any

import msgspec
from msgspec import Struct

from formulafit.core.calibration import Calibration
from formulafit.core.columns import Column
from formulafit.core.constraints import Constraints


class _Errors(Struct):
    floor: float
    slope: float
    residuals: tuple[float, ...]
    groups: int = 0
    effective: int = 0


class _Candidate(Struct):
    formula: Any
    scores: dict[str, Any]
    calibration: _Errors | None = None


class _Version1(Struct):
    """The entries that have changed, and those that they are worked out from."""

    family: str
    target: Column
    constraints: Constraints
    split: str
    front: list[_Candidate]


def from_version_1(entries: dict[str, Any]) -> dict[str, Any]:
    """Version 1 listed the held-out errors, and told a recalibrated model only by the wording of its split."""
    old = msgspec.convert(entries, _Version1)
    parts = {part for candidate in old.front for part in candidate.scores}
    method = "none" if "test" not in parts else "holdout" if "train" in parts else "unfitted"
    recalibrated = old.split.startswith("The constants were recalibrated")

    def calibration(errors: _Errors | None) -> Any:
        if errors is None or not errors.residuals:
            return None
        return msgspec.to_builtins(Calibration.of(*msgspec.structs.astuple(errors)).within(old.target, old.constraints))

    return {name: entry for name, entry in entries.items() if name != "split"} | {
        "origin": "recalibrated" if recalibrated else "typed" if old.family == "typed" else "fitted",
        "validation": {"method": method, "split": old.split},
        "front": [
            {"formula": c.formula, "scores": c.scores, "calibration": calibration(c.calibration)} for c in old.front
        ],
    }
