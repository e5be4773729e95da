"""What is too large to read."""

import psutil

from bench.errors import InputError

# Cells, typed columns and the table's own copy are in memory together.
WORKING_COPIES = 3


def readable_bytes() -> int:
    """The most data, unpacked, that this machine can turn into a table."""
    return psutil.virtual_memory().total // WORKING_COPIES


def require_memory(size: int, what: str) -> None:
    if size > readable_bytes():
        raise InputError(
            f"{what} takes at least {size / 2**30:,.1f} GiB, and the limit here is "
            f"{readable_bytes() / 2**30:,.1f} GiB (a third of the memory); "
            "use fewer rows or columns"
        )
