"""A worker process: `python -m bench.workers.worker MODULE...` imports those, then runs tasks.

Requests and events are pickles on standard input and output, between our own processes only.
"""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from queue import SimpleQueue
from typing import Any, BinaryIO

from bench.errors import describe
from bench.workers.tasks import Ended, Failure, Keep

READY = "ready"
_PR_SET_PDEATHSIG = 1


def main() -> None:
    if sys.platform == "linux":  # this holds even while a model keeps the interpreter locked
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    requests, events = _take_pipes()
    inbox: SimpleQueue[tuple[bytes, str | None, str, int]] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox.put), daemon=True).start()

    def send(event: object) -> None:
        events.write(pickle.dumps(event))
        events.flush()

    gc.disable()
    for module in sys.argv[1:]:
        import_module(module)
    gc.freeze()  # or a full collection, tens of milliseconds, lands in some fit's time
    gc.enable()
    send(READY)
    while True:
        send(_run(*inbox.get(), send))


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move them aside, so that a model that prints or reads cannot corrupt them."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def _listen(requests: BinaryIO, deliver: Callable[[Any], None]) -> None:
    try:
        while True:
            deliver(pickle.load(requests))
    finally:
        os._exit(0)  # the parent is gone


def _run(
    call: bytes, shared: str | None, keep_at: str, threads: int, send: Callable[[object], None]
) -> Ended:
    import joblib

    kept = None
    try:
        function, job = _unpickled(call)
        _limit_threads(threads, len(sys.modules))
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


@lru_cache(maxsize=1)
def _limit_threads(threads: int, modules_loaded: int) -> None:
    """Only when either changes: a new import may have brought a thread pool of its own."""
    _thread_pools(modules_loaded).limit(limits=threads)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


if __name__ == "__main__":
    main()
