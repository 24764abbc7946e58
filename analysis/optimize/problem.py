"""A design problem as its author states it, not yet tied to any model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_SPELLINGS = {"minimise": "minimize", "maximise": "maximize", "co₂": "co2", "trade_off": "tradeoff"}


@dataclass(frozen=True)
class Problem:
    """`totals` has, for the likes of cost, the amount per unit of each input. `level` None means bare predictions."""

    objective: str
    maximize: bool
    limits: tuple[str, ...]
    totals: Mapping[str, Mapping[str, float]]
    definitions: Mapping[str, str]
    fixed: Mapping[str, Any]
    bounds: Mapping[str, Any]
    models: Mapping[str, Any]
    level: float | None
    tolerance: float
    tolerances: Mapping[str, float]
    near_data: bool
    tradeoff: tuple[str, ...]


def key_of(text: Any) -> str:
    key = "_".join(str(text).casefold().replace("-", " ").split())
    return _SPELLINGS.get(key, key)
