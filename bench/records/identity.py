"""Whether two data sets are the same data, though the reader may have changed between them."""

from typing import TypeAlias

from bench.errors import InputError
from bench.records.run import Run
from bench.records.schema import ColumnUse, DatasetInfo, DatasetKey
from bench.suite.schema import Experiment

# By column: its type in the first run and in the second.
Retyped: TypeAlias = dict[str, tuple[str, str]]


def same_data(first: Run, ours: DatasetKey, second: Run, theirs: DatasetKey) -> Retyped | None:
    """The columns that the two runs typed differently, or None if they are different data."""
    old, new = first.datasets[ours], second.datasets[theirs]
    if (old.task, old.rows, old.class_counts) != (new.task, new.rows, new.class_counts):
        return None
    if old.digest == new.digest:
        return {}
    if _definition(old, first.experiment(ours)) != _definition(new, second.experiment(theirs)):
        return None
    later = {use.name: use for use in new.columns}
    pairs = ((use, later[use.name]) for use in old.columns if use.name in later)
    retyped = {was.name: types for was, now in pairs if (types := _type_change(was, now))}
    if old.file_hash and new.file_hash:
        same = old.file_hash == new.file_hash
    else:
        same = bool(retyped) and _outline(old, retyped) == _outline(new, retyped)
    return retyped if same else None


def check_rebuilt(recorded: DatasetInfo, rebuilt: DatasetInfo) -> str:
    """A warning if the run's file now gives other rows, else "". Raises if it is other data."""
    if rebuilt.digest == recorded.digest:
        return ""
    if not recorded.file_hash or rebuilt.file_hash != recorded.file_hash:
        raise InputError(f"{rebuilt.source} is not the data that this run was made with")
    return (
        f"{rebuilt.source} is the run's file, but is now read differently, so the refitted model "
        "may differ from the one that was scored"
    )


def _definition(info: DatasetInfo, e: Experiment) -> tuple[object, ...]:
    """The suite keys that decide a data set's rows and columns."""
    roles = info.dataset.target, e.splitter().column, e.split.group_column, e.weight
    columns = set(e.drop), set(e.keep), set(e.features or ())
    sample = e.rows, bool(info.sampled_from and e.split.sort_rows)
    return roles, columns, e.types, sample, e.clean, e.missing == "drop"


def _type_change(was: ColumnUse, now: ColumnUse) -> tuple[str, str] | None:
    if was.use != now.use:
        return was.use, now.use
    # An empty form says only that no cell showed one.
    if was.form and now.form and was.form != now.form:
        return f"{was.use} ({was.form})", f"{now.use} ({now.form})"
    if _reading(was) != _reading(now) and was.note != now.note:
        return was.use + (was.note and f" ({was.note})"), now.use + (now.note and f" ({now.note})")
    return None


def _reading(use: ColumnUse) -> tuple[object, ...]:
    """How a column was parsed. Where that made a difference, its note differs too."""
    return use.form, use.sentinels, use.offset, use.last_year, use.extended


def _outline(info: DatasetInfo, retyped: Retyped) -> tuple[object, ...]:
    """What a record tells of its file, apart from the retyped columns' contents."""
    others = [(c.missing, c.levels, c.values) for c in info.columns if c.name not in retyped]
    return info.source, info.rows_read, [c.name for c in info.columns], others
