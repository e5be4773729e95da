"""Where the shipped suites and data are, and where reports go by default."""

from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Literal

from bench.errors import InputError


def folder(name: Literal["suites", "data"]) -> Path:
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def new_report_folder(name: str) -> Path:
    """A new, empty one under reports/."""
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in count(1):
        folder = Path("reports", stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"cannot write to {folder}: {error.strerror}; use --out") from None
        break
    return folder
