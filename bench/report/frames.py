"""Runs as data frames of results, and the way back from a frame to its runs and rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from bench.errors import InputError
from bench.records.run import Run
from bench.records.store import load_run
from bench.report.csv_tables import result_rows
from bench.report.further_tables import frame_attributes
from bench.stats import summary
from bench.stats.summary import ResultKey

Given: TypeAlias = str | Path | pd.DataFrame

_IDENTITY = (
    *("experiment", "target", "model", "params", "pca", "scale", "encoding", "missing", "rows"),
    *("log_target", "backend", "engine", "threads"),
)
_REMEDY = (
    "pass each frame as bench.run or bench.load gave it, or some of its rows, or a run's folder"
)


@dataclass(frozen=True)
class Selection:
    runs: Sequence[Run]
    kept: Sequence[Sequence[bool]]  # for each row of each run

    def frame(self) -> pd.DataFrame:
        rows = [kept for run in self.kept for kept in run]
        return results_frame(self.runs)[rows].reset_index(drop=True)


def results_frame(runs: Sequence[Run]) -> pd.DataFrame:
    frame = pd.DataFrame([row for run in runs for row in result_rows(run)])
    frame.attrs["folders"] = [str(run.folder.resolve()) for run in runs]
    frame.attrs |= frame_attributes(runs)
    return frame


def selected(given: Given) -> Selection:
    """The runs that a folder or a frame stands for, and which of their rows it has."""
    if isinstance(given, str | PathLike):
        run = load_run(Path(given))
        return Selection([run], [[True] * len(result_rows(run))])
    if not isinstance(given, pd.DataFrame):
        raise InputError(f"a run is a folder or a data frame, not a {type(given).__name__}")
    if "folders" not in given.attrs:
        raise InputError(
            "this frame does not say which run it is from, as happens when frames are merged, "
            f"joined or read from a file; {_REMEDY}"
        )
    runs = [load_run(Path(folder)) for folder in given.attrs["folders"]]
    each_runs_rows = [result_rows(run) for run in runs]
    whole = pd.DataFrame([row for rows in each_runs_rows for row in rows])
    kept = iter(_rows_in(given, whole, several=len(runs) > 1))
    return Selection(runs, [[next(kept) for _ in rows] for rows in each_runs_rows])


def runs_to_compare(given: Sequence[Given]) -> tuple[list[Run], set[ResultKey]]:
    """The runs, and the configurations that were filtered out of any of them."""
    runs: list[Run] = []
    left_out: set[ResultKey] = set()
    for selection in map(selected, given):
        present = []
        for run, kept in zip(selection.runs, selection.kept, strict=True):
            # In the order of result_rows, whose last rows, of skipped experiments, have no result.
            results = [r for dataset in run.datasets for r in summary.results(run, dataset)]
            # Every run's dummy is a CPU row, so a filter by backend or engine keeps it by accident.
            if len(selection.runs) == 1 or any(not r.is_baseline for r in compress(results, kept)):
                present.append(run)
                left_out |= {r.key for r, keep in zip(results, kept, strict=False) if not keep}
        if len(given) > 1 and len(present) > 1 and not all(map(all, selection.kept)):
            folders = " and ".join(str(run.folder) for run in present)
            raise InputError(
                f"a filtered frame has rows of several runs ({folders}); compare it alone, or "
                "filter bench.load of each folder"
            )
        runs += present
    return runs, left_out


def _rows_in(given: pd.DataFrame, whole: pd.DataFrame, *, several: bool) -> list[bool]:
    """For each row of `whole`, whether `given` has it."""
    if not len(given):
        raise InputError("this frame has no rows")
    given = given.reset_index([name for name in given.index.names if name and name not in given])
    # Two runs may give a row to the same engine, and then only its time tells them apart.
    columns = [name for name in (*_IDENTITY, *(["fit_s"] if several else [])) if name in given]
    # Blanks are alike, however a change of dtypes has spelt them.
    wanted, found = (
        list(map(tuple, each[columns].to_numpy(object, na_value=None))) for each in (given, whole)
    )
    counts = Counter(wanted)
    kept = [row in counts for row in found]
    if counts != Counter(compress(found, kept)):
        raise InputError(
            "this frame's rows cannot be matched to its run's, since some were added or changed, "
            f"or columns that name them were dropped; {_REMEDY}"
        )
    return kept
