"""Settings classes: frozen dataclasses from which options, help and docs are derived."""

import dataclasses
import inspect
import math
import re
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, NamedTuple, Self, TypeVar

import msgspec

from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.wording.messages import option, show

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])

# Columns and other items that may hold spaces and commas, so one text is one item. A plain tuple is split at those.
Names = Annotated[tuple[str, ...], "names"]
# Given as a mapping, or as texts NAME=VALUE.
Pairs = Annotated[Mapping[str, Any], "pairs"]

_KINDS: dict[Any, str] = {bool: "switch", Names: "names", Pairs: "pairs"}
_METAVARS: dict[Any, str] = {int: "N", float: "X", str: "TEXT", Names: "NAME", Pairs: "NAME=VALUE"}


@dataclasses.dataclass(frozen=True)
class NoSettings:
    """For a family or an exporter that has none."""


@dataclasses.dataclass(frozen=True)
class Options:
    """A workflow's options, or a part that several workflows share."""

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Checked options from keywords."""
        return make_settings(cls, given)

    def part(self, cls: type[T], **changes: Any) -> T:
        """Another class of options, with the values that it shares with these."""
        return cls(**{name: value for name, value in vars(self).items() if name in names_of(cls)} | changes)


class Described(NamedTuple):
    """A setting, with all that an interface needs to offer it. `kind` is "switch", "names", "pairs" or "value"."""

    name: str
    default: str = ""
    allowed: str = ""
    help: str = ""
    kind: str = "value"
    choices: tuple[str, ...] = ()
    metavar: str = ""
    flags: tuple[str, ...] = ()
    words: Callable[[Any], list[str]] | None = None

    @property
    def nargs(self) -> int:
        """The words that one value takes on a command line."""
        return len(self.metavar.removesuffix("...").split()) or 1


def setting(
    default: T,
    help: str,
    *,
    low: float | None = None,
    high: float | None = None,
    metavar: str = "",
    flags: tuple[str, ...] = (),
    parse: Callable[[Any], Any] | None = None,
    words: Callable[[Any], list[str]] | None = None,
) -> T:
    """A field of a settings class. Its annotation gives the type; a `Literal` gives the choices.

    On the command line, `metavar` stands for the value; if it ends in "...", the flag takes several words. `flags`
    are its spellings without the dashes, the usual one first; the field's own name always works. `parse` sees a given
    value before it is converted, to accept further forms, and `words` turns a value back into those of its flag.
    """
    about = {"help": help, "low": low, "high": high, "metavar": metavar, "flags": flags, "parse": parse, "words": words}
    if isinstance(default, dict):
        return typing.cast(T, dataclasses.field(default_factory=default.copy, metadata=about))
    return dataclasses.field(default=default, metadata=about)


def names_of(cls: type) -> list[str]:
    return [field.name for field in dataclasses.fields(cls)]


def make_settings(cls: type[T], given: Mapping[str, Any], owner: str = "") -> T:
    """`cls` with the `given` values, which may be text as typed on a command line or in a cell.

    `owner` is the family or exporter whose settings they are. Without one they are options.
    """
    fields = {field.name: field for field in dataclasses.fields(cls)}  # type: ignore[arg-type]
    hints = typing.get_type_hints(cls, include_extras=True)
    values = {}
    for typed, value in given.items():
        name = typed.strip().lower().replace("-", "_")
        if name not in fields:
            raise unknown(f"{owner} setting" if owner else "option", typed, fields)
        about = fields[name].metadata
        try:
            values[name] = _convert(about["parse"](value) if about.get("parse") else value, hints[name])
            valid = _within(values[name], about)
        except msgspec.ValidationError:
            valid = False
        if not valid:
            subject = f"The {owner} setting {name}" if owner else f"The option {option(name)}"
            raise FormulaFitError(f"{subject} must be {_allowed(hints[name], about)}, not {value!r}.")
    return cls(**values)


def take(cls: type[T], given: dict[str, Any]) -> T:
    """Options made from the entries of `given` that are theirs, which are removed from it."""
    return make_settings(cls, {name: given.pop(name) for name in names_of(cls) if name in given})


def keywords(*classes: type, others: bool = True) -> Callable[[Function], Function]:
    """For a function that takes these options in its `**`: lists them, and any `others`, in its signature and help."""

    def listing(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        defaults = {name: None if value == {} else value for cls in classes for name, value in vars(cls()).items()}
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in defaults.items()
            if name not in signature.parameters
        ]
        function.__signature__ = signature.replace(parameters=[*own, *added, *[rest] * others])  # type: ignore[attr-defined]
        lines = [f"    {found.name}: {found.help}" for cls in classes for found in describe(cls)]
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", "Options:", *lines])
        return function

    return listing


def changed(settings: Any) -> dict[str, Any]:
    """The values that differ from the defaults. `make_settings` makes the same settings from them."""
    usual = type(settings)()
    return {name: value for name, value in vars(settings).items() if value != getattr(usual, name)}


def describe(cls: type) -> list[Described]:
    hints = typing.get_type_hints(cls, include_extras=True)
    described = []
    for field in dataclasses.fields(cls):
        hint, about = hints[field.name], field.metadata
        kinds = _kinds(hint)
        default = field.default_factory() if callable(field.default_factory) else field.default
        choices = tuple(str(c) for k in kinds if typing.get_origin(k) is typing.Literal for c in typing.get_args(k))
        kind = next((name for mark, name in _KINDS.items() if mark in kinds), "value")
        metavar = about.get("metavar") or "|".join([*choices, *(_METAVARS[k] for k in kinds if k in _METAVARS)])
        flags = tuple(dict.fromkeys([*about.get("flags", ()), field.name.replace("_", "-")]))
        texts = show(default), _allowed(hint, about), about.get("help", "")
        described.append(Described(field.name, *texts, kind, choices, metavar, flags, about.get("words")))
    return described


def as_names(names: Any) -> tuple[str, ...]:
    """One name, several or None. A DataFrame's columns may be named by numbers."""
    if hasattr(names, "iloc"):
        raise FormulaFitError(f"Give a column's name, not its values in a {type(names).__name__}.")
    if isinstance(names, str) or not isinstance(names, Iterable):
        return () if names is None else (str(names),)
    return tuple(map(str, names))


