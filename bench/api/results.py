"""Reading, rendering and comparing stored runs."""

from pathlib import Path
from typing import TYPE_CHECKING

from bench.api.consoles import in_notebook, results_console
from bench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def load(run: "str | Path | pd.DataFrame") -> "pd.DataFrame":
    """The rows of a run's results.csv, made from its records; for a frame, those that it has."""
    from bench.api.inputs import inputs_of, with_inputs
    from bench.report.frames import selected

    selection = selected(run)
    frame = selection.frame()
    if in_notebook() and all(map(all, selection.kept)):
        from bench.report.notebook import runs_view

        runs_view(selection.runs).stand_for(frame)
    return with_inputs(frame, inputs_of(run))


def render(
    run: "str | Path | pd.DataFrame",
    *,
    rank_by: str | None = None,
    max_fit: float | None = None,
    max_predict: float | None = None,
    max_latency: float | None = None,
    quiet: bool = False,
) -> Path:
    """Write a run's report again, as `python -m bench report` does, and show its answer.

    The limits are in seconds. Returns the path of report.md. A frame stands for its whole run.
    """
    from bench.records.ownership import REPORT
    from bench.report.frames import selected
    from bench.report.publish import publish_run
    from bench.stats.choice import Question

    question, runs = Question(rank_by, max_fit, max_predict, max_latency), selected(run).runs
    if len(runs) > 1:
        folders = " or ".join(str(each.folder) for each in runs)
        raise InputError(f"this frame has a run for each backend; give one folder: {folders}")
    publish_run(runs[0], results_console(quiet=quiet), question)
    if in_notebook() and not quiet:
        from bench.report.notebook import runs_view

        runs_view(runs, question).show()
    return runs[0].folder / REPORT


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

    from bench.api.inputs import with_shared_rows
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
    if in_notebook():
        from bench.report.notebook import comparison_view

        comparison_view(comparison).stand_for(frame)
    return with_shared_rows(frame)
