"""Step 4: taking the formula away, and putting it to work."""

from typing import Any

from nicegui import events, ui

from formulafit.workbench.steps.formula import headline
from formulafit.workbench.transfer import Inlet
from formulafit.workbench.uses import check, design, download, predict, safety, study
from formulafit.workbench.widgets import box, empty, live, onward, outcome, title
from formulafit.workbench.work import FIND, Work

# Those that need a model, by name, with their icons.
_USES = {
    "Download": ("o_file_download", download.show),
    "Predict": ("o_calculate", predict.show),
    "Check new results": ("o_fact_check", check.show),
    "Design a mix": ("o_tune", design.show),
    "Design values": ("o_shield", safety.show),
}
_STUDY = "Run a study"


def show(work: Work) -> None:
    inlet = Inlet(work, work.open_model, drops=False)

    def in_use() -> None:
        if result := work.result:
            ui.label("Formula in use").classes("hint")
            title(result.model.target.header, 3)
            ui.label(f"{result.title}, size {result.model.size:,}").classes("muted")
            ui.label(" ".join(headline(result.model))).classes("muted")

    def turn(event: events.ValueChangeEventArguments[Any]) -> None:
        work.use = event.value
        if not work.state("open")[1]:
            work.forget("open")

    def panel() -> None:
        if work.use == _STUDY:
            study.show(work)
        elif work.result:
            _USES[work.use][1](work, work.result)
        else:
            with empty("o_functions", "No formula yet", "Find one, or open a model.json or a workbook saved earlier."):
                onward(work, "Find a formula", FIND).classes("first")

    work.use = work.use or next(iter(_USES))
    with box("columns narrow-first"):
        with box("card side uses"):
            with ui.tabs() as tabs:
                tabs.set_value(work.use).on_value_change(turn)
                tabs.props("vertical no-caps inline-label aria-label=Uses")
                for name, (icon, _) in _USES.items():
                    ui.tab(name, icon=icon)
                ui.tab(_STUDY, icon="o_menu_book")
            with box("foot stack tight"):
                live(lambda: work.result, in_use, "in-use")
                inlet.button("Open a saved model", "o_history")
        with box("stack fill"):
            outcome(work, "open")
            live(lambda: (work.use, work.result), panel, "stack scroll")