def pairs(texts: Iterable[str], flag: str) -> dict[str, str]:
    """`["depth=3"]` as `{"depth": "3"}`."""
    for text in texts:
        if "=" not in text:
            raise FormulaFitError(f"{flag} takes NAME=VALUE, not {text!r}.")
    return {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in texts)}


def _kinds(hint: Any) -> list[Any]:
    union = typing.get_origin(hint) in (typing.Union, type(int | None))
    return list(typing.get_args(hint)) if union else [hint]


def _convert(value: Any, hint: Any) -> Any:
    kinds = _kinds(hint)
    if value is None and type(None) in kinds:
        return None
    if Names in kinds:
        return as_names(value)
    if Pairs in kinds:
        if isinstance(value, Mapping):
            return {str(name): item for name, item in value.items()}
        if not all("=" in text for text in as_names(value)):
            raise msgspec.ValidationError
        return pairs(as_names(value), "")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, str):
        word = value.strip().lower()
        if type(None) in kinds and word in ("none", ""):
            return None
        if int in kinds and str not in kinds and word.isdecimal():
            return int(word)
        if bool in kinds:
            value = {"yes": True, "on": True, "no": False, "off": False}.get(word, word)
        elif any(typing.get_origin(kind) is tuple for kind in kinds):
            # A definition such as `hyp(a, b) = ...` holds commas and spaces of its own.
            value = [item.strip() for item in re.split(";" if "=" in value else r"[,;\s]", value) if item.strip()]
        if float in kinds or tuple[float, ...] in kinds:
            # JSON's number grammar, which msgspec follows, has no `.5`.
            value = [_float(item) for item in value] if isinstance(value, list) else _float(value)
    return msgspec.convert(value, hint, strict=False)


def _float(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _within(value: Any, limits: Mapping[str, Any]) -> bool:
    if isinstance(value, tuple):
        return all(_within(item, limits) for item in value)
    if not isinstance(value, int | float):
        return True
    low, high = limits.get("low"), limits.get("high")
    return abs(value) < math.inf and (low is None or value >= low) and (high is None or value <= high)


def _allowed(hint: Any, limits: Mapping[str, Any]) -> str:
    low, high = (None if limits.get(end) is None else f"{limits[end]:.12g}" for end in ("low", "high"))
    span = (
        f" from {low} to {high}" if low and high else f" of {low} or more" if low else f" up to {high}" if high else ""
    )
    plain = {
        int: f"a whole number{span}",
        float: f"a number{span}",
        bool: "true or false",
        type(None): "none",
        Names: "a list",
        Pairs: "pairs NAME=VALUE",
    }
    words: list[str] = []
    for kind in _kinds(hint):
        if typing.get_origin(kind) is typing.Literal:
            words += map(str, typing.get_args(kind))
        elif typing.get_origin(kind) is tuple:
            words.append(f"a list, each {_allowed(typing.get_args(kind)[0], limits)}")
        else:
            words.append(plain.get(kind, "text"))
    return " or ".join(words)
