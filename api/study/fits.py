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

from formulafit.core.columns import Mask
from formulafit.core.constraints import Constraints
from formulafit.core.dataset import Dataset
from formulafit.core.errors import FormulaFitError
from formulafit.core.files import replace_file
from formulafit.core.hookspecs import installed
from formulafit.fitting.front import predictions
from formulafit.fitting.preparation import Prepared
from formulafit.study.trials import FamilyTrial, Trial

FIT_VERSION = 1
_LIBRARIES = ("formulafit", "numpy", "scipy", "numba", "scikit-learn")


class Outcome(Struct, frozen=True, omit_defaults=True):
    """A fold gives `predicted` for the rows that it held out, a final fit `model` and `rows`, a failure `error`."""

    version: int
    seconds: float = 0.0
    predicted: list[float | None] = []
    model: str = ""
    error: str = ""
    rows: bytes | None = None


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
        from threadpoolctl import threadpool_limits

        began = time.perf_counter()
        try:
            # A threaded BLAS adds in an order that depends on the number of cores.
            with threadpool_limits(1):
                prepared = Prepared.of(self.data, self.held_out)
                model = self.trial.fit(prepared, self.constraints)
            if self.final:
                content, rows = model.files("model.json").values()
                return Outcome(FIT_VERSION, time.perf_counter() - began, model=(content or b"").decode(), rows=rows)
            predicted = predictions(model.formula, prepared.data.take(self.held_out))
        except (Exception, SystemExit) as error:
            return failure(error)
        return Outcome(
            FIT_VERSION, time.perf_counter() - began, [p if np.isfinite(p) else None for p in predicted.tolist()]
        )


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
    """Finished fits, a file each. Without a folder nothing is kept; a failure is never kept, so it is tried again."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def get(self, fit: Fit) -> Outcome | None:
        if self._folder:
            with suppress(OSError, msgspec.MsgspecError):
                outcome = msgspec.json.decode((self._folder / f"{fit.key}.json").read_bytes(), type=Outcome)
                whole = outcome.model if fit.final else len(outcome.predicted) == fit.held_out.sum()
                return outcome if outcome.version == FIT_VERSION and whole else None
        return None

    def put(self, fit: Fit, outcome: Outcome) -> None:
        if self._folder and not outcome.error:
            replace_file(self._folder / f"{fit.key}.json", msgspec.json.encode(outcome))
