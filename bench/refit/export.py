"""Writing a run's model as files that need no fitbench."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import joblib
from sklearn.pipeline import Pipeline

from backends.user_code import sent_by_value
from bench.read.phrases import counted, listed
from bench.records.run import Run
from bench.refit.choice import Choice
from bench.refit.code import Variable, Writer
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
    frame = "frame"
    if file.path:
        frame = Writer().flat(f"pd.{file.function}", Variable("FILE"), **file.least_arguments)
    also = ", or .predict_proba" if hasattr(fitted.model, "predict_proba") else ""
    yield f"Wrote {out / model}, fitted on {counted(len(fitted.rows), 'row')}."
    yield f"  Use:     joblib.load({str(out / model)!r}).predict({frame}){also}"
    yield f"  Needs:   {' '.join(requirements(fitted, file))}"
    yield f"  Rebuild: python {out / script}  (it reads {listed(others)})"
    if file.needs_arguments:
        changed = listed(map(repr, file.needs_arguments))
        yield f"Without dtype and keep_default_na, pandas changes cells of {changed}."
    if file.copy is not None:
        data = fitted.refit.data
        why = f"pandas does not read the same rows from {data.source.name}"
        yield (
            f"{TABLE} is a copy of the training rows, since "
            f"{why if data.path else 'they came from no file'}. {model} works without it."
        )
    if _keeps_rows(fitted.model.estimator_):
        yield f"{model} holds training rows, encoded, since this kind of model predicts from them."
    if ESTIMATOR in others:
        yield "Any code of your own is saved as bytecode, which needs this version of Python."


def _keeps_rows(estimator: Any) -> bool:
    """As nearest neighbours and kernel methods do, alone or at the end of a pipeline."""
    estimator = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return any(hasattr(estimator, name) for name in ("_fit_X", "X_fit_", "support_vectors_"))
