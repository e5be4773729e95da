"""Setting up the command's process: its streams, signals and environment."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from bench.workers.accelerators import plain_environment, switched_on
from bench.workers.threads import spin_variables

INTERRUPTED = 130
_RESTARTED = "FITBENCH_RESTARTED"

_interruptions: list[int] = []


def run_command(command: Callable[[], None]) -> None:
    # An accelerator takes hold as Python starts, so start again without it, once.
    if not os.environ.pop(_RESTARTED, "") and switched_on() and os.name == "posix":
        environment = plain_environment() | {_RESTARTED: "1"}
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    # Imports and records make millions of lasting objects. Scanning them again and again, and
    # once more at exit, would take a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    os.environ.update(spin_variables())  # for a model that is refitted in this process
    _open_streams()
    try:
        command()
    except (KeyboardInterrupt, Exception):
        # A library that is interrupted while it loads may raise any error instead.
        if not _interruptions:
            raise
        sys.exit(INTERRUPTED)


def interrupt(number: int, _frame: object) -> None:
    """A signal handler that stops the command as Ctrl-C does."""
    _interruptions.append(number)
    raise KeyboardInterrupt


class _Output(io.FileIO):
    """A reader that leaves early, as `head` does, costs neither the run nor its exit status."""

    failed = False  # any other error is raised once, and not again as Python exits

    def write(self, data: Any) -> int:
        try:
            return len(data) if self.failed else super().write(data)
        except OSError as error:
            self.failed = True
            if not isinstance(error, BrokenPipeError):
                raise
            return len(data)


def _open_streams() -> None:
    """As UTF-8 that takes any text. One that was closed discards what it is given."""
    # Otherwise the next file to be opened, such as the records, would get a closed one's number.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)
    for number, name in ((1, "stdout"), (2, "stderr")):
        stream = getattr(sys, name)
        if not (stream and stream.isatty()):  # a Windows console needs Python's own kind
            buffer = io.BufferedWriter(_Output(number, "w", closefd=False))
            stream = io.TextIOWrapper(buffer, "utf-8", line_buffering=name == "stderr")
            setattr(sys, name, stream)
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
