"""One fit of a study: what is sent to a worker, what comes back, and how it is kept for a later run."""

import dataclasses
import hashlib
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from formulafit.core.blas import single_threaded
from formulafit.core.columns import Mask
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.formula import Formula
from formulafit.core.hookspecs import installed
from formulafit.core.saving.files import replace_file
from formulafit.core.stored.rowsfile import rows_digest, rows_path
from formulafit.fitting.preparation import Prepared
from formulafit.fitting.scoring import LeftOut
from formulafit.study.trials import FamilyTrial, Trial

FIT_VERSION = 2
_LIBRARIES = ("formulafit", "numpy", "scipy", "numba", "scikit-learn")


class Member(Struct, frozen=True):
    """One formula of a fold's front, with its predictions for the rows that the fold left out."""

    size: int
    predicted: list[float | None]
    formula: Formula | None


class Outcome(Struct, frozen=True, omit_defaults=True):
    """A fold gives its `front` and the `chosen` place in it, a final fit `model` and `rows`, a failure `error`."""

    version: int
    seconds: float = 0.0
    front: list[Member] = []
    chosen: int = 0
    model: str = ""
    error: str = ""
    rows: bytes | None = None

    def member(self, size: int | None = None) -> Member:
        """The fold's own choice or, given a size, its best within that."""
        if size is None:
            return self.front[self.chosen]
        return next((member for member in reversed(self.front) if member.size <= size), self.front[0])


@dataclass(frozen=True, eq=False)
class Fit:
    trial: Trial
    data: Dataset
    held_out: Mask
    constraints: Constraints
    final: bool = False

    @cached_property
    def key(self) -> str:
        """A hash of all that the outcome depends on."""
        data = self.data
        described = [
            FIT_VERSION,
            versions(),
            self.trial.identity(),
            self.constraints,
            self.final,
            data.inputs,
            data.target,
        ]
        digest = hashlib.sha256(msgspec.json.encode(described, enc_hook=repr))
        for values in (*data.values.values(), data.y, data.rows, data.groups, self.held_out):
            digest.update(msgspec.json.encode(values.tolist()) if values.dtype == object else values.tobytes())
        return digest.hexdigest()[:32]

    def run(self) -> Outcome:
        """Never raises for a family's fault, so that the other families can finish."""
        began = time.perf_counter()
        try:
            with single_threaded():
                prepared = Prepared.of(self.data, self.held_out)
                if self.final:
                    content, rows = self.trial.fit(prepared, self.constraints).files("model.json").values()
                    return Outcome(FIT_VERSION, time.perf_counter() - began, model=(content or b"").decode(), rows=rows)
                chosen, formulas, _ = self.trial.front(prepared, self.constraints)
            front = []
            for formula in formulas:
                _, predicted, kept = LeftOut.of(prepared, formula)
                front.append(Member(formula.size, [p if np.isfinite(p) else None for p in predicted.tolist()], kept))
        except (Exception, SystemExit) as error:
            return failure(error)
        return Outcome(FIT_VERSION, time.perf_counter() - began, front, formulas.index(chosen))


def failure(error: BaseException) -> Outcome:
    return Outcome(
        FIT_VERSION, error=str(error) if isinstance(error, FormulaFitError) else f"{type(error).__name__}: {error}"
    )


def compile_searches(fits: list[Fit]) -> None:
    """Start each search with the least budget, one after another, so that every worker finds its kernels cached."""
    for fit in fits:
        if isinstance(trial := fit.trial, FamilyTrial):
            brief = dataclasses.replace(trial, options=dataclasses.replace(trial.options, work=1))
            dataclasses.replace(fit, trial=brief, final=False).run()


@cache
def versions() -> dict[str, str]:
    """The versions of the libraries that compute a fit, and of every installed plugin."""
    plugins = sorted({entry.dist.name for entry in installed() if entry.dist})
    return {name: metadata.version(name) for name in (*_LIBRARIES, *plugins)}


class Store:
    """Finished fits, a file each, with a final fit's rows in a plain file beside it.

    Without a folder nothing is kept; a failure is never kept, so it is tried again.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def get(self, fit: Fit) -> Outcome | None:
        if self._folder:
            with suppress(OSError, msgspec.MsgspecError):
                path = self._folder / f"{fit.key}.json"
                outcome = msgspec.json.decode(path.read_bytes(), type=Outcome)
                whole = bool(outcome.front)
                if fit.final:
                    rows = rows_path(path).read_bytes()
                    outcome, whole = msgspec.structs.replace(outcome, rows=rows), rows_digest(rows) in outcome.model
                return outcome if outcome.version == FIT_VERSION and whole else None
        return None

    def put(self, fit: Fit, outcome: Outcome) -> None:
        if self._folder and not outcome.error:
            path = self._folder / f"{fit.key}.json"
            if outcome.rows is not None:
                replace_file(rows_path(path), outcome.rows)
            replace_file(path, msgspec.json.encode(msgspec.structs.replace(outcome, rows=None)))

    def clear(self) -> None:
        """Delete every kept fit, as each holds rows or their predictions. Anything else in the folder stays."""
        if self._folder:
            for path in self._folder.glob("[0-9a-f]" * 32 + ".*"):
                path.unlink()
            with suppress(OSError):
                self._folder.rmdir()
