"""From a problem in any of its forms, and the models that it names, to a design."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from formulafit.analysis.optimize.design import Design
from formulafit.analysis.optimize.solution import solve
from formulafit.applying.rows import with_table
from formulafit.core.errors import FormulaFitError
from formulafit.core.model import Model
from formulafit.core.saving.files import PathLike
from formulafit.core.stored.modelfile import load
from formulafit.core.table import load_table
from formulafit.design.reading import read_file, read_problem
from formulafit.design.sheet import from_cells


def optimize(
    model: Model,
    problem: PathLike | Mapping[str, Any] | Sequence[Sequence[Any]],
    table: Any = None,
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
    `table` holds the real results, in place of the model's own rows and for any other model that has none.
    By default the design stays near the training rows, and a requirement is met by the model's 95% bound
    throughout a weighing tolerance of 1%, and holds against the folds' formulas and the nearest real results.
    If no design is found, a `ConflictError` names the parts of the problem that conflict.
    """
    if isinstance(problem, str | os.PathLike):
        folder = Path(problem).parent
        stated = read_problem(read_file(Path(problem), sheet, range))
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
    if table is not None:
        table = load_table(table)
        for name, other in named.items():
            # A further model may be of other tests.
            with suppress(*[FormulaFitError] * (other is not model)):
                if other is model or other.data is None:
                    named[name] = replace(other, data=with_table(other, table).data)
    return solve(stated, named, with_tradeoff=tradeoff)
