"""New test results against the formula."""

from typing import Any

import formulafit
from formulafit.core.reading import ReadOptions
from formulafit.fitting.options import Period
from formulafit.updating.checking import check_facts
from formulafit.workbench.results import Result
from formulafit.workbench.sources import Source, options_in
from formulafit.workbench.transfer import download_button, picture, zipped_folder
from formulafit.workbench.uses.new_table import with_new_table
from formulafit.workbench.widgets import box, commands, figures, notice, remarks
from formulafit.workbench.work import DRAWING, Work


def show(work: Work, result: Result) -> None:
    def task(source: Source, form: dict[str, Any]) -> Any:
        reading, period, folder = options_in(ReadOptions, form), options_in(Period, form), work.new_folder()
        checked = formulafit.check(result.model, source.load(reading), **vars(period))
        with DRAWING:
            formulafit.save_check(checked, folder)
        return checked, folder, result.commands("check", source.word, "--out", "check", options=(period, reading))

    def draw(found: Any) -> None:
        checked, folder, lines = found
        with box("card stack"):
            notice(f"{checked.verdict} {checked.next_step}", "warning" if checked.drifted else "good")
            with box("line spread"):
                figures((name, text) for name, _, text in check_facts(checked))
                download_button("check.zip", "check.zip", lambda: zipped_folder(folder))
            picture(folder / "check.png", "The errors in order, and their cumulative sums")
            remarks(checked.notes)
        commands(lines)

    words = f"Is the formula still right? Give newer tests, with the inputs and {result.model.target.header}."
    with_new_table(work, result, "Check new results", words, task, draw, Period)
