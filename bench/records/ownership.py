"""Telling the files that fitbench wrote from a user's own of the same name.

It goes by their content, so that it holds for a copied folder and for every release's files.
"""

import os
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from bench.errors import InputError
from bench.records.store import PREDICTIONS, RECORDS
from bench.suite.schema import Suite

REPORT, RESULTS = "report.md", "results.csv"
COMPARISON, SUMMARY, COMPARISON_TABLE = "comparison.md", "summary.md", "comparison.csv"
RANKS, RANKS_BY_TABLE = "ranks.csv", "ranks-by-table.csv"
LATENCY, IMPORTANCES = "latency.csv", "importances.csv"
RUN_FILES = (REPORT, RESULTS, RECORDS, PREDICTIONS)
COMPARISON_FILES = (COMPARISON, SUMMARY, COMPARISON_TABLE)
HTML_OPENING = (
    '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">'
    '<meta name="generator" content="fitbench">'
)
HISTORY, HISTORY_TABLE = "history.md", "history.csv"

# The CSV files that only some runs have: the suite key that asks for each, and how each begins.
FURTHER_FILES = {
    LATENCY: ("batch_sizes", rb"experiment,target,model,params,pca,.*,batch_size,median_s,p99_s,"),
    IMPORTANCES: ("permutations", rb"experiment,target,model,params,pca,.*,column,metric,loss,"),
    RANKS: ("table_of", rb"suite,task,model,mean_rank,"),
    RANKS_BY_TABLE: ("table_of", rb"suite,experiment,target,task,model,outcome,"),
}
# How each begins, even after a kill.
_BEGINNINGS = {
    RECORDS: rb'{\s*"record":\s*"start",\s*"format_version":',
    PREDICTIONS: rb'\["[0-9a-f]{24}",\s*"[<>|][a-z]\d+",',
    RESULTS: rb"experiment,target,model,params,pca,rows,backend,engine,threads,status,note,",
    **{name: beginning for name, (_, beginning) in FURTHER_FILES.items()},
    COMPARISON_TABLE: rb"baseline,run,experiment,target,model,params,",
    HISTORY_TABLE: rb"order,run,commit,started,setup,experiment,target,model,",
}
_MAX_LINE_BYTES = 1 << 16
# What each page always holds.
_LANDMARKS = {
    REPORT: rb"(?m)^## Hardware and software\s+(- \*\*|\|)",
    COMPARISON: rb"\[comparison\.csv\]\(comparison\.csv\) has every figure",
    HISTORY: rb"\[history\.csv\]\(history\.csv\) has every run",
}


def further_files(suite: Suite) -> list[str]:
    """Those that a run of it may write."""
    keys = ((name, key) for name, (key, _) in FURTHER_FILES.items())
    return [name for name, key in keys if any(getattr(e, key) for e in suite.experiments)]


def further_files_in(folder: Path) -> list[str]:
    """Those that fitbench wrote there."""
    readable = (name for name in FURTHER_FILES if os.access(folder / name, os.R_OK))
    return [name for name in readable if _is_ours(folder / name)]


def check_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuses if any of these files holds something that fitbench did not write."""
    check_unused(folder, [name for name in names if not _is_ours(folder / name)])


def check_unused(folder: Path, names: Iterable[str]) -> None:
    """Refuses if any of these files holds anything."""
    for path in (folder / name for name in names):
        if _is_used(path):
            raise InputError(
                f"{folder} already has a {path.name} that this would overwrite; move that file, "
                "or choose another --out"
            )


def html_twin(page: Path) -> Path:
    """Where a Markdown page's HTML goes: report.html, or report-2.html if that is the user's.

    It does not refuse, since people have made their own report.html from our report.md.
    """
    paths = (page.with_name(f"{page.stem}{f'-{n}' if n > 1 else ''}.html") for n in count(1))
    return next(path for path in paths if not _is_used(path) or _is_ours(path))


def _is_used(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and bool(path.stat().st_size or not path.is_file()))


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.suffix == ".html":
        return os.access(path, os.R_OK) and _first_line(path) == HTML_OPENING.encode()
    if path.name in _LANDMARKS:
        return bool(re.search(_LANDMARKS[path.name], path.read_bytes()))
    if path.name == SUMMARY:  # it has the title of the page beside it, two levels down
        page = path.with_name(COMPARISON)
        return _is_ours(page) and _first_line(path) == b"##" + _first_line(page)
    return bool(re.match(_BEGINNINGS[path.name], _first_line(path)))


def _first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(_MAX_LINE_BYTES).rstrip()
