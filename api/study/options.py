"""What a study was asked to do. These are the keywords of `compare`, and they are kept in its record."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.settings import as_names, make_settings, setting
from formulafit.fitting.options import FitOptions

# A search's budget in every fit of a study, folds and final models alike. A study makes about a hundred searches.
STUDY_WORK = 500_000
MAX_FOLDS = 200

_LISTS = ("inputs", "drop", "families", "increasing", "decreasing", "require")


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    inputs: tuple[str, ...] | None = None
    drop: tuple[str, ...] = ()
    fill: bool = False
    drop_outliers: bool = False
    symbols: dict[str, str] = {}
    units: dict[str, str] = {}
    test_fraction: float = 0.2
    split_by: str | None = None
    group_by: str = "auto"
    folds: int | None = None
    leave_out: str | None = None
    seed: int = 0
    families: tuple[str, ...] | None = None
    settings: dict[str, dict[str, Any]] = {}
    sweep: bool = True
    trials: dict[str, list[dict[str, Any]] | dict[str, list[Any]]] = {}
    formulas: dict[str, str] = {}
    constants: dict[str, Any] = {}
    columns: dict[str, str] = {}
    max_size: int | None = None
    work: int = STUDY_WORK
    digits: int | str = "auto"
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()
    require: tuple[str, ...] = ()
    bounds: tuple[float | None, float | None] | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        """Checked options from `compare`'s keywords. None stands for the default."""
        values = {name: value for name, value in given.items() if value is not None}
        if "group_by" in given and given["group_by"] is None:
            values["group_by"] = "none"
        if "seconds" in values:
            raise FormulaFitError("A study gives each search a count of work, so that it can be replayed. Use work.")
        if (split := values.pop("split", None)) is not None:
            if "test_fraction" in values or "split_by" in values:
                raise FormulaFitError("split, test_fraction and split_by each set the test rows. Give one of them.")
            values["test_fraction"] = _test_share(str(split))
        if strange := [name for name in values if name not in cls.__struct_fields__]:
            raise unknown("study option", strange[0], [*cls.__struct_fields__, "split"])
        values |= {name: as_names(values[name]) for name in _LISTS if name in values}
        if not isinstance(typed := values.get("formulas", {}), Mapping):
            values["formulas"] = _labelled(as_names(typed))
        shared = {
            f.name: values[f.name] for f in dataclasses.fields(FitOptions) if f.name in values and f.name != "settings"
        }
        checked = FitOptions.of(**shared)
        values |= {name: getattr(checked, name) for name in shared}
        values["folds"] = make_settings(_Folds, {"folds": values.get("folds")}, "study").folds
        try:
            # Through JSON, so that a study and its replay start from the very same values.
            options = msgspec.json.decode(msgspec.json.encode(values, enc_hook=_plain), type=cls)
        except (msgspec.ValidationError, TypeError) as error:
            raise FormulaFitError(f"A study option has the wrong form: {error}.") from None
        if options.leave_out and (options.folds or options.group_by not in ("auto", options.leave_out)):
            raise FormulaFitError("leave_out makes each source a group and a fold. Leave out folds and group_by.")
        return options


@dataclasses.dataclass(frozen=True)
class _Folds:
    folds: int | None = setting(None, "The number of folds.", low=2, high=MAX_FOLDS)


def _test_share(split: str) -> float:
    found = re.fullmatch(r"\s*(\d+)\s*[/:-]\s*(\d+)\s*", split)
    if not found or int(found[1]) + int(found[2]) != 100:
        raise FormulaFitError(f"split is training/test in percent, such as 70/30, 67/33 or 80/20; not {split!r}.")
    return int(found[2]) / 100


def _labelled(texts: tuple[str, ...]) -> dict[str, str]:
    return {"formula" if len(texts) == 1 else f"formula{number}": text for number, text in enumerate(texts, 1)}


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"a {type(value).__name__} was given where text, a number or a list of them belongs")
