"""Header detection, on the first rows of a file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median, mode
from typing import Any

from bench.errors import InputError
from bench.read.cells import MISSING_WORDS
from bench.read.phrases import counted

HEAD_ROWS = 200
_JUDGED_COLUMNS = 50  # at each end of a wide table
# A number or a date, in any format.
_NUMERIC = re.compile(
    r"[-+(\u2212$€£¥ ]*[.,]?\d[\d\s.,:/'\u2019TZ+-]*([eE][-+]?\d+)?[ %)$€£]*"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}"
)


@dataclass(frozen=True)
class Layout:
    names: list[str] | None  # None without a header
    first_row: int  # of the data
    notes: tuple[str, ...] = ()
    header_row: int | None = None

    @property
    def pandas_arguments(self) -> dict[str, Any]:
        skipped = [row for row in range(self.first_row) if row != self.header_row]
        header = {"header": None} if self.names is None else {}
        return {**header, "skiprows": skipped} if skipped else {**header}


def find_layout(head: list[list[str]], name: str = "the table") -> Layout:
    """The header and first data row. Titles may stand above the header, and units below it."""
    numbered = [(number, [cell.strip() for cell in row]) for number, row in enumerate(head)]
    if not (filled := [(number, row) for number, row in numbered if any(row)]):
        raise InputError(f"{name} is empty")
    numbers, rows = zip(*filled, strict=True)
    top = _skip_titles(rows)
    body = _Body(rows[top + 1 :], rows[top])
    if len(rows) > top + 2 and _distinct(rows[top + 1]) > _distinct(rows[top]):
        below = _Body(rows[top + 2 :], rows[top + 1])
        if body.has_names(rows[top]) and below.has_only_words(rows[top + 1]):
            top, body = top + 1, below
    if not body.has_names(rows[top]):
        while top and body.has_data(rows[top - 1]):
            top -= 1
        note = "The file has no header row, so its columns go by number."
        return Layout(None, numbers[top], (*_skipped(rows[:top], "above the table"), note))
    notes, last = _skipped(rows[:top], "above the header"), top
    if len(rows) > top + 2 and (
        _is_dashes(rows[top + 1]) or _Body(rows[top + 2 :], rows[top]).has_only_words(rows[top + 1])
    ):
        notes, last = (*notes, *_skipped([rows[top + 1]], "below the header")), top + 1
    return Layout(rows[top], numbers[last] + 1, notes, numbers[top])


def _skip_titles(rows: tuple[list[str], ...]) -> int:
    """The first row that is about as full as the table's."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = median(filled[len(filled) // 2 :])
    for number, (count, row) in enumerate(zip(filled, rows, strict=True)):
        # Two cells are a key and its value, unless a saved index has no name.
        if count >= usual or (count > usual / 2 and (count > 2 or not row[0])):
            return number
    return 0


def _is_dashes(row: list[str]) -> bool:
    """A rule under the header, or the units of columns that have none."""
    return len(row) > 1 and not "".join(row).strip("-=")


def _distinct(row: list[str]) -> int:
    return len(set(row) - {""})


def _skipped(rows: Sequence[list[str]], where: str) -> tuple[str, ...]:
    if not rows:
        return ()
    start = " ".join(filter(None, rows[0]))[:60]
    return (f"Skipped {counted(len(rows), 'row')} {where}, from {start!r}.",)


class _Body:
    """What the rows below a candidate header hold, column by column."""

    def __init__(self, rows: tuple[list[str], ...], header: list[str]) -> None:
        # Files that were joined end to end repeat their header.
        others = [row for row in rows if row != header]
        width = len(header)
        self.numeric: list[int] = []
        self.words: dict[int, Counter[str]] = {}
        for index in range(width):
            if _JUDGED_COLUMNS <= index < width - _JUDGED_COLUMNS:
                continue
            cells = [row[index] for row in others if _is_filled(row, index)]
            if sum(map(_is_numeric, cells)) > 0.7 * len(cells) or (
                not cells and _is_numeric(header[index])
            ):
                self.numeric.append(index)
            elif cells:
                self.words[index] = Counter(cells)

    def has_names(self, row: list[str]) -> bool:
        numbers, words = self._numeric_cells(row)
        if len(words) >= max(len(numbers), 1):
            return True
        seen = [row[index] in cells for index, cells in self.words.items() if _repeats(cells)]
        if numbers:
            # Years, wavelengths and pandas' 0, 1, 2 are names too.
            return not any(seen) and (bool(words) or _are_ordered_names(numbers, bool(seen)))
        if not any(seen):
            return True
        # Above sentences, a name is a word or two.
        seen += [
            len(row[index].split()) > 2
            for index, cells in self.words.items()
            if median(len(cell.split()) for cell in cells) > 4
        ]
        return sum(seen) * 2 <= len(seen)

    def has_only_words(self, row: list[str]) -> bool:
        """Whether `row` has words above the numbers, and nothing in common with the data."""
        numbers, words = self._numeric_cells(row)
        shared = any(row[index] in cells for index, cells in self.words.items() if index < len(row))
        # Above a single numeric column, the word may as well be a typo in the first row.
        alone = not any(_is_filled(row, index) for index in self.words)
        enough = len(words) > 1 or (len(words) == 1 and alone)
        return enough and not numbers and not shared

    def has_data(self, row: list[str]) -> bool:
        numbers, words = self._numeric_cells(row)
        return len(numbers) > len(words) and _distinct(row) > 1

    def _numeric_cells(self, row: list[str]) -> tuple[list[str], list[str]]:
        cells = [row[index] for index in self.numeric if _is_filled(row, index)]
        return list(filter(_is_numeric, cells)), [cell for cell in cells if not _is_numeric(cell)]


class RowPattern:
    """What a table's rows look like, judged by its first ones."""

    def __init__(self, head: list[list[str]]) -> None:
        rows = [[cell.strip() for cell in row] for row in head if any(row)] or [[""]]
        self.width = mode(map(len, reversed(rows)))
        header, *others = (row for row in rows if len(row) == self.width)
        body = _Body(tuple(others), header)
        self._numeric = body.numeric
        self._levels = {index: cells for index, cells in body.words.items() if _repeats(cells)}
        typed = (*self._numeric, *self._levels)
        self._always_filled = [i for i in typed if all(_is_filled(row, i) for row in others)]
        self.is_typed = bool(typed)

    def fits(self, row: list[str]) -> bool:
        """Whether `row` has the width, and mostly numbers and known levels where they belong."""
        if len(row) != self.width:
            return False
        agree = [_is_numeric(row[index]) for index in self._numeric if _is_filled(row, index)]
        agree += [row[i] in cells for i, cells in self._levels.items() if _is_filled(row, i)]
        agree += [False for index in self._always_filled if not _is_filled(row, index)]
        return sum(agree) * 2 > len(agree) or not self.is_typed


def _is_filled(row: list[str], index: int) -> bool:
    return index < len(row) and row[index].lower() not in MISSING_WORDS


def _is_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell) is not None


def _repeats(cells: Counter[str]) -> bool:
    return len(cells) * 2 <= cells.total()


def _are_ordered_names(cells: list[str], beside_a_name: bool) -> bool:
    try:
        steps = [float(right) - float(left) for left, right in pairwise(cells)]
    except ValueError:
        return False
    if steps.count(1) >= max(len(steps) - 1, 1 if beside_a_name else 2):
        return True
    return len(steps) >= 5 and beside_a_name and (min(steps) > 0 or max(steps) < 0)
