"""Reading a design problem, and checking its form."""

import math
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from formulafit.analysis.optimize.problem import Problem, key_of
from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.saving.files import read_bytes
from formulafit.core.scoring.calibration import checked_level
from formulafit.core.table import MAX_FILE_BYTES, is_workbook, read_workbook
from formulafit.design.sheet import from_cells

VERSION = 2
MAX_LIMITS = 100
_MAX_TOLERANCE = 0.2
_MAX_TOML_BYTES = 2**20

_LISTS = ("constraints", "requirements")
_OPTIONS = ("version", "minimize", "maximize", "level", "tolerance", "near_data", "tradeoff", *_LISTS)
_TABLES = ("models", "fixed", "bounds", "tolerances", "define", "density", "cost", "co2", "totals")


def read_file(path: Path, sheet: str | None, area: str | None) -> Mapping[str, Any]:
    content = read_bytes(path, _MAX_TOML_BYTES if path.suffix.lower() == ".toml" else MAX_FILE_BYTES)
    if is_workbook(content):
        if area and "!" in area:
            sheet, _, area = area.replace("'", "").rpartition("!")
        grid = read_workbook(path.name, content, sheet)
        grid = grid.within(area) if area else grid
        by_number = dict(zip(grid.rows.tolist(), grid.cells.tolist(), strict=True))
        return from_cells(by_number.values(), list(by_number))
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise FormulaFitError(f"{path} is not UTF-8 text. Save it again with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise FormulaFitError(
            f"{path} is not valid TOML: {error}. Formulas, and names with spaces or signs, need quotes."
        ) from None


def read_problem(stated: Mapping[str, Any]) -> Problem:
    """The problem in a mapping with the keys of a problem file."""
    given = {key_of(key): value for key, value in stated.items()}
    # Version 2 only adds the tolerances and densities.
    if (version := given.get("version", VERSION)) not in (1, VERSION):
        raise FormulaFitError(f"The problem has format version {version!r}, not 1 or {VERSION}. Upgrade formulafit.")
    for key in given:
        if key not in (*_OPTIONS, *_TABLES):
            raise unknown("part of a problem called", key, (*_OPTIONS, *_TABLES))
    tables = {name: _table(given.get(name, {}), name) for name in _TABLES}
    priced = {name: tables[name] for name in ("cost", "co2") if tables[name]} | tables["totals"]
    totals = {
        name: {key: _number(value, f"The {name} of {key}") for key, value in _table(amounts, name).items()}
        for name, amounts in priced.items()
    }
    if "minimize" in given and "maximize" in given:
        raise FormulaFitError("The problem has both minimize and maximize. Keep one, and make the other a constraint.")
    objective = given.get("minimize", given.get("maximize", next(iter(totals), None)))
    if not isinstance(objective, str):
        raise FormulaFitError(
            'The problem has no aim. Give a cost for each input, or a line like maximize = "strength".'
        )
    limits = tuple(text for name in _LISTS for text in _texts(given.get(name, []), name))
    if len(limits) > MAX_LIMITS:
        raise FormulaFitError(f"The problem has {len(limits)} constraints, and the limit is {MAX_LIMITS}. Use fewer.")
    level, near_data = given.get("level", 0.95), given.get("near_data", True)
    if not isinstance(near_data, bool):
        raise FormulaFitError(f"near_data must be true or false, not {near_data!r}.")
    bare = level is None or level is False or key_of(level) == "none"
    compared = _tradeoff(given, list(totals))
    if tables["density"] and "volume" not in map(key_of, (*totals, *tables["define"])):
        totals["volume"] = {name: 1 / _density(value, name) for name, value in tables["density"].items()}
    return Problem(
        objective, "maximize" in given, limits, totals, {name: str(text) for name, text in tables["define"].items()},
        tables["fixed"], tables["bounds"], tables["models"],
        None if bare else checked_level(_number(level, "level")), _share(given.get("tolerance", 0.01), "tolerance"),
        {name: _share(share, f"The tolerance of {name}") for name, share in tables["tolerances"].items()},
        near_data, compared,
    )  # fmt: skip


def _tradeoff(given: Mapping[str, Any], totals: list[str]) -> tuple[str, ...]:
    pair = given.get("tradeoff", True)
    if isinstance(pair, bool):
        return tuple(totals[:2]) if pair and len(totals) > 1 else ()
    if len(names := _texts(pair, "tradeoff")) != 2:
        raise FormulaFitError(
            f'tradeoff must be false or two things to keep low, such as ["cost", "co2"]; not {pair!r}.'
        )
    return tuple(names)


def _table(given: Any, name: str) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise FormulaFitError(f"{name} must be a table of names and values, under a [{name}] line; not {given!r}.")
    for key, value in given.items():
        # In TOML, whatever follows a [table] line belongs to that table.
        misplaced = isinstance(value, str | list | bool) and (key != "level" or name == "models")
        if key in _OPTIONS and (misplaced or key == "tolerance"):
            raise FormulaFitError(f"`{key} = ...` stands inside [{name}]. Move it up, above the first [table] line.")
    return {str(key).strip(): value for key, value in given.items()}


def _texts(given: Any, name: str) -> list[str]:
    texts = (
        list(given.values()) if isinstance(given, Mapping) else given if isinstance(given, list | tuple) else [given]
    )
    if not all(isinstance(text, str) for text in texts):
        raise FormulaFitError(f'{name} must be a list of formulas in quotes, such as ["a/b <= 0.5"]; not {given!r}.')
    return [text.strip() for text in texts]


def _density(given: Any, name: str) -> float:
    if (density := _number(given, f"The density of {name}")) <= 0:
        raise FormulaFitError(f"The density of {name} must be above 0, not {given!r}.")
    return density


def _share(given: Any, what: str) -> float:
    percent = isinstance(given, str) and given.strip().endswith("%")
    share = _number(given.strip()[:-1].replace(",", "."), what) / 100 if percent else _number(given, what)
    if not 0 <= share <= _MAX_TOLERANCE:
        raise FormulaFitError(f'{what} must be from 0 to {_MAX_TOLERANCE}, such as 0.01 or "1%"; not {given!r}.')
    return share


def _number(given: Any, what: str) -> float:
    try:
        if not isinstance(given, bool) and math.isfinite(number := float(given)):
            return number
    except (TypeError, ValueError):
        pass
    raise FormulaFitError(f"{what} must be a number, not {given!r}.")
