"""What the installation and the host provide: shipped suites and data, report folders, memory."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Literal

import psutil

from bench.errors import InputError

_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
# A group's files of limit and use, and the prefix of the counts that include its subgroups.
_VERSION_1 = "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"
_VERSION_2 = "memory.max", "memory.current", ""


def folder(name: Literal["suites", "data"]) -> Path:
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def new_report_folder(name: str) -> Path:
    """A new, empty one under reports/."""
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    folder, numbers = Path("reports", stem), count(2)
    while True:
        try:
            folder.mkdir(parents=True)
            return folder
        except FileExistsError:
            folder = folder.with_name(f"{stem}-{next(numbers)}")
        except OSError as error:
            raise InputError(f"cannot write to {folder}: {error.strerror}; use --out") from None


def usable_memory() -> int:
    """The host's memory in bytes, within the limits of any container, batch job or ulimit."""
    limits = [limit for limit, _ in _control_groups()]
    if sys.platform == "linux":
        caps = (psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA))
        limits += [cap for cap in caps if cap != psutil.RLIM_INFINITY]
    return min([psutil.virtual_memory().total, *limits])


def available_memory() -> int:
    """The bytes that are still free, on the host and within each control group."""
    free = (limit - used for limit, used in _control_groups())
    return min([psutil.virtual_memory().available, *free])


def _control_groups() -> Iterator[tuple[int, int]]:
    """The memory limit and use of this process's group, and of each above it that has a limit."""
    lines = os.fsdecode(_MEMBERSHIP.read_bytes()).splitlines() if _MEMBERSHIP.exists() else []
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if not controllers:  # version 2
            root, (limit, usage, prefix) = _CGROUPS, _VERSION_2
        elif "memory" in controllers.split(","):
            root, (limit, usage, prefix) = _CGROUPS / "memory", _VERSION_1
        else:
            continue
        # A container may see its own group as the root, and none of the folders that lead to it.
        within = Path(path.lstrip("/"))
        for group in (root / part for part in (within, *within.parents)):
            with suppress(OSError, ValueError):  # there is no such group, or its limit is "max"
                yield int((group / limit).read_text()), _used(group, usage, prefix)


def _used(group: Path, usage: str, prefix: str) -> int:
    """Less the cached files, which the system gives up when memory is wanted."""
    used = 0
    with suppress(OSError):
        used = int((group / usage).read_text())
        counts = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
        used -= sum(int(counts.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
    return used
