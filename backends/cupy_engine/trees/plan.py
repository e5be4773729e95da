"""How the work of growing trees is cut up, and the memory that takes.

Only the bins and `exact_rows` affect the trees, and they depend on nothing but the table and the
settings of one tree. So the same trees grow whatever the GPU and however they are batched.
"""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backends.cupy_engine.memory import chunk_size, working_bytes
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.binning import BinnedShape
from backends.cupy_engine.trees.edges import MAX_BINS
from backends.cupy_engine.trees.partition import BATCH_ROWS, MAX_PIECE_ROWS
from backends.cupy_engine.trees.settings import Growth

EXACT_ROWS = 32  # nodes up to this size are split on their own values, not on bins
EXACT_TABLE_ROWS = 512  # so is every node of a table up to this size
MIN_BINS = 16
GROUP = 16  # features that one block searches; at most a warp's lanes
MIN_GROUP = 8  # even if they take several passes: each group reads the node and reports again
USUAL_WORDS = 6144  # of shared memory for a block's histograms, unless one feature needs more
MAX_WORDS = 11_776  # 46 KiB
MIN_CHUNK_ROWS, MAX_CHUNK_ROWS = 256, 8192
ROWS_PER_BIN = 16  # in a chunk, if the GPU stays busy: so that storing costs less than counting
MIN_PIECE_ROWS = BATCH_ROWS
MAX_NODE_PIECES = 2048  # their atomic additions to one node take turns
# To keep a large GPU busy to the end of a level.
ROOT_GROUPS_WANTED, MIN_CHUNKS, CHUNKS_WANTED, PIECES_WANTED = 128, 512, 4096, 16_384
MAX_STORE_BYTES = 1 << 28  # for one tree
MAX_INDEX = (1 << 31) - 1
MAX_ARRAY_BYTES = MAX_INDEX  # CuPy would compile the kernels again for a larger array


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
    subtracts: int  # whether a histogram may be its parent's less its sibling's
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

    @property
    def largest_index(self) -> int:
        """Kernels count along each axis, and through the nodes and groups of `found` together."""
        return max(*self.shape, math.prod(self.shape[:-1]))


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


def store_starts(growth: Growth, shape: BinnedShape) -> NDArray[np.int64]:
    """The first word in a stored histogram for each place in a node's draw, and the end."""
    widths = shape.widths
    if growth.drawn < len(widths):
        widths = np.full(growth.drawn, widths.max())
    return np.append(0, np.cumsum(widths, dtype=np.int64)) * channels_of(growth)[0]


