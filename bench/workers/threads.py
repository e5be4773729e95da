"""Holding the numerical libraries in a worker to a number of threads."""

import ctypes
import os
import platform
import sys
from functools import lru_cache
from typing import Any

_ACCELERATE = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
# From this version, Accelerate can be switched between one thread and all while it runs.
_SWITCHABLE_MACOS = 15
# How long a GNU OpenMP thread spins before it sleeps. The default of 300,000 lasts milliseconds,
# which each of a fit's thousands of barriers then costs if another process holds a core. This
# still outlasts most gaps between parallel loops, so threads on idle cores seldom need waking.
_SPIN_COUNT = 10_000


def limit_threads(threads: int) -> None:
    _limit(threads, len(sys.modules))


def thread_variables() -> dict[str, str]:
    """For a new worker's environment: the limits that a library reads only as it loads."""
    variables = spin_variables()
    if 0 < _macos_version() < _SWITCHABLE_MACOS:
        variables["VECLIB_MAXIMUM_THREADS"] = "1"
    return variables


def spin_variables() -> dict[str, str]:
    """Empty if the user has a policy of their own."""
    is_set = os.getenv("OMP_WAIT_POLICY") or os.getenv("GOMP_SPINCOUNT")
    return {} if is_set else {"GOMP_SPINCOUNT": str(_SPIN_COUNT)}


@lru_cache(maxsize=1)
def _limit(threads: int, modules_loaded: int) -> None:
    """Only when either changes: a new import may have brought a thread pool of its own."""
    _thread_pools(modules_loaded).limit(limits=threads)
    if _macos_version() >= _SWITCHABLE_MACOS:  # threadpoolctl does not know Accelerate
        ctypes.CDLL(_ACCELERATE).BLASSetThreading(int(threads == 1))


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _macos_version() -> int:
    """0 on any other system."""
    return int(platform.mac_ver()[0].partition(".")[0] or 0)
