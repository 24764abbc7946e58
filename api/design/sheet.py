"""A design problem laid out in worksheet cells: a table of inputs, and rows that start with a keyword."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from formulafit.analysis.optimize.problem import key_of
from formulafit.core.errors import FormulaFitError
from formulafit.core.table import cell_text, split_unit

_LIMITS = ("constraint", "constraints", "requirement", "requirements")
_OPTIONS = ("minimize", "maximize", "near_data", "tradeoff", "level", "tolerance", "version")
_KEYWORDS = (*_LIMITS, *_OPTIONS, "define", "model")
_TABLES = {"fixed": "fixed", "levels": "bounds", "tolerance": "tolerances"}
_ENDS = {"min": 0, "minimum": 0, "low": 0, "lower": 0, "max": 1, "maximum": 1, "high": 1, "upper": 1}
_REMARKS = ("", "unit", "units", "note", "notes", "comment", "comments", "source")
_TRUTH = {"true": True, "yes": True, "false": False, "no": False, "1.0": True, "0.0": False, "1": True, "0": False}


def from_cells(rows: Iterable[Sequence[Any]], numbers: Iterable[int] | None = None) -> dict[str, Any]:
    """The cells as the mapping that a problem file would give. `numbers` are the rows' own, for messages."""
    stated: dict[str, Any] = {"constraints": [], "totals": {}, "fixed": {}, "bounds": {}, "define": {}, "models": {}}
    headings: list[str] = []
    started, inputs = False, set[str]()
    for number, row in zip(numbers or count(1), rows, strict=False):
        cells = [None if cell != cell else (cell.strip() or None) if isinstance(cell, str) else cell for cell in row]
        filled = [cell for cell in cells if cell is not None]
        key = key_of(filled[0]) if filled else ""
        if not filled or key.startswith("#"):
            continue
        if key in ("input", "inputs"):
            headings, started = [key_of(split_unit(str(cell))[0]) if cell else "" for cell in cells], True
        elif key in _KEYWORDS:
            _keyword_row(stated, key, filled[1:], number)
            started = True
        elif headings:
            if key in inputs:
                raise FormulaFitError(f"{filled[0]} has two rows in the problem. Keep one.")
            inputs.add(key)
            _input_row(stated, headings, cells, number)
        elif started or len(filled) > 1:
            raise FormulaFitError(
                f"Row {number} of the problem starts with {filled[0]!r}. Put inputs under a row such as input | cost | "
                "min | max | fixed, and start other rows with constraint, requirement, define, minimize, maximize, "
                "model, level, tolerance, near data or tradeoff."
            )
    # A formula that names density means a total by that name.
    if "density" not in str([stated.get(key) for key in ("constraints", "define", *_OPTIONS)]).casefold():
        stated["density"] = stated["totals"].pop("density", {})
    return stated


def _keyword_row(stated: dict[str, Any], key: str, rest: list[Any], number: int) -> None:
    if key == "define" and len(rest) == 1 and "=" in str(rest[0]):
        rest = [part.strip() for part in rest[0].split("=", 1)]
    if len(rest) < (2 if key in ("define", "model") else 1):
        needed = "a name and then its value" if key in ("define", "model") else "a value"
        raise FormulaFitError(f"Row {number} of the problem needs {needed} to the right of {key}.")
    if key in _LIMITS:
        if len(rest) == 3 and rest[1] in ("<=", ">=", "<", ">", "=", "==", "≤", "≥"):
            rest = [" ".join(map(cell_text, rest))]
        if not isinstance(rest[0], str):
            raise FormulaFitError(f"Row {number} of the problem holds {rest[0]!r}. Type the {key} as text, without =.")
        stated["constraints"].append(rest[0])
    elif key in ("define", "model"):
        stated["define" if key == "define" else "models"][str(rest[0])] = rest[1]
    elif key == "tradeoff" and len(rest) > 1:
        stated[key] = rest[:2]
    else:
        stated[key] = _TRUTH.get(key_of(rest[0]), rest[0]) if key in ("near_data", "tradeoff") else rest[0]


def _input_row(stated: dict[str, Any], headings: list[str], cells: list[Any], number: int) -> None:
    first = next(i for i, heading in enumerate(headings) if heading)
    name = cells[first] if first < len(cells) else None
    if not isinstance(name, str):
        raise FormulaFitError(f"Row {number} of the problem has values but does not name an input. Add its name.")
    for heading, cell in zip(headings[first + 1 :], cells[first + 1 :], strict=False):
        if cell is None or heading in _REMARKS:
            continue
        if heading in _ENDS:
            stated["bounds"].setdefault(name, [None, None])[_ENDS[heading]] = cell
        elif heading in _TABLES:
            stated.setdefault(_TABLES[heading], {})[name] = cell
        else:
            stated["totals"].setdefault(heading, {})[name] = cell
