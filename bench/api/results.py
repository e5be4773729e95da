"""Reading and comparing stored runs."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def load(run: "str | Path | pd.DataFrame") -> "pd.DataFrame":
    """The rows of a run's results.csv, made from its records; for a frame, those that it has."""
    from bench.api.inputs import inputs_of, with_inputs
    from bench.report.frames import selected

    return with_inputs(selected(run).frame(), inputs_of(run))


def compare(
    *runs: "str | Path | pd.DataFrame",
    fail_if_slower: float | None = None,
    fail_if_worse: float | None = None,
    out: str | Path | None = None,
) -> "pd.DataFrame":
    """Each later run against the first, a row for each configuration.

    `attrs["tripped"]` names the rows that tripped a gate. With `out`, the pages are written too.
    `attrs["engines"]` has the rows of comparison-engines.csv, where the runs' engines differ.
    A configuration that was filtered out of any frame is left out of the comparison.
    """
    import pandas as pd

    from bench.report.comparison.engines import engine_rows
    from bench.report.comparison.gate import tripped_lines
    from bench.report.csv_tables import comparison_rows
    from bench.report.frames import runs_to_compare
    from bench.report.publish import write_comparison
    from bench.stats.comparison.compare import compare_runs
    from bench.stats.comparison.gates import Gates

    loaded, left_out = runs_to_compare(runs)
    comparison = compare_runs(loaded, Gates(fail_if_slower, fail_if_worse), left_out)
    if out is not None:
        write_comparison(comparison, Path(out))
    frame = pd.DataFrame(comparison_rows(comparison))
    frame.attrs["tripped"] = tripped_lines(comparison)
    frame.attrs["engines"] = engine_rows(comparison)
    return frame
