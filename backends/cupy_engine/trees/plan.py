"""How the work of growing trees is cut up, and the memory that takes.

Only the bins and `exact_rows` affect the trees, and they depend on nothing but the table and the
settings of one tree. So the same trees grow whatever the GPU and however they are batched.
"""

import math
from bisect import bisect_left
from typing import NamedTuple

from backends.cupy_engine.memory import chunk_size, working_bytes
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.edges import MAX_BINS
from backends.cupy_engine.trees.partition import MAX_PIECE_ROWS
from backends.cupy_engine.trees.settings import Growth

EXACT_ROWS = 32  # nodes up to this size are split on their own values, not on bins
EXACT_TABLE_ROWS = 512  # so is every node of a table up to this size
MIN_BINS = 16
GROUP = 16  # features that one block searches; at most a warp's lanes
USUAL_WORDS = 6144  # of shared memory for a block's histograms, unless one feature needs more
MAX_WORDS = 11_776  # 46 KiB
MIN_CHUNK_ROWS, MAX_CHUNK_ROWS = 256, 8192
MIN_PIECE_ROWS = 128
CHUNKS_WANTED, PIECES_WANTED = 1024, 4096  # to keep a large GPU busy
MAX_STORE_BYTES = 1 << 28  # for one tree
# CuPy would compile the kernels again for a larger array, and indices are 32 bits.
MAX_ARRAY_BYTES = (1 << 31) - 1


class Rules(NamedTuple):
    """What the kernels read from `rules`, at the places named in `layout`."""

    criterion: int
    max_depth: int
    min_split: int
    min_leaf: int
    drawn: int
    random_cuts: int
    channels: int
    row_channel: int  # counts rows where min_leaf cannot go by weights; 0 if there is none
    slots: int
    group: int
    exact_rows: int
    chunk_rows: int
    piece_rows: int


class Table(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    zeroed: bool = False

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * int(self.dtype[1])


def channels_of(growth: Growth) -> tuple[int, int]:
    """The channels of a histogram, and which of them is the row channel."""
    regression = growth.criterion >= at.SQUARED_ERROR
    channels = at.REGRESSION_CHANNELS if regression else len(growth.class_weights)
    return (channels + 1, channels) if growth.repeats and growth.min_leaf > 1 else (channels, 0)


def bins_for(growth: Growth) -> int:
    """The most bins for which one feature's histogram fits in shared memory."""
    bins = min(MAX_BINS, MAX_WORDS // channels_of(growth)[0] + 1)
    if bins < MIN_BINS:
        raise ValueError(
            f"the CuPy engine's trees take up to {MAX_WORDS // (MIN_BINS - 1) - 1} classes, "
            f"not {len(growth.class_weights)}"
        )
    return bins


def rules_for(growth: Growth, rows: int, at_once: int) -> Rules:
    channels, row_channel = channels_of(growth)
    groups = math.ceil(growth.drawn / GROUP)
    group, width = math.ceil(growth.drawn / groups), bins_for(growth) - 1
    chunk_rows = min(max(at_once * rows * groups // CHUNKS_WANTED, MIN_CHUNK_ROWS), MAX_CHUNK_ROWS)
    stores = MAX_STORE_BYTES // (4 * growth.drawn * channels * (MAX_BINS - 1))
    if _widest_level(growth, rows) > stores:
        chunk_rows = max(chunk_rows, rows // (stores + 1) + 1)
    return Rules(
        criterion=growth.criterion,
        max_depth=growth.max_depth,
        min_split=growth.min_split,
        min_leaf=growth.min_leaf,
        drawn=growth.drawn,
        random_cuts=growth.random_cuts,
        channels=channels,
        row_channel=row_channel,
        slots=max(width, min(group * width, USUAL_WORDS // channels)),
        group=group,
        exact_rows=EXACT_TABLE_ROWS if rows <= EXACT_TABLE_ROWS else EXACT_ROWS,
        chunk_rows=chunk_rows,
        piece_rows=min(max(at_once * rows // PIECES_WANTED, MIN_PIECE_ROWS), MAX_PIECE_ROWS),
    )


def _widest_level(growth: Growth, rows: int) -> int:
    return min(rows // growth.min_split, 1 << min(growth.max_depth - 1, 31))


def tables_for(
    growth: Growth, rules: Rules, rows: int, trees: int, at_once: int
) -> dict[str, Table]:
    """The arrays that hold `trees` trees of any shape, of which `at_once` grow together."""
    sampled, classes = min(rows, growth.draws), len(growth.class_weights)
    records = trees * min(sampled // growth.min_leaf, (1 << min(growth.max_depth, 31)) - 1)
    nodes, widest = trees + 2 * records, _widest_level(growth, sampled)
    large = at_once * min(widest, sampled // (rules.chunk_rows + 1))
    regression = growth.criterion >= at.SQUARED_ERROR
    return {
        "entries": Table((2 * at_once * rows,), "i8"),
        "targets": Table((2 * at_once * rows,), "f4"),
        "records": Table((records, at.RECORD_WIDTH), "i4"),
        "facts": Table((records, at.FACT_WIDTH), "f8"),
        "nodes": Table((nodes, at.NODE_WIDTH), "i4", zeroed=True),
        "values": Table((nodes, classes), "f4"),
        "counts": Table((0 if regression else nodes, classes), "i4", zeroed=True),
        "moments": Table((nodes if regression else 0, at.MOMENT_WIDTH), "u8", zeroed=True),
        "counters": Table((at.COUNTER_COUNT,), "i4", zeroed=True),
        "exact_queue": Table((at_once * widest,), "i4"),
        "binned_queue": Table((at_once * min(widest, sampled // rules.exact_rows),), "i4"),
        "chunk_queue": Table((large and large + at_once * (sampled // rules.chunk_rows),), "i8"),
        "piece_queue": Table((at_once * (widest + sampled // rules.piece_rows),), "i8"),
        "found": Table(
            (at_once * widest, math.ceil(rules.drawn / rules.group), at.FOUND_WIDTH), "f8"
        ),
        "store": Table((large * rules.drawn * rules.channels * (MAX_BINS - 1),), "i4", zeroed=True),
    }


def batch_size(growth: Growth, rows: int, wanted: int, per_round: int | None = None) -> int:
    """How many trees of a forest, or rounds of `per_round` trees, one workspace can hold."""

    def sizes(count: int) -> list[int]:
        trees, at_once = (count * per_round, per_round) if per_round else (count, count)
        tables = tables_for(growth, rules_for(growth, rows, at_once), rows, trees, at_once)
        # Beside the workspace: the weights of rows, and the finished trees' own copy.
        beside = [4 * at_once * rows, tables["nodes"].nbytes, tables["values"].nbytes]
        return beside + [table.nbytes for table in tables.values()]

    def too_many(count: int) -> bool:
        needs = sizes(count)
        return sum(needs) > available or (count > 1 and max(needs) > MAX_ARRAY_BYTES)

    available = working_bytes()
    if not too_many(wanted):
        return wanted
    what = f"growing {'a round of trees' if per_round else 'one tree'} on {rows:,} rows"
    chunk_size(1, sum(sizes(1)), what)
    if 2 * (per_round or 1) * rows > MAX_ARRAY_BYTES:
        raise MemoryError(f"{what} is beyond the CuPy engine's 32-bit indices")
    return max(1, bisect_left(range(1, wanted), True, key=too_many))
