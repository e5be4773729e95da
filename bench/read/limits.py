"""Size limits of the reader. Each cost is the peak that was measured in reading and typing."""

from bench.errors import InputError
from bench.resources import usable_memory

BYTES_PER_TEXT_BYTE = 8
BYTES_PER_WORKBOOK_BYTE = 4  # of its unpacked parts
BYTES_PER_CELL = 16
BYTES_PER_TYPED_CELL = 24
BYTES_PER_SHEET_CELL = 56  # blanks too: the sheet is held as a full rectangle
BYTES_PER_COLUMN = 4000
MAX_ROW_BYTES = 10_000_000


def require_size(size: int, name: str, cost: int = BYTES_PER_TEXT_BYTE) -> None:
    """`size` is in bytes, unpacked."""
    _require(size * cost, name)


def require_cells(rows: int, columns: int, name: str, cost: int = BYTES_PER_CELL) -> None:
    _require(columns * (rows * cost + BYTES_PER_COLUMN), name)


def require_short_row(size: int, what: str) -> None:
    """`what` is a line or a cell of `size` bytes."""
    if size > MAX_ROW_BYTES:
        raise InputError(
            f"{what} is longer than the limit of {MAX_ROW_BYTES / 1e6:g} MB; shorten or remove it"
        )


def _require(needed: int, name: str) -> None:
    if needed > (memory := usable_memory()):
        raise InputError(
            f"reading {name} needs {needed / 1e9:,.1f} GB or more and this machine has "
            f"{memory / 1e9:,.1f} GB; give it fewer rows or columns"
        )
