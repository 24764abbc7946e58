"""`formulafit show`."""

from __future__ import annotations

from pathlib import Path

import formulafit
from formulafit.cli.options import command, model_argument


@command("Print a saved model: its formula, scores and front.")
@model_argument
def show(model: formulafit.Model, model_path: Path) -> None:
    """Print MODEL, a model.json or an exported workbook: its formula, its scores and the other sizes."""
    from formulafit.cli.summary import show_model

    show_model(model, whole_front=True)
