"""Refitting a run's model: to predict with it, to have it, or to export it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench.api.consoles import messages_console
from bench.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from bench.records.run import Run
    from bench.refit.model import TableModel
    from bench.runner.progress import Progress


def predict(
    run: "str | Path | pd.DataFrame",
    rows: Any,
    *,
    proba: bool = False,
    experiment: str | None = None,
    target: str | None = None,
    row: int | None = None,
    best: bool = False,
    spread: bool = False,
    data: "str | Path | pd.DataFrame | None" = None,
    estimator: Any = None,
    backend: str | None = None,
    quiet: bool = False,
) -> "pd.DataFrame":
    """Refit a run's recommended model, and predict `rows`: a frame, an array or a file.

    The result has a frame's index, a column named after the target and, with `proba`, a column
    `proba_LABEL` for each class. `fitted_model` explains the other keywords.
    """
    from bench.refit import predict as refit

    stored, given = _stored(run, row, data)
    options = refit.PredictOptions(
        experiment, target, best=best, estimator=estimator, **given,
        spread=spread, proba=proba, backend=backend,
    )  # fmt: skip
    return refit.predict(stored, rows, options, _progress(quiet))


def fitted_model(
    run: "str | Path | pd.DataFrame",
    *,
    experiment: str | None = None,
    target: str | None = None,
    row: int | None = None,
    best: bool = False,
    data: "str | Path | pd.DataFrame | None" = None,
    estimator: Any = None,
    quiet: bool = False,
) -> "TableModel":
    """A run's recommended model, refitted on the CPU: a scikit-learn estimator of raw rows.

    `best` takes the best model instead, and `row` that row of results.csv, counted from 1; so does
    a `run` that is one row of the results. `experiment` and `target` choose among data sets.
    The frame that `bench.run` returned knows its training frame and estimator objects. For any
    other `run`, give those again as `data` and `estimator`.
    """
    from bench.refit.choice import Choice
    from bench.refit.on_cpu import refit_on_cpu

    _require_plain_libraries()
    stored, given = _stored(run, row, data)
    choice = Choice(experiment, target, best=best, estimator=estimator, **given)
    return refit_on_cpu(stored, choice, _progress(quiet)).model


def export(
    run: "str | Path | pd.DataFrame",
    out: str | Path,
    *,
    experiment: str | None = None,
    target: str | None = None,
    row: int | None = None,
    best: bool = False,
    data: "str | Path | pd.DataFrame | None" = None,
    estimator: Any = None,
    quiet: bool = False,
) -> Path:
    """Write `fitted_model` into the folder `out` as model.joblib, with a train.py that rebuilds it.

    Neither needs fitbench. Returns the folder.
    """
    from bench.refit.choice import Choice
    from bench.refit.export import export_model

    _require_plain_libraries()
    stored, given = _stored(run, row, data)
    choice = Choice(experiment, target, best=best, estimator=estimator, **given)
    summary = export_model(stored, out := Path(out).expanduser(), choice, _progress(quiet))
    messages_console(quiet=quiet).print(summary, markup=False, emoji=False, soft_wrap=True)
    return out


def _stored(run: Any, row: int | None, data: Any) -> "tuple[Run, dict[str, Any]]":
    """The run, and the fields of `Choice` that a frame of results may fill."""
    import pandas as pd

    from bench.api.inputs import inputs_of
    from bench.report.frames import selected

    attrs = getattr(run, "attrs", {})
    if isinstance(run, pd.Series):  # one row
        run = run.to_frame().T
        run.attrs = attrs
    selection = selected(run)
    present = [pair for pair in zip(selection.runs, selection.kept, strict=True) if any(pair[1])]
    if len(present) > 1:
        folders = " or ".join(str(each.folder) for each, _ in present)
        raise InputError(f"this frame has the rows of several runs; give one row, or {folders}")
    stored, kept = present[0] if present else (selection.runs[0], [])
    if row is None and not all(kept):
        if sum(kept) > 1:
            raise InputError("give all the rows of the results, or only that of the model you want")
        row = kept.index(True) + 1
    inputs = inputs_of(run)
    data = inputs.data if data is None else data
    return stored, {"row": row, "data": data, "estimators": inputs.estimators}


def _progress(quiet: bool) -> "Progress":
    from bench.report.progress import TerminalProgress

    return TerminalProgress(messages_console(quiet=quiet))


def _require_plain_libraries() -> None:
    from bench.workers.accelerators import active_accelerator

    if name := active_accelerator():
        raise InputError(
            f"{name} is on in this Python, so the model would need it wherever it is loaded; "
            "turn it off, or use `python -m bench export`"
        )
