"""Running a suite."""

from contextlib import closing
from dataclasses import fields
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from bench.errors import WorkersLostError, unknown
from bench.options import Options

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console

    from bench.records.run import Run


def run(suite: str | Path | None = None, *, quiet: bool = False, **options: Any) -> "pd.DataFrame":
    """Run a suite, write its report and return the rows of results.csv.

    Takes the options of `python -m bench run` by name. `data` may also be a pandas or cuDF frame,
    and `models` may hold estimator objects, or dicts like {"name": SVC(), "grid": {"C": [1, 9]}}.
    The run's folder is `attrs["folders"][0]`; there is one for each backend.
    """
    from rich.console import Console

    names = [field.name for field in fields(Options)]
    for name in options.keys() - set(names):
        raise unknown("option", name, names)
    progress, results = (Console(stderr=e, quiet=quiet, highlight=False) for e in (True, False))
    runs = run_and_report(Options(suite=suite, **options), progress, results)
    from bench.report.frames import results_frame  # after the run, which starts its workers first

    if failure := runs[-1].failure:
        raise WorkersLostError(f"{failure}; the partial run in {runs[-1].folder} can be resumed")
    if not runs[-1].finished:
        raise KeyboardInterrupt(f"the partial run is in {runs[-1].folder}")
    return results_frame(runs)


def run_and_report(options: "Options", messages: "Console", results: "Console") -> "list[Run]":
    """A run for each backend; if interrupted, the last is not `finished`."""
    from bench.runner.pool import worker_pool

    began = monotonic()
    with worker_pool(options) as executor:
        # The slow imports come here, beside the workers' own.
        from bench.report.progress import TerminalProgress
        from bench.report.publish import publish_runs
        from bench.runner.run import run_suite

        with closing(progress := TerminalProgress(messages)):
            runs = run_suite(options, executor, progress, began)
    publish_runs(runs, results, progress)
    return runs
