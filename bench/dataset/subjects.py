"""Finding a column that identifies subjects that repeat, by its name or by its behaviour.

Rows with the same value are paired. If they are one subject's, other columns differ far less
between them than between rows paired by chance, or a visit or a year is never the same.
Nothing here depends on the order of the rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bench.dataset.hashing import Hashes, cell_hashes
from bench.dataset.identifiers import has_id_name
from bench.dataset.split_keys import group_codes
from bench.dataset.subject_names import is_occasion, kind_of_name
from bench.read.cells import Cells, Strings
from bench.read.columns import Column
from bench.read.phrases import listed
from bench.read.source import Source

MIN_NAMED_GROUPS = 5
MIN_DOUBTFUL_GROUPS = 10
MIN_GROUPS = 20
MIN_REPEATED = 0.05  # of the rows, those that are not their subject's first
MAX_ONE_GROUP = 0.3  # of the rows
# Differences within a group, as a share of those between rows paired by chance.
CONSTANT, ALIKE, RELATED = 0.05, 0.5, 0.9
MIN_ALIKE_SHARE = 0.3  # of the other columns
MIN_CHANCE_PAIRS = 10  # fewer could vanish by luck
MAX_CANDIDATES, MAX_WITNESSES = 30, 50
JUDGED_GROUPS, JUDGED_ROWS = 600, 3000


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    codes: NDArray[np.int32]
    count: int
    is_sure: bool
    why: str


@dataclass(frozen=True)
class _Evidence:
    """What the pairs of rows within a column's groups show."""

    witnesses: int  # other columns that vary enough to tell
    constant: list[str]
    alike: list[str]  # the constant ones too
    occasion: str  # a column such as a year that no group has twice; or ""
    target: float  # its differences, as a share of chance


def find_subjects(
    source: Source,
    names: list[str],
    features: Mapping[str, Column],
    y: NDArray[Any],
    kept: NDArray[np.bool_],
    hashes: Hashes,
) -> list[Subject]:
    """Those among the columns `names`, the likeliest first. `hashes` are of the features."""
    witnesses = {name: each for name, each in features.items() if each.kind != "text"}
    possible = (name for name in names if _could_be_code(name, source.columns[name], features))
    by_name = sorted(possible, key=lambda name: kind_of_name(name) not in ("subject", "id"))
    repeating = (
        (name, codes) for name in by_name if (codes := _codes(source, name, kept)) is not None
    )
    found = []
    for name, codes in islice(repeating, MAX_CANDIDATES):
        others = dict(islice(((n, c) for n, c in witnesses.items() if n != name), MAX_WITNESSES))
        is_number = name in features and features[name].kind == "number"
        own = cell_hashes(features[name].values, [*features].index(name)) if name in features else 0
        evidence = _evidence(codes, is_number, others, y, hashes - own)
        sizes = np.bincount(codes[codes >= 0])
        sizes = sizes[sizes > 0]
        verdict, why = _judge(name, sizes, is_number, evidence)
        if verdict:
            subject = Subject(name, codes, len(sizes), verdict == "sure", why)
            rank = subject.is_sure, kind_of_name(name) == "subject", has_id_name(name)
            found.append(((*rank, len(evidence.alike), -evidence.target), subject))
    return [subject for _, subject in sorted(found, key=lambda pair: pair[0], reverse=True)]


def _could_be_code(name: str, cells: Cells, features: Mapping[str, Column]) -> bool:
    if kind_of_name(name) == "measure":
        return False
    if name not in features:
        return isinstance(cells, Strings) or not (cells % 1 > 0).any()
    column = features[name]
    if column.kind == "number":
        return not column.reading.units and bool(
            (column.values == np.floor(column.values))[~column.missing].all()
        )
    return column.kind in ("category", "text")


def _codes(source: Source, name: str, kept: NDArray[np.bool_]) -> NDArray[np.int32] | None:
    """The column's groups, if enough of them repeat and none is much of the table."""
    cells = source.columns[name]
    if isinstance(cells, Strings) and len(cells.spellings) == source.rows:
        return None
    codes = group_codes(cells)[kept]
    sizes = np.bincount(codes + 1, minlength=2)[1:]
    repeats = sizes.sum() - np.count_nonzero(sizes)
    if (sizes > 1).sum() < MIN_NAMED_GROUPS or repeats < MIN_REPEATED * len(codes):
        return None
    return codes if sizes.max() <= MAX_ONE_GROUP * len(codes) else None


def _judge(
    name: str, sizes: NDArray[np.intp], is_number: bool, seen: _Evidence
) -> tuple[Literal["sure", "doubtful", ""], str]:
    kind, groups = kind_of_name(name), int((sizes > 1).sum())
    if kind == "subject" and (groups >= MIN_DOUBTFUL_GROUPS or has_id_name(name) or seen.alike):
        return "sure", "by its name"
    shows = seen.alike or seen.occasion or seen.target <= RELATED
    if kind == "id" and groups >= (MIN_DOUBTFUL_GROUPS if shows else MIN_GROUPS):
        return "sure", "by its name"
    if groups < MIN_DOUBTFUL_GROUPS:
        return ("doubtful", "by its name") if kind in ("subject", "id") else ("", "")
    is_related = seen.target <= RELATED
    if seen.occasion and (seen.alike or is_related):
        return "sure", f"as none has the same {seen.occasion} twice"
    alike = len(seen.alike) + (seen.target <= CONSTANT)
    is_marked = alike >= 2 and alike >= MIN_ALIKE_SHARE * seen.witnesses
    if is_marked and groups >= MIN_GROUPS and kind != "category":
        return "sure", f"as each keeps its {listed(seen.alike, 3)}"
    if is_related and (is_marked or (groups >= MIN_GROUPS and seen.target <= ALIKE)):
        return "doubtful", ""
    return "", ""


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
        occasion=next(occasions, ""),
        target=float(np.nan_to_num(share[-1], nan=1)),
    )


def _judged_rows(codes: NDArray[np.int32], hashes: Hashes) -> NDArray[np.intp]:
    """Some rows of some groups, by group. Copies are left out: they are alike in anything."""
    sizes = np.bincount(codes + 1)
    is_judged = sizes > 0
    is_judged[0] = False  # missing
    if (repeated := (sizes[1:] > 1).sum()) > JUDGED_GROUPS:
        runs = cell_hashes(np.arange(len(sizes)) // 10)  # of neighbours
        is_judged &= runs / 2.0**64 < JUDGED_GROUPS / repeated
    rows = np.flatnonzero(is_judged[codes + 1])
    if len(rows) > JUDGED_ROWS:
        rows = rows[hashes[rows] < np.uint64(JUDGED_ROWS / len(rows) * 2.0**64)]
    rows = rows[np.lexsort((hashes[rows], codes[rows]))]
    is_copy = (np.diff(codes[rows]) == 0) & (np.diff(hashes[rows]) == 0)
    return np.delete(rows, np.flatnonzero(is_copy))
