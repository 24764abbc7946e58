"""Forms made from option classes, so that a new option or a plugin's family needs no code here.

A form's values are as typed, in a dict that holds only what differs from the defaults.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from nicegui import ui

from formulafit.core.settings import Described, as_names, describe
from formulafit.core.wording.messages import show
from formulafit.workbench.widgets import box, label_of

Values = dict[str, Any]
_STYLE = "outlined dense stack-label"
_NEXT_PAIR = re.compile(r"[\s,;]+(?=[\w.]+=)")


def styled(control: Any) -> Any:
    return control.props(_STYLE + " options-dense" * isinstance(control, ui.select))


def fields(
    cls: type,
    values: Values,
    columns: Sequence[str] = (),
    *,
    only: Sequence[str] | None = None,
    skip: Collection[str] = (),
    changed: Callable[[], None] = lambda: None,
    offers: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """A control for each option. Those that name a column offer `columns`, and others what `offers` has for them."""
    described = {option.name: option for option in describe(cls)}
    for name in described if only is None else only:
        if name not in skip:
            option = described[name]
            words = option.metavar.removesuffix(" ...").split("|")
            offered = [*words[:-1], *columns] if words[-1] == "COL" and columns else []
            with box("field"):
                _control(option, values, (offers or {}).get(name, offered), changed)


def folded(heading: str, draw: Callable[[], None], *, open: bool = False) -> None:
    """A part that is drawn when it is first unfolded."""

    def fill() -> None:
        if part.value and not body.default_slot.children:
            with body:
                draw()

    with ui.expansion(heading, value=open, on_value_change=fill).props("dense").classes("folded") as part:
        body = box("stack")
    fill()


def apply(values: Values, options: Mapping[str, Any], *classes: type) -> None:
    """Enter the options that an answer stands for. A list keeps what it has."""
    lists = {option.name for cls in classes for option in describe(cls) if option.kind == "names"}
    for name, value in options.items():
        values[name] = list(dict.fromkeys([*values.get(name, ()), *as_names(value)])) if name in lists else value


def _control(option: Described, values: Values, offered: Sequence[str], changed: Callable[[], None]) -> None:
    name, label, default = option.name, label_of(option.name), "" if option.default == "none" else option.default
    given = values.get(name)

    def keep(value: Any) -> None:
        if value is None or value == [] or (isinstance(value, str) and not value.strip()) or show(value) == default:
            values.pop(name, None)
        else:
            values[name] = value

    def pick(event: Any) -> None:
        keep(event.value)
        changed()

    control: Any
    if option.kind == "switch" and default:
        control = ui.checkbox(label, value=default == "true" if given is None else given, on_change=pick).props("dense")
    elif option.kind == "names" and offered:
        listed = list(dict.fromkeys([*offered, *(given or ())]))
        control = ui.select(listed, label=label, value=list(given or ()), multiple=True, new_value_mode="add-unique")
        styled(control).props("use-chips", remove="fill-input").on_value_change(pick)
        control.on("add", js_handler=f"() => getElement({control.id}).$refs.qRef.updateInputValue('')")
    elif option.kind == "switch" or offered or (option.choices and option.metavar == "|".join(option.choices)):
        listed = list(
            dict.fromkeys([*(offered or option.choices or ("true", "false")), *filter(None, [default, given])])
        )
        control = ui.select(listed, label=label, value=given or default or None, clearable=not default, on_change=pick)
        styled(control)
    else:
        if option.kind == "value":
            control = ui.input(label, value=show(given or ""), on_change=lambda event: keep(event.value))
        else:
            control = ui.textarea(label, value="\n".join(given or ())).props("autogrow")
            control.on_value_change(lambda event: keep(items_in(event.value)))
        several = ", one a line" * (option.kind != "value")
        hint = option.metavar.removesuffix(" ...").lower() + several
        styled(control).props("spellcheck=false").on("change", changed, args=[])
        control.props["placeholder"] = default or (hint if several or " " in hint else "")
    ui.label(option.help.replace("`", "")).classes("hint")


def items_in(typed: str) -> list[str]:
    """One a line, or several pairs on a line as in an option's help: `A=100 B=8`."""
    items = []
    for name, sign, rest in (line.strip().partition("=") for line in typed.splitlines() if line.strip()):
        gaps = [
            gap for gap in _NEXT_PAIR.finditer(rest) if rest.count("(", 0, gap.end()) == rest.count(")", 0, gap.end())
        ]
        ends = zip([0, *(gap.end() for gap in gaps)], [*(gap.start() for gap in gaps), len(rest)], strict=True)
        value, *others = (rest[start:stop] for start, stop in ends)
        items += [name + sign + value, *others]
    return items
