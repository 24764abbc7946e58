"""Loads what the first search needs while the user is still looking at the table."""

import threading
from contextlib import suppress
from functools import cache
from importlib import import_module

import formulafit
from formulafit.core.errors import FormulaFitError
from formulafit.fitting.options import DEFAULT_FAMILY
from formulafit.tables.demo import DEMO_TARGET

_ROWS = 60
_stop = threading.Event()


def _rehearse() -> None:
    with suppress(FormulaFitError):
        formulafit.fit(formulafit.demo_table()[:_ROWS], DEMO_TARGET, work=1, test_fraction=0, jobs=1, stop=_stop)


_rehearsal = threading.Thread(target=_rehearse, daemon=True)


@cache
def begin() -> None:
    """Once a page is up: the reader's largest library, and the compiler if this is the first run."""
    formulafit.families()[DEFAULT_FAMILY].warm_up()
    threading.Thread(target=import_module, args=["pandas"], daemon=True).start()


def rehearse() -> None:
    """Once a table has been read: a tiny search, which loads the rest."""
    if _rehearsal.ident is None and not _stop.is_set():
        _rehearsal.start()


def finish() -> None:
    """Before other work, as two threads that enter one library by different modules can block each other."""
    _stop.set()
    if _rehearsal.ident is not None:
        _rehearsal.join()
