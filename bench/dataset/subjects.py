"""Finding a column that identifies subjects that repeat, by its name or by its behaviour.

Rows with the same value are paired. If they are one subject's, other columns differ far less
between them than between rows paired by chance, or a visit or a year is never the same.
Nothing here depends on the order of the rows.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bench.dataset.hashing import Hashes, cell_hashes, row_hashes
from bench.dataset.identifiers import has_id_name, is_whole
from bench.dataset.split_keys import group_codes
from bench.dataset.subject_names import is_named, is_occasion, kind_of_name
from bench.dataset.times import Typed
from bench.read.cells import Strings
from bench.read.columns import Column
from bench.read.phrases import listed
from bench.read.source import Source

MIN_GROUPS, FEW_GROUPS, MANY_GROUPS = 5, 10, 20
SMALL_GROUP = 50  # rows
EVEN = 0.95  # the effective number of groups, as a share of their number
MIN_DENSITY = 0.5  # serial numbers fill this much of their range
MIN_REPEATED = 0.05  # of the rows, those that are not their subject's first
MAX_ONE_GROUP = 0.3  # of the rows
# Differences within a group, as a share of those between rows paired by chance.
CONSTANT, NEARLY_CONSTANT, ALIKE, SIMILAR, RELATED = 0.05, 0.2, 0.5, 0.75, 0.9
MANY_COLUMNS, MOST_COLUMNS = 0.3, 0.6  # shares of the other columns
MIN_CHANCE_PAIRS = 10  # fewer could vanish by luck
MAX_CANDIDATES, MAX_WITNESSES = 30, 50
JUDGED_GROUPS, JUDGED_ROWS = 600, 3000


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    count: int
    is_sure: bool
    why: str


@dataclass(frozen=True)
class _Evidence:
    """What the pairs of rows within a column's groups show."""

    witnesses: int  # other columns that vary enough to tell
    constant: list[str]
    alike: list[str]  # the constant ones too
    similar: list[str]  # and those
    occasion: str  # a column such as a year that no group has twice; or ""
    target: float  # its differences, as a share of chance


def find_subjects(
    source: Source,
    names: list[str],
    typed: Typed,
    features: Mapping[str, Column],
    y: NDArray[Any],
    kept: NDArray[np.bool_],
) -> list[Subject]:
    """Those among the columns `names`, the likeliest first."""
    candidates = list(islice(_candidates(source, names, typed, kept), MAX_CANDIDATES))
    if not candidates:
        return []
    hashes = row_hashes([*(column.values for column in features.values()), y], len(y))
    found = []
    for name, codes, numbers in candidates:
        others = ((n, c) for n, c in features.items() if n != name and c.kind != "text")
        rest = hashes
        if name in features:
            rest = hashes - cell_hashes(features[name].values, [*features].index(name))
        witnesses = dict(islice(others, MAX_WITNESSES))
        seen = _evidence(codes, numbers is not None, witnesses, y, rest)
        sizes = np.bincount(codes[codes >= 0])
        sizes = sizes[sizes > 0]
        is_measurement = numbers is not None and len(sizes) < MIN_DENSITY * float(np.ptp(numbers))
        verdict, why = _judge(name, sizes, is_measurement, seen)
        if verdict:
            subject = Subject(name, len(sizes), verdict == "sure", why)
            rank = subject.is_sure, kind_of_name(name) == "subject", is_named(name)
            found.append(((*rank, not is_measurement, len(seen.alike), len(sizes)), subject))
    return [subject for _, subject in sorted(found, key=lambda pair: pair[0], reverse=True)]


def _candidates(
    source: Source, names: list[str], typed: Typed, kept: NDArray[np.bool_]
) -> Iterator[tuple[str, NDArray[np.int32], NDArray[np.float64] | None]]:
    """Columns of labels or whole numbers that repeat, with their groups and any numbers."""
    for name in sorted(names, key=lambda name: not is_named(name)):
        cells, numbers = source.columns[name], None
        is_unique = isinstance(cells, Strings) and len(cells.spellings) == source.rows
        if is_unique or kind_of_name(name) == "measure":
            continue
        if not is_named(name):
            column = typed(name)
            if column.kind in ("date", "boolean") or column.reading.units:
                continue
            if column.kind == "number":
                cells = np.asarray(column.values)  # so that the groups are in the order of size
                if not is_whole(numbers := cells[~column.missing]):
                    continue
        codes = group_codes(cells)[kept]
        sizes = np.bincount(codes + 1, minlength=2)[1:]
        repeats = (sizes.sum() - np.count_nonzero(sizes)) / len(codes)
        is_divided = (sizes > 1).sum() >= MIN_GROUPS and sizes.max() <= MAX_ONE_GROUP * len(codes)
        if is_divided and repeats >= MIN_REPEATED:
            yield name, codes, numbers


