"""A worker process: `python -m bench.workers.worker MODULE...` imports those, then runs tasks.

Requests and events are pickles on standard input and output, between our own processes only.
"""

import gc
import os
import pickle
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from queue import SimpleQueue
from typing import Any, BinaryIO

from bench.errors import describe
from bench.workers.accelerators import active_accelerator, remove_accelerators
from bench.workers.descendants import kill_with_descendants
from bench.workers.tasks import Ended, Failure, Keep
from bench.workers.threads import limit_threads

READY = "ready"
# Ends whatever the interpreter printed as it started, such as a sitecustomize.py's banner.
EVENTS_FOLLOW = b"fitbench worker events follow\n"


def main() -> None:
    requests, events = _take_pipes()
    inbox: SimpleQueue[tuple[bytes, str | None, str, int]] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox.put), daemon=True).start()

    def send(event: object) -> None:
        events.write(pickle.dumps(event))
        events.flush()

    events.write(EVENTS_FOLLOW)
    gc.disable()
    if preload := sys.argv[1:]:
        remove_accelerators()  # before anything takes a name from scikit-learn
    for module in preload:
        import_module(module)
    gc.freeze()  # or a full collection, tens of milliseconds, lands in some fit's time
    gc.enable()
    send(READY)
    while True:
        ended = _run(*inbox.get(), send)
        # A user's model may have turned one on, which the next case must not inherit.
        send(replace(ended, worker_broken=True) if active_accelerator() else ended)


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move them aside, so that a model that prints or reads cannot corrupt them."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if sys.platform != "win32":  # a forked pool that held them open would hide this worker's death
        os.register_at_fork(after_in_child=lambda: [os.dup2(nothing, p.fileno()) for p in pipes])
    return pipes


def _listen(requests: BinaryIO, deliver: Callable[[Any], None]) -> None:
    try:
        while True:
            deliver(pickle.load(requests))
    finally:
        kill_with_descendants(os.getpid())  # the parent is gone
        os._exit(0)


def _run(
    call: bytes, shared: str | None, keep_at: str, threads: int, send: Callable[[object], None]
) -> Ended:
    import joblib

    kept = None
    try:
        function, job = _unpickled(call)
        limit_threads(threads)
        for event in function(shared and _load(shared), job, threads):
            if isinstance(event, Failure):
                return Ended(event)
            if isinstance(event, Keep):
                kept = joblib.dump(event.value, keep_at)[0]
            else:
                send(event)
    except (Exception, SystemExit) as error:
        # After a CUDA fault, nothing else works in this process.
        broken = "cupy" in sys.modules and not isinstance(error, ValueError | TypeError)
        return Ended(Failure("failed", describe(error)), worker_broken=broken)
    return Ended(kept=kept)


def _unpickled(call: bytes) -> Any:
    """The working folder is searched only for a user's model, so that its files shadow nothing."""
    try:
        return pickle.loads(call)
    except ModuleNotFoundError:
        sys.path.append(os.getcwd())
        return pickle.loads(call)


@lru_cache(maxsize=2)
def _load(path: str) -> object:
    import joblib

    return joblib.load(path, mmap_mode="r")  # all workers share the same pages


if __name__ == "__main__":
    main()
