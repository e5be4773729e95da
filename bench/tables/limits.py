"""What is too large to read."""

import psutil

from bench.errors import InputError

# The memory that reading takes at its peak: the bytes, their text, the cells and the typed table.
BYTES_A_FILE_BYTE = 8
BYTES_A_CELL = 24


def memory_bytes() -> int:
    return psutil.virtual_memory().total


def require_file_size(size: int, name: str) -> None:
    """`size` is in bytes, unpacked."""
    _require(size * BYTES_A_FILE_BYTE, name)


def require_cells(cells: int, name: str) -> None:
    _require(cells * BYTES_A_CELL, name)


def _require(needed: int, name: str) -> None:
    if needed > memory_bytes():
        raise InputError(
            f"reading {name} needs {needed / 1e9:,.1f} GB or more and this machine has "
            f"{memory_bytes() / 1e9:,.1f} GB; give it fewer rows or columns"
        )