def _judge(
    name: str, sizes: NDArray[np.intp], is_measurement: bool, seen: _Evidence
) -> tuple[Literal["sure", "doubtful", ""], str]:
    # A category with a few common levels and many rare ones counts as few.
    effective = sizes.sum() ** 2 / (sizes @ sizes)
    kind, groups = kind_of_name(name), min(int((sizes > 1).sum()), round(effective))
    is_related, shows = seen.target <= RELATED, bool(seen.alike or seen.occasion)
    is_few, is_many = groups < FEW_GROUPS, groups >= MANY_GROUPS
    if kind == "subject" and (not is_few or has_id_name(name) or shows):
        return "sure", "by its name"
    if kind == "id" and (is_many or (not is_few and (shows or is_related))):
        return "sure", "by its name"
    if is_named(name) or is_few or not seen.witnesses:
        return "doubtful" if is_named(name) else "", ""
    # Subjects are many and small; the levels of a category are few and large.
    is_small = sizes.mean() <= max(SMALL_GROUP, groups)
    if seen.occasion and (seen.alike or is_related):
        is_sure = is_small and (is_many or kind != "category")
        return "sure" if is_sure else "doubtful", f"as none has the same {seen.occasion} twice"
    alike = seen.similar if seen.target <= NEARLY_CONSTANT else seen.alike
    count = len(alike) + (seen.target <= CONSTANT)
    needed = MANY_COLUMNS if is_many and not is_measurement else MOST_COLUMNS
    is_marked = count >= max(2, needed * seen.witnesses)
    is_designed = effective >= EVEN * len(sizes) and len(seen.constant) >= 2
    is_sure = is_designed or (is_marked and is_related) if is_many else is_designed and is_marked
    if is_sure and is_small and kind != "category":
        return "sure", f"as each keeps its {listed(alike, 3)}"
    # A column that only the target follows may be an honest predictor.
    is_followed = is_many and seen.target <= ALIKE and not kind and not is_measurement
    return "doubtful" if is_followed or (is_marked and is_related) else "", ""


def _evidence(
    codes: NDArray[np.int32],
    is_number: bool,
    witnesses: Mapping[str, Column],
    y: NDArray[Any],
    hashes: Hashes,
) -> _Evidence:
    rows = _judged_rows(codes, hashes)
    is_pair = np.diff(codes[rows]) == 0
    shuffled = np.random.default_rng(0).permutation(len(rows))
    values = [getattr(each.values, "codes", each.values)[rows] for each in witnesses.values()]
    cells = np.array([*values, y[rows]], np.float64)
    is_label = np.array([*(c.kind == "category" for c in witnesses.values()), y.dtype.kind == "i"])
    # Chance is judged on the same rows as the pairs, as those with no partner may be unlike them.
    first = np.flatnonzero(is_pair)
    partners = shuffled[np.isin(shuffled, first + 1)]

    def differences(a: NDArray[np.intp], b: NDArray[np.intp]) -> tuple[Any, Any, Any]:
        """For each column: the pairs that are filled, the share that differ, and by how much."""
        gaps = np.abs(cells[:, a] - cells[:, b])
        gaps[:-1, hashes[rows[a]] == hashes[rows[b]]] = np.nan  # copies are alike in any feature
        filled = (gaps >= 0).sum(1)
        differ = (gaps > 0).sum(1) / filled
        return filled, differ, np.where(is_label, differ, np.nansum(gaps, 1) / filled)

    with np.errstate(invalid="ignore", divide="ignore"):
        filled, differ, gap = differences(first, first + 1)
        _, chance_differ, chance_gap = differences(first, partners)
        tells = filled * chance_differ >= MIN_CHANCE_PAIRS
        if is_number:
            # Rows with the same measurement are alike too, but so are those with the next one.
            edges = np.flatnonzero(~is_pair)
            chance_gap = np.fmin(chance_gap, differences(edges, edges + 1)[2])
        share = np.where(tells, gap / chance_gap, np.nan)
        is_constant = (differ <= CONSTANT * chance_differ) & (share <= ALIKE)
        never_equal = (differ >= 1 - CONSTANT * (1 - chance_differ)) & (
            filled * (1 - chance_differ) >= MIN_CHANCE_PAIRS / 2
        )

    def named(chosen: NDArray[np.bool_]) -> list[str]:
        return [name for name, each in zip(witnesses, chosen, strict=False) if each]

    occasions = (n for n in named(never_equal) if witnesses[n].kind == "date" or is_occasion(n))
    return _Evidence(
        witnesses=int(tells[:-1].sum()),
        constant=named(is_constant),
        alike=named(share <= ALIKE),
        similar=named(share <= SIMILAR),
        occasion=next(occasions, ""),
        target=float(np.nan_to_num(share[-1], nan=1)),
    )


def _judged_rows(codes: NDArray[np.int32], hashes: Hashes) -> NDArray[np.intp]:
    """Some rows of some groups, by group."""
    sizes = np.bincount(codes + 1)
    is_judged = sizes > 0
    is_judged[0] = False  # missing
    if (repeated := (sizes[1:] > 1).sum()) > JUDGED_GROUPS:
        runs = cell_hashes(np.arange(len(sizes)) // 10)  # of neighbours
        is_judged &= runs / 2.0**64 < JUDGED_GROUPS / repeated
    rows = np.flatnonzero(is_judged[codes + 1])
    if len(rows) > JUDGED_ROWS:
        rows = rows[hashes[rows] < np.uint64(JUDGED_ROWS / len(rows) * 2.0**64)]
    return rows[np.lexsort((hashes[rows], codes[rows]))]
