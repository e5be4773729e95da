"""How a user adds one of the package's extras."""

import re
from functools import cache
from importlib.metadata import PackageNotFoundError, requires


@cache
def install_command(extra: str) -> str:
    """It names the extra's own requirements: fitbench is not on PyPI, and needs no clone."""
    try:
        declared = [line.partition(";") for line in requires("fitbench") or ()]
    except PackageNotFoundError:
        declared = []
    marker = re.compile(rf"""extra *== *["']{re.escape(extra)}["']""")
    wanted = [requirement.strip() for requirement, _, when in declared if marker.search(when)]
    # With no such metadata, this is running from a clone.
    return "pip install " + " ".join(f'"{each}"' for each in wanted or [f".[{extra}]"])
