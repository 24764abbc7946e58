"""Making models from cells. Each is made once and kept on disk, so that recalculating never changes a formula."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from formulafit.addin.background import Job, patiently
from formulafit.addin.block import to_block
from formulafit.addin.cells import Cells, as_text, filled
from formulafit.addin.options import Options, Training, common_options, names_of, pairs_of, read_options, training
from formulafit.addin.places import home
from formulafit.core.errors import FormulaFitError, Interrupted
from formulafit.core.formula import parse
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.modelfile import load
from formulafit.core.table import table_from_cells
from formulafit.fitting.options import DEFAULT_FAMILY
from formulafit.fitting.workflow import fit

PREDICTED = "Predicted "
# What `fit_formula` takes, of the options of `fit`, and the options for reading.
_TYPED_OPTIONS = (
    *("test_fraction", "group_by", "split_by", "seed", "digits", "fill", "symbols", "units"),
    *("decimal", "missing", "not_missing", "categories", "no_rows", "columns", "keep_constants"),
)


def fingerprint(*request: Any) -> str:
    """The name of a request's stored model. It holds what the user gave, and no version or default of ours."""
    return hashlib.sha256(msgspec.json.encode(request, order="sorted")).hexdigest()[:32]


def train(data: Cells, target: str, family: str | None, options: Cells | None) -> Cells:
    key, work = training_request(data, target, family, options)
    return _stored_block(key, work)


def training_request(
    data: Cells, target: str, family: str | None, options: Cells | None
) -> tuple[str, Callable[[Job], Model]]:
    """The key of a training, and the work that does it."""
    found = host().family(family or DEFAULT_FAMILY)
    given = read_options(options or [], [*(option.name for option in common_options()), *names_of(found.settings)])
    plan = training(given)

    def work(job: Job) -> Model:
        table, notes = training_table(data, plan)
        model = fit(table, target, found.name, progress=job.progress, stop=job.stop, **plan.fitting)
        model = replace(model, notes=(*model.notes, *notes))
        return model.without_rows() if plan.no_rows else model

    given.pop("jobs", None)
    return fingerprint("train", data, target, family and found.name, given), work


def training_table(data: Cells, plan: Training) -> tuple[Any, list[str]]:
    """The table without the predictions that the Add column button put beside it, which would give the answer away."""
    table = table_from_cells(data, **plan.reading)
    marks = () if "inputs" in plan.fitting else tuple(PREDICTED + str(header) for header in table.columns)
    added = [header for header in table.columns if header.startswith(marks)]
    return table.drop(columns=added), [f"{header!r} is left out: it holds predictions." for header in added]


def typed(
    formula: str, data: Cells | None, target: str | None, constants: Cells | None, options: Cells | None
) -> Cells:
    from formulafit.typed.models import fit_formula, from_text

    given = read_options(options or [], _TYPED_OPTIONS)
    key = fingerprint("typed", formula, data, target, constants, given)
    starts = _constants(constants or [])
    columns = pairs_of("columns", given.pop("columns")) if "columns" in given else None
    if data is None:
        return to_block(from_text(formula, starts, columns=columns))
    if target is None:
        raise FormulaFitError("With data, give the target too: the header of the measured column.")
    keep = _is_true(given, "keep_constants")
    plan = training(given)

    def work(job: Job) -> Model:
        table = table_from_cells(data, **plan.reading)
        _refuse_unnamed_cells(formula, [*table.columns, *starts, *(columns or ())])
        model = fit_formula(table, target, formula, starts, columns=columns, keep_constants=keep, **plan.fitting)
        return model.without_rows() if plan.no_rows else model

    return _stored_block(key, work)


def _refuse_unnamed_cells(formula: str, known: list[str]) -> None:
    """A function gets its range's values but not its place in the sheet, so D2 could be any of its columns."""
    names = parse(formula).formula.headers if formula.lstrip().startswith("=") else ()
    known = [name.replace("$", "") for name in known]
    if cells := [name for name in names if re.fullmatch(r"[A-Za-z]{1,3}\d+", name) and name not in known]:
        example = ", ".join(f"{cell}=HEADER" for cell in cells[:5])
        raise FormulaFitError(f'Say which column each cell stands for, with the option "columns={example}".')


def _is_true(options: Options, name: str) -> bool:
    word = options.pop(name, ["false"])[0].lower()
    if word not in ("true", "false", "1", "0"):
        raise FormulaFitError(f"The option {name} must be true or false, not {word!r}.")
    return word in ("true", "1")


def _constants(cells: Cells) -> dict[str, Any]:
    """From `A=100; B=8 in 1..20`, or from rows of name, start, and optionally low and high."""
    constants: dict[str, Any] = {}
    for row in filter(any, cells):
        name, start, low, high, *_ = [*row, None, None, None]
        if "=" in as_text(name):
            constants |= pairs_of("constants", [";".join(map(as_text, filled([row])))])
        else:
            constants[as_text(name)] = start if low is None and high is None else (start, low, high)
    return constants


def stored_path(key: str) -> Path:
    return home() / "models" / f"{key}.json"


def make_and_store(key: str, work: Callable[[Job], Model], job: Job) -> Path:
    """The file of the request's model, which is made only if there is none."""
    path = stored_path(key)
    if not path.exists():
        model = work(job)
        if job.stop.is_set():
            raise Interrupted("The training was stopped. Recalculate to start it again.")
        # Another window may have stored its own timed search meanwhile, and shown it.
        if not path.exists():
            model.save(path)
    return path


def _stored_block(key: str, work: Callable[[Job], Model]) -> Cells:
    path = stored_path(key)
    while not path.exists():
        patiently(key, lambda job: make_and_store(key, work, job))
    return file_block(path)


def file_block(path: Path) -> Cells:
    block = _block(path, _stamp(path))
    if isinstance(block, str):
        raise FormulaFitError(block)
    return block


def file_model(path: Path) -> Model:
    return _model(path, _stamp(path))


def _stamp(path: Path) -> tuple[int, int]:
    if not path.is_file():
        raise FormulaFitError(f"There is no model file {path}. Check its name and folder.")
    status = path.stat()
    return status.st_mtime_ns, status.st_size


@lru_cache(maxsize=8)
def _model(path: Path, _stamp: tuple[int, int]) -> Model:
    try:
        return load(path)
    except FormulaFitError as error:
        if path.parent == stored_path("").parent:
            raise FormulaFitError(f"{error} To train it again, delete that file.") from None
        raise


@lru_cache(maxsize=32)
def _block(path: Path, stamp: tuple[int, int]) -> Cells | str:
    """The block, or why there is none. Finding that a forest is too large takes seconds, so that is remembered too."""
    model = _model(path, stamp)
    try:
        return to_block(model, path)
    except FormulaFitError as error:
        return str(error)
