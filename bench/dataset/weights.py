"""The column of row weights."""

import numpy as np
from numpy.typing import NDArray

from bench.errors import InputError
from bench.read.cells import MISSING_WORDS, is_in, matching
from bench.read.columns import read_numbers
from bench.read.source import Source


def read_weights(source: Source, name: str) -> NDArray[np.float64]:
    """A weight for each row of the source; NaN where it is missing."""
    cells = source.columns[name]
    column = read_numbers(cells, source.decimal_mark).unambiguous(name)
    weights = np.asarray(column.values) + column.reading.offset
    if isinstance(cells, np.ndarray):
        is_wrong = (cells < 0) | np.isinf(cells)
        example = f"{cells[is_wrong.argmax()]:g}"
    else:
        spellings = cells.spellings
        is_blank = is_in(spellings, MISSING_WORDS) & ~matching(spellings, "(?i)inf|∞")
        is_wrong = (weights < 0) | (column.missing & ~is_blank[cells.codes])
        example = spellings[int(cells.codes[is_wrong.argmax()])].as_py()[:40]
    if is_wrong.any():
        raise InputError(
            f"the weight column {name!r} must hold numbers of 0 or more, but has {example!r}"
        )
    return weights