def rules_for(growth: Growth, shape: BinnedShape, at_once: int) -> Rules:
    rows, (channels, row_channel) = shape.rows, channels_of(growth)
    subtracts = growth.drawn == len(shape.widths)
    group = _group_size(growth, shape, at_once)
    widest = np.sort(shape.widths)[-group:]
    piece_rows = max(at_once * rows // PIECES_WANTED, rows // MAX_NODE_PIECES)
    piece_rows = math.ceil(piece_rows / BATCH_ROWS) * BATCH_ROWS
    return Rules(
        criterion=growth.criterion,
        max_depth=growth.max_depth,
        min_split=growth.min_split,
        min_leaf=growth.min_leaf,
        drawn=growth.drawn,
        random_cuts=growth.random_cuts,
        channels=channels,
        row_channel=row_channel,
        slots=int(max(widest[-1], min(widest.sum(), USUAL_WORDS // channels))),
        group=group,
        subtracts=subtracts,
        exact_rows=EXACT_TABLE_ROWS if rows <= EXACT_TABLE_ROWS else EXACT_ROWS,
        chunk_rows=_chunk_rows(growth, shape, at_once * math.ceil(growth.drawn / group), subtracts),
        piece_rows=min(max(piece_rows, MIN_PIECE_ROWS), MAX_PIECE_ROWS),
    )


def _group_size(growth: Growth, shape: BinnedShape, at_once: int) -> int:
    """Small groups if they are all that can share out the work; else what one pass can count."""
    if shape.rows <= EXACT_TABLE_ROWS:
        most = at_once * growth.drawn // ROOT_GROUPS_WANTED
    else:
        most = int(USUAL_WORDS / channels_of(growth)[0] / max(shape.widths.mean(), 1))
        most = max(most, MIN_GROUP)
    most = min(max(most, 1), GROUP)
    if growth.drawn == len(shape.widths) and most >= 4:
        return min(most - most % 4, growth.drawn)  # bins are loaded four at a time
    return math.ceil(growth.drawn / math.ceil(growth.drawn / most))


def _chunk_rows(growth: Growth, shape: BinnedShape, root_groups: int, subtracts: bool) -> int:
    work = root_groups * shape.rows
    thrifty = min(int(ROWS_PER_BIN * shape.widths.mean()), work // MIN_CHUNKS)
    chunk_rows = min(max(work // CHUNKS_WANTED, thrifty, MIN_CHUNK_ROWS), MAX_CHUNK_ROWS)
    # Subtraction keeps two levels, and a large node's sibling too.
    node_bytes = 8 * max(int(store_starts(growth, shape)[-1]), 1) * (4 if subtracts else 1)
    large_nodes = MAX_STORE_BYTES // node_bytes
    if _widest_level(growth, shape.rows) > large_nodes:
        return max(chunk_rows, shape.rows // (large_nodes + 1) + 1)
    return chunk_rows


def _widest_level(growth: Growth, rows: int) -> int:
    return min(rows // growth.min_split, 1 << min(growth.max_depth - 1, 31))


def tables_for(
    growth: Growth, rules: Rules, shape: BinnedShape, trees: int, at_once: int
) -> dict[str, Table]:
    """The arrays that hold `trees` trees of any shape, of which `at_once` grow together."""
    rows = shape.rows
    sampled, classes = min(rows, growth.draws), len(growth.class_weights)
    records = trees * min(sampled // growth.min_leaf, (1 << min(growth.max_depth, 31)) - 1)
    nodes, widest = trees + 2 * records, _widest_level(growth, sampled)
    stored = at_once * min(widest, (1 + rules.subtracts) * (sampled // (rules.chunk_rows + 1)))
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
        "chunk_queue": Table((stored and stored + at_once * (sampled // rules.chunk_rows),), "i8"),
        "stored_queue": Table((stored,), "i4"),
        "piece_queue": Table((at_once * (widest + sampled // rules.piece_rows),), "i8"),
        "found": Table(
            (at_once * widest, math.ceil(rules.drawn / rules.group), at.FOUND_WIDTH), "f8"
        ),
        "store": Table(
            ((1 + rules.subtracts) * stored, int(store_starts(growth, shape)[-1])),
            "u8",
            zeroed=True,
        ),
    }


def batch_size(
    growth: Growth, shape: BinnedShape, wanted: int, per_round: int | None = None
) -> int:
    """How many trees of a forest, or rounds of `per_round` trees, one workspace can hold."""

    def tables(count: int) -> list[Table]:
        trees, at_once = (count * per_round, per_round) if per_round else (count, count)
        named = tables_for(growth, rules_for(growth, shape, at_once), shape, trees, at_once)
        # Beside the workspace: the weights of rows, and the finished trees' own copy.
        return [
            *named.values(),
            Table((at_once, shape.rows), "i4"),
            named["nodes"],
            named["values"],
        ]

    def too_many(count: int) -> bool:
        needs = [table.nbytes for table in tables(count)]
        return sum(needs) > available or max(needs) > MAX_ARRAY_BYTES

    available = working_bytes()
    if not too_many(wanted):
        return wanted
    # One tree or round may go beyond MAX_ARRAY_BYTES, but not beyond the kernels' own indices.
    what = f"growing {'a round of trees' if per_round else 'one tree'} on {shape.rows:,} rows"
    least = tables(1)
    if any(table.largest_index > MAX_INDEX for table in least):
        raise MemoryError(f"{what} is beyond the CuPy engine's 32-bit indices")
    chunk_size(1, sum(table.nbytes for table in least), what)
    return max(1, bisect_left(range(1, wanted), True, key=too_many))
