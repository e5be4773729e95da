"""What a worker uses of its host: processor time, waiting for a core, and peak memory."""

import sys
from contextlib import suppress
from time import process_time_ns, thread_time_ns

import psutil
from msgspec.structs import astuple

from bench.records.schema import Usage


def usage_so_far() -> Usage:
    """This thread's running totals, which tell a crowded machine from a slower model."""
    waited_ns = 0  # only Linux reports it
    with suppress(OSError), open("/proc/thread-self/schedstat", "rb", buffering=0) as file:
        waited_ns = int(file.read().split()[1])
    return Usage(process_time_ns() // 1000, thread_time_ns() // 1000, waited_ns // 1000)


def usage_between(start: Usage, end: Usage, earlier: Usage) -> Usage:
    """What was used from `start` to `end`, added to `earlier`."""
    parts = zip(astuple(earlier), astuple(start), astuple(end), strict=True)
    return Usage(*(before + last - first for before, first, last in parts))


def reset_peak_memory() -> None:
    """Only Linux can; elsewhere the peak is the worker's since it started."""
    with suppress(OSError), open("/proc/self/clear_refs", "wb", buffering=0) as file:
        file.write(b"5")


def peak_memory() -> int | None:
    """In resident bytes."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    elif sys.platform == "linux":
        with open("/proc/self/status", "rb") as file:
            words = file.read().partition(b"VmHWM:")[2].split(maxsplit=1)
        return int(words[0]) * 1024 if words else None
    else:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
