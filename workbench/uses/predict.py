"""Predictions for the rows of a table."""

from typing import Any

import formulafit
from formulafit.core.reading import ReadOptions
from formulafit.core.wording.notes import counted
from formulafit.core.wording.numbers import digits
from formulafit.core.wording.tabular import Table
from formulafit.workbench.results import Result
from formulafit.workbench.sources import Source, options_in
from formulafit.workbench.transfer import download_button
from formulafit.workbench.uses.new_table import with_new_table
from formulafit.workbench.widgets import box, commands, notice, remarks, table, title
from formulafit.workbench.work import Work

_MOST_ROWS, _MOST_COLUMNS = 100, 30


def show(work: Work, result: Result) -> None:
    def task(source: Source, form: dict[str, Any]) -> Any:
        reading = options_in(ReadOptions, form)
        rows = source.load(reading)
        path = work.new_folder() / f"predictions.{'csv' if source.path and rows.separator else 'xlsx'}"
        frame = formulafit.save_predictions(result.model, rows, path)
        return (
            frame,
            len(rows.columns),
            path,
            result.commands("predict", source.word, "--out", path.name, options=(reading,)),
        )

    def draw(found: Any) -> None:
        frame, own, path, lines = found
        with box("card stack"):
            with box("line spread"):
                title(f"Predictions for {counted(len(frame), 'row')}", 3)
                download_button(path.name, path.name, path.read_bytes)
            for kind, count in frame.attrs["flagged"].items():
                notice(f"{count:,} of {counted(len(frame), 'row')}: {kind}.", "warning")
            remarks([*frame.attrs["messages"], f"The first {_MOST_ROWS} are shown." * (len(frame) > _MOST_ROWS)])
            added, given = frame.iloc[:_MOST_ROWS, own:], frame.iloc[:_MOST_ROWS, : min(own, _MOST_COLUMNS)]
            rows = [
                [str(number), *(v if isinstance(v, str) else digits(v) for v in new), *old]
                for number, new, old in zip(added.index, added.to_numpy(object), given.to_numpy(object), strict=True)
            ]
            with box("rows").props("tabindex=0"):
                table(Table("", (), ["row", *added.columns, *given.columns], rows))
        commands(lines)

    needed = ", ".join(column.header for column in result.model.used)
    with_new_table(work, result, "Predict", f"Give a table with these columns, in any order: {needed}.", task, draw)
