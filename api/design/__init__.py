"""Designing a mix: the inputs that meet requirements on one or more models at the least cost."""

import os
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from formulafit.analysis.optimize.design import Design, Table
from formulafit.analysis.optimize.inputs import ConflictError
from formulafit.analysis.optimize.problem import read_problem
from formulafit.analysis.optimize.sheet import from_cells
from formulafit.analysis.optimize.solution import solve
from formulafit.core.errors import FormulaFitError
from formulafit.core.files import PathLike, read_bytes, write_folder
from formulafit.core.model import Model
from formulafit.core.modelfile import load
from formulafit.core.table.limits import MAX_FILE_BYTES
from formulafit.core.table.workbook import is_workbook, read_workbook

__all__ = ["ConflictError", "Design", "Table", "design_json", "optimize", "save_design", "tradeoff_png"]

_MAX_TOML_BYTES = 2**20


def optimize(
    model: Model,
    problem: PathLike | Mapping[str, Any] | Sequence[Sequence[Any]],
    *,
    models: Mapping[str, Model] | None = None,
    load_model: Callable[[Any], Model] | None = None,
    sheet: str | None = None,
    range: str | None = None,
    tradeoff: bool = True,
) -> Design:
    """The best inputs for a problem: a TOML file, a workbook, a mapping with the file's keys, or rows of cells.

    In the problem's formulas `model` goes by its target's name, and each of `models` by its key. A model that
    the problem names is a file beside it, or whatever `load_model` makes of the entry.
    By default the design stays near the training rows, and a requirement is met by the model's 95% bound.
    If no design is found, a `ConflictError` names the parts of the problem that conflict.
    """
    if isinstance(problem, str | os.PathLike):
        folder = Path(problem).parent
        stated = read_problem(_read_file(Path(problem), sheet, range))
        load_model = load_model or (lambda entry: load(folder / str(entry)))
    elif not isinstance(problem, Iterable):
        raise FormulaFitError(f"The problem must be a file, a mapping or rows of cells, not {problem!r}.")
    else:
        stated = read_problem(problem if isinstance(problem, Mapping) else from_cells(problem))
    named = dict(models or {})
    for name, entry in stated.models.items():
        if name not in named and isinstance(entry, Model):
            named[name] = entry
        elif name not in named:
            if load_model is None:
                raise FormulaFitError(f"The problem names a model {name}. Pass it, as in models={{{name!r}: ...}}.")
            named[name] = load_model(entry)
    if not any(other is model for other in named.values()):
        if model.target.symbol in named:
            raise FormulaFitError(f"{model.target.symbol} already names the first model. Give the other another name.")
        named = {model.target.symbol: model, **named}
    return solve(stated, named, with_tradeoff=tradeoff)


def tradeoff_png(design: Design) -> bytes:
    """The plot of the design's trade-off."""
    from formulafit.reports.tradeoff import tradeoff_plot

    if design.tradeoff is None:
        raise FormulaFitError("The design has no trade-off. Give the problem two totals, such as cost and co2.")
    return tradeoff_plot(design.tradeoff)


def design_json(design: Design) -> bytes:
    front = design.tradeoff.front if design.tradeoff else ()
    content = {
        "format": "formulafit-design",
        "version": 1,
        **{name: getattr(design, name) for name in ("objective", "value", "mix", "totals", "level", "notes")},
        "predictions": {name: prediction._asdict() for name, prediction in design.predictions.items()},
        "constraints": [outcome._asdict() for outcome in design.constraints],
        "nearest": [real._asdict() for real in design.nearest],
        "tradeoff": design.tradeoff and {"names": design.tradeoff.names, "front": [p._asdict() for p in front]},
    }
    return msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n"


def save_design(design: Design, folder: PathLike, *, protect: Iterable[PathLike] = ()) -> list[Path]:
    """Write design.json and, if there is a trade-off, tradeoff.png."""
    contents = {"design.json": design_json(design), "tradeoff.png": tradeoff_png(design) if design.tradeoff else None}
    return write_folder(folder, "design", contents, protect=protect)


def _read_file(path: Path, sheet: str | None, area: str | None) -> Mapping[str, Any]:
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
