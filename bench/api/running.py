"""Running a suite."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import fields
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal, Never

from bench.api.consoles import in_notebook, messages_console, results_console
from bench.errors import WorkersLostError, unknown
from bench.options import Options

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike
    from rich.console import Console

    from bench.api.inputs import Inputs
    from bench.records.run import Run
    from bench.report.progress import TerminalProgress

_OPTIONS = [field.name for field in fields(Options)]


def run(
    suite: str | Path | Mapping[str, Any] | None = None,
    *,
    X: "pd.DataFrame | ArrayLike | None" = None,
    y: "ArrayLike | None" = None,
    backend: str | Sequence[str] = "auto",
    data: "str | Path | pd.DataFrame | Sequence[Any] | Mapping[str, Any] | None" = None,
    target: str | int | Sequence[str] | Mapping[str, str] | None = None,
    task: Literal["classification", "regression"] | None = None,
    positive: object = None,
    drop: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    types: str | Mapping[str, str] | None = None,
    models: str | Sequence[Any] | Mapping[str, Any] | None = None,
    pca: int | str | Sequence[int | str | None] | None = None,
    rows: int | str | Sequence[int] | None = None,
    threads: int | str | Sequence[int] | None = None,
    batch_sizes: int | str | Sequence[int] | None = None,
    permutations: int | None = None,
    metric: str | None = None,
    weight: "str | ArrayLike | None" = None,
    folds: int | None = None,
    seed: int | None = None,
    group: "str | ArrayLike | None" = None,
    time: "str | ArrayLike | None" = None,
    budget: float | Literal["none"] | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    repeats: int = 1,
    scheduler: str | None = None,
    quiet: bool = False,
    **misspelt: Never,
) -> "pd.DataFrame":
    """Run a suite, write its report, show the answer and return the rows of results.csv.

    Each option of `python -m bench run` is a keyword; None leaves the matter to the suite. Also:

    suite: may be a dict with the keys of a suite file.
    X, y: frames, series, arrays or lists, in place of `data` and `target`.
    data: may be a pandas or cuDF frame, or a list or dict of frames and paths.
    models: may hold estimator objects, or dicts like {"name": SVC(), "grid": {"C": [1, 9]}}.
    weight, group, time: beside X or a frame, may be a value for each row.
    quiet: show neither the progress nor the answer.

    The run's folder is `attrs["folders"][0]`; there is one for each backend.
    """
    given = locals()
    for name in misspelt:
        raise unknown("option", name, [*_OPTIONS, "X", "y", "quiet"])
    options = Options(**{name: given[name] for name in _OPTIONS})
    # Without arrays, pandas is imported only once the workers have been started.
    named = all(isinstance(each, str | None) for each in (group, weight, time))
    if X is not None or y is not None or not named:
        from bench.api.arrays import with_arrays

        options = with_arrays(options, X, y)
    runs = run_and_report(options, messages_console(quiet=quiet), results_console(quiet=quiet))
    from bench.api.inputs import with_inputs
    from bench.report.frames import results_frame

    frame = results_frame(runs)
    if in_notebook():
        from bench.report.notebook import runs_view

        view = runs_view(runs)
        if runs[-1].finished:
            view.stand_for(frame)
        if not quiet:
            view.show()
    if not runs[-1].finished:
        folder = runs[0].folder.parent if len(options.backends) > 1 else runs[0].folder
        advice = f"the partial run is in {folder}; the same call with out={str(folder)!r} resumes"
        if failure := runs[-1].failure:
            raise WorkersLostError(f"{failure}; {advice}")
        raise KeyboardInterrupt(advice)
    return with_inputs(frame, _inputs(options))


def run_and_report(options: "Options", messages: "Console", results: "Console") -> "list[Run]":
    """A run for each backend; if interrupted, the last is not `finished`."""
    from bench.runner.pool import worker_pool

    began = monotonic()
    with worker_pool(options) as executor:
        # The slow imports come here, beside the workers' own.
        from bench.report.publish import publish_runs
        from bench.runner.run import run_suite

        with closing(progress := _progress(messages)):
            runs = run_suite(options, executor, progress, began)
    publish_runs(runs, results, progress)
    return runs


def _progress(messages: "Console") -> "TerminalProgress":
    from bench.report.progress import TerminalProgress

    if messages.quiet or not messages.is_jupyter:
        return TerminalProgress(messages)
    from bench.report.notebook_progress import NotebookProgress

    return NotebookProgress()


def _inputs(options: Options) -> "Inputs":
    """As they are now, whatever the user goes on to do to their own frame and estimators."""
    from bench.api.inputs import Inputs
    from bench.runner.resolve import given_data, given_estimators
    from bench.suite.overrides import FRAME, data_name
    from bench.suite.tables import named_data

    data, estimators = given_data(options), given_estimators(options)
    for name, estimator in estimators.items():
        with suppress(Exception):  # a model that cannot be copied is kept as it is
            estimators[name] = deepcopy(estimator)
    if data is None or data_name(data) != FRAME:
        return Inputs(None, estimators)
    tables = {name: _as_it_is(each) for name, each in named_data(data).items()}
    return Inputs(tables or _as_it_is(data), estimators)


def _as_it_is(data: Any) -> Any:
    return data.copy(deep=False) if hasattr(data, "iloc") else data
