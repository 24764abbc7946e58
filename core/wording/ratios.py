"""Measured/predicted, as structural journals print it."""

import math
from collections.abc import Iterable, Mapping

from formulafit.core.scoring.metrics import Scores
from formulafit.core.wording.notes import counted
from formulafit.core.wording.numbers import count, fixed
from formulafit.core.wording.tabular import Cell, Table

# Each score's key, heading and decimals.
RATIO_SCORES = (
    ("ratio_mean", "mean", 3),
    ("ratio_cov", "CoV", 3),
    ("ratio_fractile", "5% fractile", 3),
    ("unsafe", "unsafe (%)", 1),
)


def ratio_table(scores: Mapping[str, Scores], *summary: str) -> Table | None:
    """A row for each label. There is no table unless the target is positive."""
    if not any(math.isfinite(found.get("ratio_mean", math.nan)) for found in scores.values()):
        return None
    rows: list[list[Cell]] = [
        [
            label,
            count(found["rows"] - found["ratio_left_out"]),
            *(fixed(found[key], decimals) for key, _, decimals in RATIO_SCORES),
        ]
        for label, found in scores.items()
    ]
    words = [*summary, "A prediction is unsafe if it is above the measurement.", *left_out_of_ratios(scores.values())]
    return Table("Measured over predicted", words, ["", "rows", *(heading for _, heading, _ in RATIO_SCORES)], rows)


def left_out_of_ratios(scores: Iterable[Scores]) -> list[str]:
    counts = [int(rows) for found in scores if (rows := found.get("ratio_left_out", 0)) > 0]
    if not counts:
        return []
    most = "up to " * (len(set(counts)) > 1) + counted(max(counts), "row")
    return [f"Measured/predicted leaves out {most} with a prediction of 0 or less."]
