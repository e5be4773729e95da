"""What the installation and the host provide: the shipped suites and data, and memory."""

from pathlib import Path
from typing import Literal

import psutil

_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


def folder(name: Literal["suites", "data"]) -> Path:
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def usable_memory() -> int:
    """The host's memory in bytes, within any container limit."""
    limit = _CONTAINER_MEMORY.read_text().strip() if _CONTAINER_MEMORY.exists() else ""
    total = psutil.virtual_memory().total
    return min(total, int(limit)) if limit.isdecimal() else total
