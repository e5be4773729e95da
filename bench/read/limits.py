"""Size limits of the reader."""

from bench.errors import InputError
from bench.resources import usable_memory

# The memory that reading takes at its peak: the bytes, their text, the cells and the typed table.
BYTES_PER_FILE_BYTE = 8
BYTES_PER_CELL = 24


def require_file_size(size: int, name: str) -> None:
    """`size` is in bytes, unpacked."""
    _require(size * BYTES_PER_FILE_BYTE, name)


def require_cells(cells: int, name: str) -> None:
    _require(cells * BYTES_PER_CELL, name)


def _require(needed: int, name: str) -> None:
    if needed > usable_memory():
        raise InputError(
            f"reading {name} needs {needed / 1e9:,.1f} GB or more and this machine has "
            f"{usable_memory() / 1e9:,.1f} GB; give it fewer rows or columns"
        )
