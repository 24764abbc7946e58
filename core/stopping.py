"""Ctrl-C as a request to finish up."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stoppable(stop: threading.Event | None) -> Iterator[threading.Event]:
    """The caller's own event, or one that the first Ctrl-C sets. A second Ctrl-C interrupts as usual."""
    if stop is not None or threading.current_thread() is not threading.main_thread():
        yield stop or threading.Event()
        return
    event = threading.Event()

    def first_press(*_: object) -> None:
        event.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, first_press)
    try:
        yield event
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL if previous is None else previous)
