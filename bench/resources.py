"""The shipped suites and data, installed or in a checkout."""

from pathlib import Path
from typing import Literal


def folder(name: Literal["suites", "data"]) -> Path:
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
