"""A worker's peak resident memory."""

import sys
from contextlib import suppress

import psutil


def reset_peak() -> None:
    """Only Linux can; elsewhere the peak is the worker's since it started."""
    with suppress(OSError), open("/proc/self/clear_refs", "wb", buffering=0) as file:
        file.write(b"5")


def peak_bytes() -> int | None:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    elif sys.platform == "linux":
        with open("/proc/self/status", "rb") as file:
            words = file.read().partition(b"VmHWM:")[2].split(maxsplit=1)
        return int(words[0]) * 1024 if words else None
    else:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
