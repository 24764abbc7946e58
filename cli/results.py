"""The folder that a command saves its model into."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import formulafit
from formulafit.cli.display import heading, say
from formulafit.fitting.options import Sharing


def check_folders(folders: Iterable[Path], *inputs: Path | None) -> None:
    """Refuse, before any time is spent, what could not be saved."""
    from formulafit.core.saving.files import check_writable
    from formulafit.storing.folder import standard_paths

    paths = [path for folder in folders for path in standard_paths(folder).values()]
    check_writable(paths, protect=filter(None, inputs))


def save_and_show(model: formulafit.Model, folder: Path, sharing: Sharing) -> None:
    from formulafit.cli.summary import show_model

    model = model.without_rows() if sharing.no_rows else model
    # The files come first, so that a closed pipe or a second Ctrl-C cannot cost the fit.
    try:
        written = formulafit.save_all(model, folder)
    finally:
        show_model(model)
    heading("Written")
    say(", ".join(map(str, written)), "  ")
    if model.data is not None:
        say("model.rows.csv and the workbook's Data sheet hold your rows; --no-rows leaves both out.", "  ")
