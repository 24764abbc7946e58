"""Holds the linear algebra libraries to one thread.

A threaded BLAS adds in an order that depends on the number of cores, and its idle threads spin.
"""

import threading
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

_looking = threading.Lock()


@cache
def _libraries() -> Any:
    """Found once, since looking while another thread loads a library can deadlock. Only a loaded one is seen."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def single_threaded() -> AbstractContextManager[object]:
    with _looking:
        return _libraries().limit(limits=1)
