"""What a stored run trained with, found again: its rows and its models."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec.structs import replace

from backends.model_spec import Model
from backends.models import MODELS
from backends.user_code import UserModelError, version_of
from backends.user_models import import_estimator, name_object, user_model
from bench.dataset.table import FEATURE_USES
from bench.errors import InputError
from bench.read.cells import NULL_LEVELS, PANDAS_NULLS, Cells, Strings, as_strings
from bench.read.paths import real_path
from bench.read.source import Source
from bench.read.sources import BUILT_IN, file_path, read_source
from bench.records.identity import check_rebuilt
from bench.records.machine import usable_cores
from bench.records.run import Run
from bench.records.schema import Config, DatasetKey
from bench.refit.choice import Choice
from bench.runner.datasets import Dataset, make_datasets
from bench.runner.platform import Platform
from bench.runner.resolve import as_input_error, frame_of
from bench.splits import Rows
from bench.suite.overrides import FRAME
from bench.workers.inline import InlineExecutor

Tell = Callable[[str], None]  # gives the user a note


@dataclass(frozen=True)
class TrainingData:
    dataset: Dataset
    source: Source
    path: Path | None

    def cells(self, rows: Rows) -> pd.DataFrame:
        """Those rows of the table as the source spells them: features, target and any weight."""
        table, wanted = self.dataset.table, (*FEATURE_USES, "target", "weight")
        names, origin = (u.name for u in table.info.columns if u.use in wanted), table.origin[rows]
        return pd.DataFrame({name: _taken(self._column(name), origin) for name in names})

    @cached_property
    def classes(self) -> list[Any]:
        """By code, in the type that the source gives them or, for text, that pandas would."""
        info = self.dataset.table.info
        name, labels = self.source.resolve(info.dataset.target), list(info.classes)
        if name not in self.source.types:
            spellings = as_strings(self.source.columns[name]).spellings.to_pylist()
            text = pd.Series([*labels, *spellings]).to_csv(index=False)
            column = pd.read_csv(StringIO(text), low_memory=False).iloc[:, 0]
            typed = column[: len(labels)].infer_objects()
            return typed.tolist() if typed.is_unique and not typed.hasnans else labels
        kind = getattr(self.source.types[name], "value_type", self.source.types[name])
        if pa.types.is_boolean(kind):
            return [label == "True" for label in labels]
        if pa.types.is_integer(kind):
            return [int(label) if label.isdecimal() else int(float(label)) for label in labels]
        return list(map(float, labels)) if pa.types.is_floating(kind) else labels

    @cached_property
    def null_levels(self) -> dict[str, str]:
        """By column, a level that is all that pandas reads as missing from the file."""
        found, info = {}, self.dataset.table.info
        for use in () if self.source.types else info.columns:
            if use.use in ("category", "target"):
                spellings = as_strings(self._column(use.name)).spellings
                words = [word for word in PANDAS_NULLS if spellings.index(word).as_py() >= 0]
                levels = NULL_LEVELS if use.use == "category" else info.classes
                if len(words) == 1 and words[0] in levels:
                    found[use.name] = words[0]
        return found

    def _column(self, name: str) -> Cells:
        return self.source.columns[self.source.resolve(name)]


def _taken(cells: Cells, rows: Any) -> Any:
    if not isinstance(cells, Strings):
        return cells[rows]
    used, codes = np.unique(cells.codes[rows], return_inverse=True)
    return pd.Categorical.from_codes(codes, cells.spellings.take(used).to_pandas())


def training_data(
    run: Run, key: DatasetKey, data: Any, platform: Platform, tell: Tell
) -> TrainingData:
    """The data set that the run trained on, typed as it recorded."""
    experiment = run.experiment(key)
    if (data := frame_of(data, experiment)) is None:
        if experiment.data == FRAME:
            raise InputError(
                "this run's data was a data frame, which a run does not store; give it again "
                "with --data, or in Python with data="
            )
        data = experiment.data if experiment.data in BUILT_IN else Path(run.folder, experiment.data)
        if isinstance(data, Path) and not real_path(data).exists():
            raise InputError(f"the run's data is no longer at {data}; give its place with --data")
    source, executor = read_source(data, experiment.max_rows), InlineExecutor(usable_cores())
    like = [info for info in run.datasets.values() if info.dataset.experiment == key.experiment]
    experiment = replace(experiment, target=tuple(dict.fromkeys([*experiment.targets, key.target])))
    try:
        datasets = make_datasets(experiment, source, executor, platform.engines, like)
    except InputError as error:
        raise InputError(f"{source.name} does not give the run's training rows: {error}") from None
    dataset = next(dataset for dataset in datasets if dataset.key == key)
    if warning := check_rebuilt(run.datasets[key], dataset.table.info):
        tell(warning)
    return TrainingData(dataset, source, file_path(data))


def stored_model(run: Run, config: Config, choice: Choice, tell: Tell) -> Model:
    """The catalogue's entry, or the user's estimator if it is as it was in the run."""
    if (name := run.model_name(config.model)) in MODELS:
        return MODELS[name]
    estimator = choice.estimators.get(name) if choice.estimator is None else choice.estimator
    is_object = "(" in name or name.startswith("__main__:") or ":" not in name
    if estimator is None and is_object:
        raise InputError(
            f"{name} came from Python, and a run stores no object; in Python give it again with "
            "estimator=, or choose another model with --row"
        )
    try:
        estimator = import_estimator(name) if estimator is None else estimator
        now, then = version_of(estimator), run.versions[name]
        if now != then and is_object:  # fitting it, or another session, changes its version too
            if name_object(estimator, {}) not in (name, re.sub(r" \d+$", "", name)):
                raise InputError(
                    f"this model was {name} in the run, not {name_object(estimator, {})}"
                )
            tell(f"{name} may have changed since the run, though its name has not")
        elif now != then:
            raise InputError(f"{name} has changed since the run (version {now}, not {then})")
    except UserModelError as error:
        raise as_input_error(error) from None
    return user_model(name, estimator, config.engine == "gpu")
