"""New test results against the formula."""

from dataclasses import replace
from typing import Any

import formulafit
from formulafit.core.reading import ReadOptions
from formulafit.fitting.options import Period
from formulafit.updating.checking import check_facts
from formulafit.workbench.results import Result
from formulafit.workbench.sources import Source, options_in
from formulafit.workbench.transfer import download_button, picture, zipped_folder
from formulafit.workbench.uses.new_table import with_new_table
from formulafit.workbench.widgets import box, button, commands, figures, notice, outcome, remarks
from formulafit.workbench.work import Work


def show(work: Work, result: Result) -> None:
    def task(source: Source, form: dict[str, Any]) -> Any:
        reading, period, folder = options_in(ReadOptions, form), options_in(Period, form), work.new_folder()
        checked = formulafit.check(result.model, source.load(reading), **vars(period))
        formulafit.save_check(checked, folder)
        return checked, folder, source, period, reading

    def draw(found: Any) -> None:
        checked, folder, source, period, reading = found
        with box("card stack"):
            notice(f"{checked.verdict} {checked.next_step}", "warning" if checked.drifted else "good")
            with box("line"):
                with box("grow"):
                    figures((name, text) for name, _, text in check_facts(checked))
                later = replace(period, since=str(checked.since)) if checked.is_drifting else period
                button("Recalibrate", lambda: _recalibrate(work, result, source, later, reading), "o_build")
                download_button("check.zip", "check.zip", lambda: zipped_folder(folder))
            outcome(work, result.job("recalibrate"))
            picture(folder / "check.png", "The errors in order, and their cumulative sums")
            remarks(checked.notes)
        commands(result.commands("check", source.word, "--out", "check", options=(period, reading)))

    words = f"Is the formula still right? Give newer tests, with the inputs and {result.model.target.header}."
    with_new_table(work, result, "Check new results", words, task, draw, Period)


def _recalibrate(work: Work, result: Result, source: Source, period: Period, reading: ReadOptions) -> None:
    def refit(_: object) -> list[Result]:
        model = formulafit.recalibrate(result.model, source.load(reading), **vars(period))
        out = work.out("recalibrated")
        made = result.commands("recalibrate", source.word, "--out", out, options=(period, reading))
        return [Result(model, "Recalibrated", f"{out}/model.json", made, beside=result)]

    work.start(result.job("recalibrate"), "Recalibrating", refit, work.look_at)
