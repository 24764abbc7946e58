"""A model as a page shows it: typeset, against its measurements, and along each input."""

from collections.abc import Mapping

import msgspec
import numpy as np

from formulafit.analysis.dependence import Curve, parametric_curves
from formulafit.core.columns import Floats, Ints
from formulafit.core.model import Model
from formulafit.fitting.front import predictions
from formulafit.reports.formulas import equation_blocks
from formulafit.reports.html import fragment

__all__ = ["Curve", "curves", "fragment", "scored_pairs", "typeset"]


def typeset(model: Model, width: float) -> str:
    """The equations and their tables as HTML with MathML, for a text `width` em wide."""
    return fragment(list(equation_blocks(model, "the formula", unicode=True, width=width)))


def scored_pairs(model: Model) -> dict[str, tuple[Ints, Floats, Floats]]:
    """For each part of `scores`, the numbers of its rows and their measured and predicted values, where defined."""
    if (data := model.data) is None:
        return {}
    fitted = predictions(model.formula, data)
    held_out = np.zeros(len(data), dtype=bool) if model.held_out is None else model.held_out
    parts = {
        "train": np.where(held_out, np.nan, fitted),
        "test": np.where(held_out, fitted, np.nan) if model.unseen is None else model.unseen,
    }
    shown = {part: np.isfinite(predicted) for part, predicted in parts.items()}
    return {part: (data.rows[rows], data.y[rows], parts[part][rows]) for part, rows in shown.items() if rows.any()}


def curves(model: Model, point: Mapping[str, float | str]) -> list[Curve]:
    """The prediction over the range of each input in use, with the others as in `point`, by header."""
    return parametric_curves(model.formula, [msgspec.structs.replace(c, typical=point[c.header]) for c in model.used])
