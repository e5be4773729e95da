"""Checking a booster's settings before any work. Only a fit makes its library check them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from backends.binned_boosting import BoosterModel
from backends.interface import Request, Shape
from backends.model_spec import Params
from backends.models import MODELS
from bench.errors import InputError, describe, unknown
from bench.records.schema import DatasetInfo
from bench.runner.datasets import Dataset
from bench.suite.checks import parameter_names
from bench.suite.grids import as_arguments, expand
from bench.workers.tasks import Ended, Executor, Task

ROWS = 40


def check_boosters(datasets: Sequence[Dataset], executor: Executor) -> None:
    """In a worker, which will need the library anyway."""
    wanted = [
        (model, _covering(expand(grid.grid)), dataset.table.info)
        for dataset in datasets
        for grid in dataset.experiment.models
        if grid.grid and isinstance(model := MODELS.get(grid.name), BoosterModel)
    ]
    for _, event in executor.run(Task(_check, None, each) for each in wanted):
        if isinstance(event, InputError):
            raise event
        assert isinstance(event, Ended)  # a crash here will show in the model's rows


def _covering(settings: Sequence[Params]) -> list[Params]:
    """Whole settings, since some values need others, but only those that bring a new value."""
    seen: set[tuple[str, str]] = set()
    chosen = []
    for params in settings:
        if not (values := {(name, repr(value)) for name, value in params.items()}) <= seen:
            seen |= values
            chosen.append(params)
    return chosen


def _check(
    _: None, job: tuple[BoosterModel, Sequence[Params], DatasetInfo], threads: int
) -> Iterator[object]:
    model, settings, info = job
    if not model.load_failure():  # which its rows will give
        for params in settings:
            if error := _mistake(model, params, info):
                yield error
                return


def _mistake(model: BoosterModel, params: Params, info: DatasetInfo) -> InputError | None:
    settings: dict[str, Any] = as_arguments(model.changed_settings(info.task, params))
    if "device" in settings:
        return InputError(f"{model.name} follows --backend; take the device out of its grid")
    rounds = settings.get("n_estimators", 1)
    if type(rounds) is not int or rounds < 1:
        return InputError(f"{model.name}'s n_estimators is a whole number from 1, not {rounds!r}")
    kept = {k: v for k, v in settings.items() if k not in model.data_settings}
    classes = len(info.classes)
    x = np.random.default_rng(0).random((max(ROWS, 2 * classes), 3))
    y = np.arange(len(x)) % classes if classes else x[:, 0]
    template = model.template(info.task)
    names = parameter_names(template.classifier if classes else template.regressor)[0]
    request = Request(model, info.task, kept | {"n_estimators": 1}, Shape(len(x), 3, classes))
    try:
        ignored = template(request).ignored_parameters(x, y)
    except Exception as error:  # each library has its own
        ignored = [name for name in kept if name not in names and repr(name) in str(error)]
        if not ignored:
            return InputError(f"{model.name} refuses {dict(params)}: {describe(error)}")
    return unknown("parameter", ignored[0], names, f"of {model.name}") if ignored else None
