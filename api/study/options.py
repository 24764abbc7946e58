"""What a study is asked to do: the keywords and flags of `compare`, which its record keeps."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from formulafit.core.errors import FormulaFitError
from formulafit.core.settings import Names, Options, Pairs, as_names, pairs, setting
from formulafit.core.wording.messages import option, show
from formulafit.fitting.options import (
    MAX_FOLDS,
    Cores,
    Demands,
    Errors,
    Meanings,
    Naming,
    Notation,
    RowOptions,
    Sharing,
    one_column,
)
from formulafit.reports.figures.options import FigureOptions

Trials = list[dict[str, Any]] | dict[str, list[Any]]


def _by_family(name: str, kind: Any, read: Callable[[str], Any]) -> Callable[[Any], Any]:
    """Reads a mapping by family, or texts FAMILY.KEY=VALUE."""

    def parse(given: Any) -> Any:
        if isinstance(given, Mapping):
            return _through_json(given, kind)
        found: dict[str, dict[str, Any]] = {}
        for dotted, value in pairs(as_names(given), option(name)).items():
            family, dot, key = dotted.partition(".")
            if not dot:
                raise FormulaFitError(f"{option(name)} needs the family before the setting, as in FAMILY.{dotted}=...")
            found.setdefault(family, {})[key] = read(value)
        return found

    return parse


def _dotted(found: Mapping[str, Any], text: Callable[[Any], str]) -> list[str]:
    if not all(isinstance(own, Mapping) for own in found.values()):
        raise FormulaFitError("A command line can sweep every combination of values, but not a list of trials.")
    return [f"{family}.{key}={text(value)}" for family, own in found.items() for key, value in own.items()]


def _through_json(given: Any, kind: Any) -> Any:
    """So that a study and its replay start from the very same values."""
    try:
        return msgspec.json.decode(msgspec.json.encode(given, enc_hook=_plain), type=dict[str, kind])
    except (msgspec.ValidationError, TypeError) as error:
        raise FormulaFitError(f"A study option has the wrong form: {error}.") from None


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _labelled(given: Any) -> Mapping[str, str]:
    if isinstance(given, Mapping):
        return _through_json(given, str)
    found: dict[str, str] = {}
    for number, text in enumerate(texts := as_names(given), 1):
        label, colon, rest = text.partition(":")
        # A colon after a bracket or an equals sign belongs to the formula: SUM(A2:C2).
        if not colon or set(label) & set('([="'):
            label, rest = "formula" if len(texts) == 1 else f"formula{number}", text
        if label.strip() in found:
            raise FormulaFitError(f"Two formulas are labelled {label.strip()!r}. Give each its own label.")
        found[label.strip()] = rest.strip()
    return found


def _with_labels(found: Mapping[str, str]) -> list[str]:
    return [f"{label}: {text}" for label, text in found.items()]


_TYPED: dict[str, Any] = {"metavar": "[LABEL:]TEXT", "flags": ("formula",), "parse": _labelled, "words": _with_labels}


@dataclass(frozen=True, kw_only=True)
class Beside(Naming, Notation):
    """Of `report`."""

    formulas: Pairs = setting(
        {}, "A formula, such as a design code's, to set beside the model by measured/predicted.", **_TYPED
    )


@dataclass(frozen=True, kw_only=True)
class Contenders(Options):
    families: Names | None = setting(
        None,
        "Just these families; by default all that can run. `none` for typed formulas alone.",
        metavar="NAME ...",
        parse=lambda given: () if as_names(given) == ("none",) else given,
        words=lambda names: list(names) or ["none"],
    )
    settings: Pairs = setting(
        {},
        "A setting for all of a family's trials: m5p.smoothing=false.",
        metavar="FAMILY.KEY=VALUE ...",
        flags=("set",),
        parse=_by_family("settings", dict[str, Any], str),
        words=lambda found: _dotted(found, show),
    )
    trials: Pairs = setting(
        {},
        "Try every combination of these values: ann.neurons=2,4,8. Part values that hold commas with |.",
        metavar="FAMILY.KEY=A,B ...",
        flags=("sweep",),
        parse=_by_family("trials", Trials, lambda text: text.split("|" if "|" in text else ",")),
        words=lambda found: _dotted(found, lambda values: "|".join(map(show, values))),
    )
    sweep: bool = setting(True, "Turn the families' own trials on or off. Off, each runs at its default settings.")
    formulas: Pairs = setting({}, "A formula of your own, whose constants are fitted in each fold.", **_TYPED)
    # A study makes about a hundred searches.
    work: int = setting(500_000, "The budget of each search, as a count of work.", low=1)


@dataclass(frozen=True, kw_only=True)
class StudyRows(RowOptions):
    test_fraction: float | None = setting(
        None, "Hold out this share of the rows, as a test that chooses nothing.", low=0, high=0.9
    )
    split: str | None = setting(None, "The same as training/test in percent.", metavar="70/30")
    leave_out: str | None = setting(None, "Make each value of this column a fold.", metavar="COL", parse=one_column)
    drop_outliers: bool = setting(False, "Leave out the rows that the report lists as outliers.")

    def __post_init__(self) -> None:
        if self.split and (self.test_fraction is not None or self.split_by):
            named = f"{option('split')}, {option('test_fraction')} and {option('split_by')}"
            raise FormulaFitError(f"{named} each set the test rows. Give one of them.")
        if self.leave_out and (self.folds != RowOptions.folds or self.group_by not in ("auto", self.leave_out)):
            raise FormulaFitError(
                f"{option('leave_out')} makes each source a group and a fold. "
                f"Leave out {option('folds')} and {option('group_by')}."
            )

    @property
    def holds_out(self) -> bool:
        return bool(self.test_fraction or self.split or self.split_by)

    def rows(self) -> RowOptions:
        share = self.test_fraction
        if self.split:
            found = re.fullmatch(r"\s*(\d+)\s*[/:-]\s*(\d\d?)\s*", self.split)
            if not found or int(found[1]) + int(found[2]) != 100:
                raise FormulaFitError(
                    f"{option('split')} is training/test in percent, such as 70/30 or 67/33; not {self.split!r}."
                )
            share = int(found[2]) / 100
        by_source = {"group_by": self.leave_out, "folds": MAX_FOLDS} if self.leave_out else {}
        return self.part(RowOptions, test_fraction=share or None, **by_source)


@dataclass(frozen=True, kw_only=True)
class StudyOptions(Demands, Errors, Meanings, Contenders, StudyRows):
    """All that a study's results depend on."""


@dataclass(frozen=True, kw_only=True)
class Documents(Sharing, FigureOptions):
    word: bool | None = setting(None, "Write report.docx; by default if the extra `word` is installed.")


@dataclass(frozen=True, kw_only=True)
class Running(Documents, Cores):
    scheduler: str | None = setting(None, "Send the fits to a Dask cluster (the extra `cluster`).", metavar="ADDRESS")
