"""Size limits of the reader. Each cost is the peak that was measured in reading and typing."""

from math import ceil

from bench.errors import InputError
from bench.resources import usable_memory

BYTES_PER_TEXT_BYTE = 8
BYTES_PER_WORKBOOK_BYTE = 3  # of its unpacked parts
BYTES_PER_CELL = 16
BYTES_PER_TYPED_CELL = 24
BYTES_PER_SHEET_CELL = 48  # blanks too: the sheet is held as a full rectangle
BYTES_PER_COLUMN = 14_000
MAX_ROW_BYTES = 10_000_000


def require_size(size: int, name: str, cost: int = BYTES_PER_TEXT_BYTE) -> None:
    """`size` is in bytes, unpacked."""
    _require(size * cost, name)


def require_cells(rows: int, columns: int, name: str, cost: int = BYTES_PER_CELL) -> None:
    _require(columns * (rows * cost + BYTES_PER_COLUMN), name)


def too_long(what: str) -> InputError:
    """The error for a line or a cell past MAX_ROW_BYTES."""
    return InputError(f"{what} is over the limit of {MAX_ROW_BYTES / 1e6:g} MB; shorten it")


def _require(needed: int, name: str) -> None:
    if needed > (memory := usable_memory()):
        raise InputError(
            f"reading {name} needs {ceil(needed / 1e8) / 10:,.1f} GB or more and this machine has "
            f"{memory // 10**8 / 10:,.1f} GB; give it fewer rows or columns"
        )
