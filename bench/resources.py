"""What the installation and the host provide: shipped suites and data, report folders, memory."""

from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Literal

import psutil

from bench.errors import InputError

_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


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
    """The host's memory in bytes, within any container limit."""
    limit = _CONTAINER_MEMORY.read_text().strip() if _CONTAINER_MEMORY.exists() else ""
    total = psutil.virtual_memory().total
    return min(total, int(limit)) if limit.isdecimal() else total
