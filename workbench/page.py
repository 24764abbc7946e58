"""The frame of the page: the four steps, and Quit."""

from asyncio import Event
from importlib.resources import files

from nicegui import ui

from formulafit.workbench.charts import BLUE
from formulafit.workbench.steps import find, formula, table, use
from formulafit.workbench.transfer import Inlet
from formulafit.workbench.widgets import box, button, empty, follow, live, title
from formulafit.workbench.work import STEPS, Work

_STATIC = files("formulafit.workbench") / "static"
ICON = (_STATIC / "icon.svg").read_text("utf-8")
_VIEWS = dict(zip(STEPS, (table.show, find.show, formula.show, use.show), strict=True))


def prepare() -> None:
    """What must be in the page as it is first sent."""
    ui.add_head_html(f"<style>{(_STATIC / 'style.css').read_text('utf-8')}</style>")
    ui.add_head_html(f"<script>{(_STATIC / 'inlets.js').read_text('utf-8')}</script>")
    ui.colors(primary=BLUE)


def show(work: Work, ending: Event) -> None:
    def farewell() -> None:
        if ending.is_set():
            asking.close()
            with frame.clear(), box("ended"):
                empty("o_power_settings_new", "The workbench has ended", "You can close this tab.")

    with ui.dialog() as asking, box("card stack dialog"):
        title("Quit the workbench?")
        ui.label("It ends in every tab. Formulas that you have not downloaded are lost.")
        with box("line end"):
            button("Cancel", asking.close, kind="flat").props("autofocus")
            button("Quit now", ending.set, kind="unelevated")
    with box("frame") as frame:
        with box("top", "header"):
            with box("line brand"):
                ui.html(ICON, sanitize=False)
                ui.label("formulafit")
            with ui.tabs(on_change=lambda event: setattr(work, "step", event.value)) as steps:
                steps.props("no-caps inline-label aria-label=Steps").classes("steps")
                for name in STEPS:
                    ui.tab(name)
            follow(lambda: work.step, lambda: steps.set_value(work.step))
            with box("line end"):
                button("Quit", asking.open, "o_power_settings_new", "flat")
        Inlet(work, work.open)
        with box("main", "main").props("tabindex=-1"):
            live(lambda: work.step, lambda: _VIEWS[work.step](work))
    follow(ending.is_set, farewell)
