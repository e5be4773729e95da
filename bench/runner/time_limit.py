"""Stopping work in this process, such as reading a file, once the budget has run out."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from threading import TIMEOUT_MAX, Timer, get_ident

from bench.errors import InputError

# A run whose data are read this soon records what it could not run, and may be resumed.
MIN_LIMIT_S = 1.0


class _TimeIsUp(BaseException):
    """Not an Exception, which a reader might take for a fault of the file."""


@contextmanager
def reading_within(seconds: float) -> Iterator[None]:
    """A call into a compiled library ends first. Signals would not serve on Windows."""
    raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc
    arguments = ctypes.c_ulong(get_ident()), ctypes.py_object(_TimeIsUp)
    timer = Timer(min(max(seconds, MIN_LIMIT_S), TIMEOUT_MAX), raise_in_thread, arguments)
    try:
        try:
            timer.start()
            yield
        finally:
            timer.cancel()
            timer.join()
    except _TimeIsUp:
        raise InputError(
            "the budget ran out while the data were still being read; give a larger --budget"
        ) from None
