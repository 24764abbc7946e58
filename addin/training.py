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
from formulafit.addin.options import joined, made, pairs_of, peek, read_options
from formulafit.addin.places import home
from formulafit.core.errors import FormulaFitError, Interrupted
from formulafit.core.formula import parse
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.reading import ReadOptions
from formulafit.core.saving.files import replace_file
from formulafit.core.stored.modelfile import load
from formulafit.core.table import load_cells
from formulafit.core.wording.messages import option
from formulafit.fitting.options import DEFAULT_FAMILY, FitOptions, FormulaOptions, Sharing
from formulafit.fitting.workflow import fit

TRAINING = (FitOptions, ReadOptions, Sharing)
TYPING = (FormulaOptions, ReadOptions, Sharing)


def fingerprint(*request: Any) -> str:
    """The name of a request's stored model. It holds what the user gave, and no version or default of ours."""
    return hashlib.sha256(msgspec.json.encode(request, order="sorted")).hexdigest()[:32]


def train(data: Cells, target: str, family: str | None, options: Cells | None) -> Cells:
    key, work = training_request(data, target, family, options)
    return stored_block(key, work)


def training_request(
    data: Cells, target: str, family: str | None, options: Cells | None
) -> tuple[str, Callable[[Job], Model]]:
    """The key of a training, and the work that does it."""
    found = host().family(family or peek(options, "family", *TRAINING) or DEFAULT_FAMILY)
    given = read_options(options, *TRAINING, found.settings)
    fitting, sharing = made(FitOptions, given), made(Sharing, given)
    if "family" in given and host().family(fitting.family) is not found:
        raise FormulaFitError("The family is given twice, as an argument and as an option. Keep one.")

    def work(job: Job) -> Model:
        table = load_cells(data, made(ReadOptions, given))
        keywords: dict[str, Any] = vars(fitting) | {
            "family": found.name,
            "settings": {**fitting.settings, **joined(given, found.settings)},
        }
        model = fit(table, target, progress=job.progress, stop=job.stop, **keywords)
        return model.without_rows() if sharing.no_rows else model

    decisive = {name: values for name, values in given.items() if name != "jobs"}
    return fingerprint("train", data, target, family and found.name, decisive), work


def typed(
    formula: str, data: Cells | None, target: str | None, constants: Cells | None, options: Cells | None
) -> Cells:
    from formulafit.typed.models import fit_formula, from_text

    given = read_options(options, *TYPING)
    key = fingerprint("typed", formula, data, target, constants, given)
    chosen, sharing = made(FormulaOptions, given), made(Sharing, given)
    chosen = replace(chosen, constants={**chosen.constants, **_constants(constants or [])})
    if data is None:
        return to_block(from_text(formula, chosen.constants, columns=chosen.columns))
    if target is None:
        raise FormulaFitError("With data, give the target too: the header of the measured column.")

    def work(job: Job) -> Model:
        table = load_cells(data, made(ReadOptions, given))
        _refuse_unnamed_cells(formula, [*table.columns, *chosen.constants, *chosen.columns])
        model = fit_formula(table, target, formula, **vars(chosen))
        return model.without_rows() if sharing.no_rows else model

    return stored_block(key, work)


def _refuse_unnamed_cells(formula: str, known: list[str]) -> None:
    """A function gets its range's values but not its place in the sheet, so D2 could be any of its columns."""
    names = parse(formula).formula.headers if formula.lstrip().startswith("=") else ()
    known = [name.replace("$", "") for name in known]
    if cells := [name for name in names if re.fullmatch(r"[A-Za-z]{1,3}\d+", name) and name not in known]:
        example = option("columns", dict.fromkeys(cells[:5], "HEADER"))
        raise FormulaFitError(f'Say which column each cell stands for, with the option "{example}".')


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
            # The model file goes last: once it is there, the rows are too.
            for name, content in reversed(model.files(path).items()):
                if content:
                    replace_file(name, content)
    return path


def stored_block(key: str, work: Callable[[Job], Model]) -> Cells:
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
