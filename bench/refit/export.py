"""Writing a run's model as files that need no fitbench."""

import io
from collections.abc import Iterable
from pathlib import Path

import joblib

from backends.user_code import sent_by_value
from bench.read.phrases import counted, listed
from bench.records.run import Run
from bench.refit.choice import Choice
from bench.refit.fitting import failing_as
from bench.refit.folder import check_free, write_files
from bench.refit.on_cpu import FittedModel, refit_on_cpu
from bench.refit.script import (
    CODE,
    COLUMNS,
    ESTIMATOR,
    MODEL,
    SCRIPT,
    TABLE,
    requirements,
    script_files,
)
from bench.refit.training_file import TrainingFile, training_file
from bench.runner.progress import Progress


def export_model(run: Run, out: Path, choice: Choice, progress: Progress) -> str:
    """Gives what the user is to be told."""
    check_free(out, (MODEL, SCRIPT, CODE, COLUMNS))  # before the slow part
    fitted = refit_on_cpu(run, choice, progress)
    model, file, content = fitted.model, training_file(fitted), io.BytesIO()
    if file.feature_labels is not None:
        model.feature_names_in_ = file.feature_labels
    with failing_as(f"{fitted.refit.config.model} cannot be saved"):
        with sent_by_value([model.estimator] if fitted.refit.model.is_users else []):
            joblib.dump(model, content)
        files = {MODEL: content.getvalue(), **script_files(fitted, file)}
    write_files(out, files)
    return "\n".join(_summary(out, fitted, file, files))


def _summary(
    out: Path, fitted: FittedModel, file: TrainingFile, names: Iterable[str]
) -> Iterable[str]:
    model, script, *others = names
    method = "predict(frame)" + (" or .predict_proba" * hasattr(fitted.model, "predict_proba"))
    yield f"Wrote {out / model}, fitted on {counted(len(fitted.rows), 'row')}."
    yield f"  Use:     joblib.load({str(out / model)!r}).{method}"
    yield f"  Needs:   {' '.join(requirements(fitted, file))}"
    yield f"  Rebuild: python {out / script}  (it reads {listed(others)})"
    if file.needs_arguments:
        yield (
            f"Left to itself, pandas changes cells of {listed(map(repr, file.needs_arguments))}. "
            f"Read new rows as {script} does, with dtype and keep_default_na."
        )
    if file.copy is not None:
        why = (
            "pandas does not read the same rows from" if fitted.refit.data.path else "no file holds"
        )
        yield (
            f"{TABLE} is a copy of the training rows, since {why} {fitted.refit.data.source.name}. "
            f"Only {script} needs it: leave it out if the data must not travel."
        )
    if ESTIMATOR in others:
        yield "Your estimator's own code is saved as bytecode, which needs this version of Python."
