"""The history of many stored runs."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from bench.api.consoles import in_notebook

if TYPE_CHECKING:
    import pandas as pd


def history(
    *runs: "str | Path | pd.DataFrame", out: str | Path | None = None, keep_order: bool = False
) -> "pd.DataFrame":
    """The rows of history.csv, for runs or folders of runs. With `out`, the page is written too.

    `attrs["changes"]` has a row for each step, drift and unconfirmed change, the latest first.
    `attrs["left_out"]` says why any run is not in it. Runs are put in order unless `keep_order`.
    A configuration that was filtered out of any frame is left out.
    """
    import pandas as pd

    from bench.api.inputs import with_shared_rows
    from bench.records.run import Run
    from bench.report.frames import runs_to_compare
    from bench.report.history.publish import write_history
    from bench.report.history.rows import change_rows, history_rows
    from bench.stats.history.history import History
    from bench.stats.summary import ResultKey

    given: list[Path | Run] = []
    filtered_out: set[ResultKey] = set()
    for each in runs:
        if isinstance(each, str | PathLike):
            given.append(Path(each))
        else:
            loaded, keys = runs_to_compare([each])
            given += loaded
            filtered_out |= keys
    found = History(given, keep_order=keep_order, filtered_out=filtered_out)
    if out is not None:
        write_history(found, Path(out))
    frame = pd.DataFrame(history_rows(found))
    frame.attrs |= {"changes": list(change_rows(found)), "left_out": found.left_out}
    if in_notebook():
        from bench.report.notebook import history_view

        history_view(found).stand_for(frame)
    return with_shared_rows(frame)
