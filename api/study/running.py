"""Running a study's fits through joblib: on this machine's cores, or on a Dask cluster."""

import threading
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from statistics import fmean

from formulafit.core.errors import FormulaFitError, Interrupted
from formulafit.core.family import Progress
from formulafit.study.fits import Fit, Outcome, Store, compile_searches, failure

_CONNECT_SECONDS = 10


@contextmanager
def workers(cores: int, scheduler: str | None) -> Iterator[None]:
    """Point joblib at local processes or at a cluster."""
    from joblib import parallel_config

    if scheduler is None:
        # Idle workers hold memory that the report needs.
        with parallel_config("loky", n_jobs=cores, max_nbytes=None, idle_worker_timeout=10):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise FormulaFitError('A scheduler needs Dask. Install it with: pip install "formulafit[cluster]"') from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FormulaFitError(
            f"Cannot reach a Dask scheduler at {scheduler} ({error}). Check the address, such as tcp://HOST:8786."
        ) from None
    with client, parallel_config("dask", n_jobs=-1, client=client):
        yield


class Runner:
    """Runs each fit once. `expected` counts the fits of each model's label that the whole study will ask for."""

    def __init__(
        self, store: Store, expected: dict[str, int], progress: Progress | None, stop: threading.Event | None
    ) -> None:
        self._store, self._progress, self._stop = store, progress, stop
        self._left, self._total = dict(expected), sum(expected.values())
        self._seconds: dict[str, list[float]] = defaultdict(list)
        self._compiled: set[str] = set()
        self._outcomes: dict[str, Outcome] = {}
        self._shown = 0.0
        self.reused = 0

    @property
    def finished(self) -> int:
        return sum(not outcome.error for outcome in self._outcomes.values())

    def outcome(self, fit: Fit) -> Outcome:
        return self._outcomes[fit.key]

    def run(self, fits: Sequence[Fit]) -> None:
        for fit in fits:
            if fit.key not in self._outcomes and (kept := self._store.get(fit)):
                self.reused += 1
                self._note(fit, kept)
        waiting = [fit for fit in fits if fit.key not in self._outcomes]
        cold = {fit.trial.label: fit for fit in waiting if fit.trial.searches and fit.trial.label not in self._compiled}
        if cold:
            # One worker compiles the searches while the others fit the families that need no compiling.
            self._say(None, "Preparing the searches (the first run compiles them, for a minute or two)")
            self._compiled |= cold.keys()
            self._survive([fit for fit in waiting if not fit.trial.searches], list(cold.values()))
        self._survive(waiting, [])

    def _survive(self, fits: Sequence[Fit], cold: list[Fit]) -> None:
        """A worker that dies takes every running fit with it. Each family is then run alone, to find the culprit."""
        try:
            self._dispatch(fits, cold)
        except Exception as error:
            if not _is_death(error):
                raise
            for label in dict.fromkeys(fit.trial.label for fit in fits):
                self._alone([fit for fit in fits if fit.trial.label == label])

    def _alone(self, fits: Sequence[Fit]) -> None:
        try:
            self._dispatch(fits, [])
        except Exception as error:
            if not _is_death(error):
                raise
            died = failure(FormulaFitError("Its worker process died. It may have run out of memory."))
            for fit in fits:
                if fit.key not in self._outcomes:
                    self._note(fit, died)

    def _dispatch(self, fits: Sequence[Fit], cold: list[Fit]) -> None:
        from joblib import Parallel, delayed

        waiting = {fit.key: fit for fit in fits if fit.key not in self._outcomes}
        tasks = [delayed(compile_searches)(cold)] * bool(cold) + [delayed(_keyed)(fit) for fit in waiting.values()]
        if not tasks:
            return
        self._check_stop()
        with warnings.catch_warnings():
            # joblib replaces a worker that has idled or grown, and warns of it; no fit is lost.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            warnings.filterwarnings("ignore", ".*(tasks which were still being processed|tasks have been successfully)")
            with closing(Parallel(return_as="generator_unordered", batch_size=1)(tasks)) as results:
                for key, outcome in filter(None, results):
                    self._store.put(waiting[key], outcome)
                    self._note(waiting[key], outcome)
                    self._check_stop()

    def _check_stop(self) -> None:
        if self._stop is not None and self._stop.is_set():
            raise Interrupted("The study was stopped.")

    def _note(self, fit: Fit, outcome: Outcome) -> None:
        label = fit.trial.label
        self._outcomes[fit.key] = outcome
        self._left[label] -= 1
        self._seconds[label].append(outcome.seconds)
        typical = {name: fmean(times) for name, times in self._seconds.items()}
        # A family that has not started yet is taken to be as slow as the slowest so far.
        ahead = sum(max(count, 0) * typical.get(name, max(typical.values())) for name, count in self._left.items())
        spent = sum(map(sum, self._seconds.values()))
        # The share is of the time, as fits differ a hundredfold. It never steps back, so early guesses are capped.
        self._shown = max(self._shown, min(spent / (spent + ahead or 1), 2 * len(self._outcomes) / self._total))
        self._say(self._shown, f"{len(self._outcomes)} of {self._total} fits")

    def _say(self, fraction: float | None, message: str) -> None:
        if self._progress:
            self._progress(fraction, message)


def _keyed(fit: Fit) -> tuple[str, Outcome]:
    return fit.key, fit.run()


def _is_death(error: Exception) -> bool:
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"
