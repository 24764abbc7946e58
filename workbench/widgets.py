"""The page's building blocks. Users' text goes in as text: never as markup, nor into a string of props."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from nicegui import app, ui

from formulafit.applying.viewing import fragment
from formulafit.core.wording.messages import Question, advised, show, spell
from formulafit.core.wording.tabular import Table
from formulafit.workbench.jobs import Job, explained
from formulafit.workbench.results import Aside
from formulafit.workbench.work import Work

T = TypeVar("T")
_POLL_SECONDS = 0.05
_LABELS = {
    "increasing": "Must rise with",
    "decreasing": "Must fall with",
    "define": "Derived inputs",
    "base": "Base formula",
    "drop": "Leave out",
    "fill": "Fill the gaps",
    "no_rows": "Leave my rows out",
}


def label_of(option: str) -> str:
    return _LABELS.get(option) or option.replace("_", " ").capitalize()


def spelled(message: str) -> str:
    """A message with its options as the forms name them."""
    return spell(message, lambda name, value: f"“{_setting(name, value)}”")


def _setting(name: str, value: Any) -> str:
    return label_of(name) if value is None or value is True else f"{label_of(name)}: {show(value)}"


def box(classes: str = "", tag: str = "div") -> ui.element:
    return ui.element(tag).classes(classes)


def text(words: str, classes: str = "") -> ui.label:
    return ui.label(spelled(words)).classes(classes)


def title(words: str, level: int = 2) -> None:
    ui.label(words).classes(f"h{level}").props(f"role=heading aria-level={level}")


def button(
    words: str, act: Callable[..., Any] | None = None, icon: str | None = None, kind: str = "outline"
) -> ui.button:
    """`kind` is "unelevated" for the one that leads on, "outline" or "flat"."""
    return ui.button(words, on_click=act, icon=icon).props(f"{kind} no-caps no-wrap")


def onward(work: Work, words: str, step: str) -> ui.button:
    return button(words, lambda: setattr(work, "step", step), kind="unelevated").props("icon-right=arrow_forward")


class _Watch:
    """A page's one timer. Each look ends with the element that it is kept under, and outer parts come first."""

    def __init__(self) -> None:
        self.looks: dict[ui.element, Callable[[], None]] = {}
        with ui.context.client.content:
            ui.timer(_POLL_SECONDS, self._turn, immediate=False)

    def _turn(self) -> None:
        for mark, look in list(self.looks.items()):
            if mark.is_deleted or not mark.parent_slot:
                del self.looks[mark]
            else:
                with mark.parent_slot:
                    look()


def follow(state: Callable[[], Any], act: Callable[[], Any]) -> None:
    """Call `act` now, and whenever `state` changes for as long as this part of the page stands."""
    seen = state()

    def look() -> None:
        nonlocal seen
        if (now := state()) != seen:
            seen = now
            act()

    if "watch" not in app.storage.client:
        app.storage.client["watch"] = _Watch()
    app.storage.client["watch"].looks[ui.element("template")] = look
    act()


def live(state: Callable[[], Any], draw: Callable[[], Any], classes: str = "contents") -> None:
    """A part of the page that is drawn again whenever `state` changes."""
    part = box(classes)

    def redraw() -> None:
        with part.clear():
            try:
                draw()
            except Exception as error:
                notice(explained(error, "Showing this"))
            ui.run_javascript("keepFocus()")

    follow(state, redraw)


def live_with(value: Callable[[], T | None], draw: Callable[[T], Any], classes: str = "contents") -> None:
    """A part that shows a value, and is empty without one."""
    live(value, lambda: (found := value()) is not None and draw(found), classes)


def notice(message: str, kind: str = "error", answer: Callable[[Mapping[str, Any]], None] | None = None) -> None:
    """`kind` is "error", "warning", "good" or "note". With `answer`, it has a button for each reading or advice."""
    readings = {", ".join(_setting(*pair) for pair in options.items()): options for options in advised(message)}
    if answer and isinstance(message, Question):
        readings, kind = {label: dict(options) for label, options in message.readings.items()}, "question"
        message = message.asked
    icons = {"error": "error", "warning": "warning", "question": "help", "good": "check_circle", "note": "info"}
    with box(f"notice {kind}").props("role=alert" if kind in ("error", "question") else ""):
        ui.icon(f"o_{icons[kind]}")
        with box("stack tight"):
            # A formula's error ends with the formula, and a mark under the place.
            words, *pointer = re.split(r"\n(?=.*\n *\^+$)", message)
            text(words, "lines")
            for lines in pointer:
                ui.label(lines).classes("pointer mono")
            if answer and readings:
                with box("line wrap"):
                    for label, options in readings.items():
                        button(label, lambda options=options: answer(options)).props(remove="no-wrap").classes("small")


def remarks(messages: Iterable[str]) -> None:
    for message in filter(None, messages):
        text(message, "remark")


def table(found: Table) -> None:
    if found.title:
        title(found.title, 3)
    remarks(found.summary)
    if found.rows:
        ui.html(fragment([replace(found, summary=())]), sanitize=False).classes("typeset")


def tables(found: Iterable[Table]) -> None:
    """Side by side, as far as they fit."""
    with box("tables"):
        for each in found:
            with box("stack tight" if each.rows else "stack tight whole"):
                table(each)


def figures(facts: Iterable[tuple[str, str]]) -> None:
    with box("figures"):
        for name, value in facts:
            with box():
                ui.label(value).classes("value")
                ui.label(name).classes("muted")


def copyable(content: str, name: str) -> None:
    def copy() -> None:
        ui.clipboard.write(content)
        ui.notify("Copied")

    with box("code"):
        ui.label(content).classes("lines")
        button("Copy", copy, "content_copy", "flat").classes("small").props["aria-label"] = f"Copy {name}"


def commands(lines: Sequence[str]) -> None:
    if lines:
        with box("stack tight command"):
            asides = [line for line in lines if isinstance(line, Aside)]
            ui.label(" ".join(asides) or "To repeat this on the command line").classes("muted")
            if typed := [line for line in lines if line not in asides]:
                copyable("\n".join(typed), "the command")


def progress(job: Job, *, stoppable: bool = False) -> None:
    def update() -> None:
        bar.value = job.fraction or 0
        bar.props.set_bool("indeterminate", job.fraction is None)
        label.text = "Stopping…" if job.stop.is_set() else f"{job.label}… {job.message}"

    with box("line progress"):
        with box("stack tight grow"):
            label = ui.label().classes("muted clip")
            bar = ui.linear_progress(show_value=False, size="6px").props("rounded aria-label=Progress")
        if stoppable:
            button("Stop", job.stop.set, "stop")
    follow(lambda: (job.fraction, job.message, job.stop.is_set()), update)


def outcome(
    work: Work,
    key: str,
    draw: Callable[[Any], None] | None = None,
    *,
    stoppable: bool = False,
    answer: Callable[[Mapping[str, Any]], None] | None = None,
) -> None:
    """A job's progress, and then its error or what `draw` makes of its result."""

    def shown() -> None:
        job, running = work.state(key)
        if job and running:
            progress(job, stoppable=stoppable)
        elif job and job.error:
            notice(job.error, answer=answer)
        elif job and draw:
            draw(job.result)

    live(lambda: work.state(key), shown)


def empty(icon: str, heading: str, words: str) -> ui.element:
    """What a step shows before there is anything to show. Buttons go into the element that it returns."""
    with box("empty"):
        ui.icon(icon)
        title(heading)
        ui.label(words).classes("muted")
        return box("line")
