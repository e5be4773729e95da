"""What a worker uses of its host: processor time, waiting for a core, and peak memory."""

import ctypes
import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from mmap import PAGESIZE

import psutil
from msgspec.structs import astuple

from bench.records.schema import Usage

# Freed memory that the allocator keeps hides as much of a later case's use. Giving it back makes
# that case pay for page faults, as in a new process, so it is done only past this amount.
MAX_KEPT_BYTES = 32 << 20


@dataclass
class _Baselines:
    counting_ns: int = 0  # spent on adding up child processes, which is no model's work
    resident: int = 0  # bytes when the case began
    peak: int = 0  # and the worker's peak then, where that cannot be reset
    trimmed: int = 0  # private bytes when the allocator last gave memory back


_before = _Baselines()


def usage_so_far() -> Usage:
    """Running totals, which tell a crowded machine from a slower model."""
    children_ns = _children_ns()
    waited_ns = 0  # only Linux reports it
    with suppress(OSError), open("/proc/thread-self/schedstat", "rb", buffering=0) as file:
        waited_ns = int(file.read().split()[1])
    clocks = time.process_time_ns, time.thread_time_ns
    all_ns, own_ns = (clock() - _before.counting_ns for clock in clocks)
    return Usage((all_ns + children_ns) // 1000, own_ns // 1000, waited_ns // 1000)


def usage_between(start: Usage, end: Usage, earlier: Usage) -> Usage:
    """What was used from `start` to `end`, added to `earlier`."""
    parts = zip(astuple(earlier), astuple(start), astuple(end), strict=True)
    # A total falls if a process ends with none of ours to wait for it.
    return Usage(*(before + max(last - first, 0) for before, first, last in parts))


def reset_peak_memory() -> None:
    """A case begins."""
    if sys.platform == "linux":
        if _status("RssAnon") > _before.trimmed + MAX_KEPT_BYTES:
            with suppress(AttributeError):  # only glibc has it, or needs it
                ctypes.CDLL(None).malloc_trim(0)
            _before.trimmed = _status("RssAnon")
        with suppress(OSError), open("/proc/self/clear_refs", "wb", buffering=0) as file:
            file.write(b"5")
            _before.resident, _before.peak = _status("VmRSS"), 0
            return
    _before.resident, _before.peak = psutil.Process().memory_info().rss, _peak()


def peak_memory() -> int | None:
    """The most resident bytes that the case added, in whole pages; None if that is not known."""
    peak = _peak()
    return max(peak - _before.resident, PAGESIZE) if peak > _before.peak else None


def _peak() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    elif sys.platform == "linux":
        return _status("VmHWM")
    else:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _status(field: str) -> int:
    """A size from Linux's account of this process; 0 if it has none."""
    with open("/proc/self/status", "rb", buffering=0) as file:
        words = file.read().partition(f"{field}:".encode())[2].split(maxsplit=1)
    return int(words[0]) * 1024 if words else 0


def _children_ns() -> int:
    """The processor time of child processes, alive or ended.

    Only on Linux: elsewhere no waiting is reported, so no verdict rests on processor time.
    """
    if sys.platform != "linux":
        return 0
    import resource

    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    total_ns = round((ended.ru_utime + ended.ru_stime) * 1e9)
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:  # there are none, as with most models
        return total_ns
    began_ns, worker = time.thread_time_ns(), os.getpid()
    # A worker leads its own session. Asking for that is far quicker than finding each parent.
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if pid != worker and os.getsid(pid) == worker:
                times = psutil.Process(pid).cpu_times()
                # The process's own clock, as clock_getcpuclockid names it, is finer than those.
                total_ns += time.clock_gettime_ns(~pid << 3 | 2)
                total_ns += round((times.children_user + times.children_system) * 1e9)
    _before.counting_ns += time.thread_time_ns() - began_ns
    return total_ns
