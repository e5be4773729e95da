"""A suite with the user's options applied, its data read and its models found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from os import PathLike
from typing import Any

from msgspec.structs import replace

from backends.model_spec import Model
from backends.models import BASELINE, MODELS
from backends.user_code import UserModelError, version_of
from backends.user_models import import_estimator, selected_columns, user_model
from bench.errors import DataUnavailableError, InputError, describe, unknown
from bench.measure.trial import ModelSetup
from bench.options import Options, as_list
from bench.read.source import Source
from bench.read.sources import BUILT_IN, read_source
from bench.runner.budget import Budget
from bench.runner.platform import Platform
from bench.runner.time_limit import reading_within
from bench.suite.from_dict import listed_tables, suite_from_dict
from bench.suite.load import load_suite
from bench.suite.overrides import FRAME, apply_options, data_name, model_entries
from bench.suite.schema import Experiment, ModelGrid, Suite
from bench.suite.tables import named_data, with_tables


@dataclass(frozen=True)
class ResolvedSuite:
    suite: Suite
    options: Options
    user_estimators: Mapping[str, Any]  # classes and objects, by name
    user_versions: dict[str, str]
    sources: dict[str, Source] = field(default_factory=dict)  # by experiment
    unavailable: dict[str, str] = field(default_factory=dict)  # why any other has no data

    @cached_property
    def _model_names(self) -> dict[str, str]:
        return self.suite.model_names

    def model(self, name: str, engine: str = "") -> Model:
        """By its name, or its label."""
        name = self._model_names.get(name, name)
        return MODELS.get(name) or user_model(name, self.user_estimators[name], engine == "gpu")

    def setup(self, experiment: Experiment, model: Model, platform: Platform) -> ModelSetup:
        # Nobody chose these models for this many rows.
        limit_rows = self.options.data is not None and not as_list(self.options.models)
        engines, gpu = platform.allowed_engines(model), platform.general_gpu_engine
        standardise = model.name in experiment.standardise_target
        return ModelSetup(model, engines, gpu, limit_rows, standardise)


def resolve_suite(options: Options, began: float = inf) -> ResolvedSuite:
    """The budget counts from `began`, by `time.monotonic`."""
    is_own_data = options.data is not None and data_name(options.data) not in BUILT_IN
    objects: dict[str, Any] = {}
    suite = with_tables(_suite(options, "auto" if is_own_data else "quick", objects), options)
    read: dict[tuple[str, int | None], Source] = {}

    def source_of(data: str, rows: int | None) -> Source:
        key = data, rows if data == "synthetic" else None
        if key not in read:
            read[key] = read_source(given_data(options) if data == FRAME else data, key[1])
        return read[key]

    takes_data = {e.name for e in suite.experiments if options.data is not None and not e.table_of}
    is_own_data &= bool(takes_data)
    if is_own_data and options.target is None and options.suite in (None, "auto", "quick"):
        given = source_of(data_name(options.data), None)
        raise InputError(f"--target must name the column of {given.name} to predict")
    if takes_data and len({experiment.data for experiment in suite.experiments}) > 1:
        given = source_of(data_name(options.data), None)
        takes_data = {e.name for e in suite.experiments if given.matches(e.targets[0])}
        if not takes_data:
            wanted = ", ".join(sorted({e.targets[0] for e in suite.experiments}))
            raise InputError(f"{given.name} has none of this study's targets: {wanted}")
    try:
        suite = apply_options(suite, options, takes_data, objects)
        estimators = _user_estimators(suite, objects)
        versions = {name: version_of(estimator) for name, estimator in estimators.items()}
    except UserModelError as error:
        raise as_input_error(error) from None
    _check_labels(suite)
    sources, unavailable = {}, {}
    for experiment in (e for e in suite.experiments if not e.table_of):  # see runner/tables.py
        try:
            with reading_within(Budget.of(suite, began).left_s):
                sources[experiment.name] = source_of(experiment.data, experiment.max_rows)
        except DataUnavailableError as reason:
            if len(suite.experiments) == 1:
                raise
            unavailable[experiment.name] = str(reason)
    experiments = (with_frames(e, estimators, sources.get(e.name)) for e in suite.experiments)
    suite = replace(suite, experiments=tuple(experiments))
    return ResolvedSuite(suite, options, estimators, versions, sources, unavailable)


def given_data(options: Options) -> Any:
    """The options' data or else, for a suite that is a dict, its own; of its tables, the frames."""
    if options.data is not None or not isinstance(options.suite, Mapping):
        return options.data
    if options.suite.get("tables") is None:
        return options.suite.get("data")
    tables = listed_tables(options.suite)
    return {
        each["name"]: each["data"] for each in tables if data_name(each["data"]) == FRAME
    } or None


def frame_of(data: Any, experiment: Experiment) -> Any:
    """Out of a list or dict of tables, the experiment's if it was a frame. Other data as it is."""
    if not (named := named_data(data)):
        return data
    name = experiment.name.removeprefix(f"{experiment.table_of}/")
    return named.get(name) if experiment.data == FRAME else None


def given_estimators(options: Options) -> dict[str, Any]:
    """The classes and objects among the models, under the names that the run gives them."""
    objects: dict[str, Any] = {}
    if isinstance(options.suite, Mapping):
        model_entries(options.suite.get("models"), objects)
    model_entries(options.models, objects)
    return objects


def _suite(options: Options, default: str, objects: dict[str, Any]) -> Suite:
    if isinstance(options.suite, str | PathLike | None):
        return load_suite(options.suite or default)
    if not isinstance(options.suite, Mapping):
        raise InputError(
            f"a suite is a name, a path or a dict, not a {type(options.suite).__name__}; "
            "pass a table as data= or X="
        )
    try:
        return suite_from_dict(options.suite, options, objects)
    except UserModelError as error:
        raise as_input_error(error) from None


def with_frames(
    experiment: Experiment, estimators: Mapping[str, Any], source: Source | None
) -> Experiment:
    """An estimator that selects the data's columns by name gets them as a frame."""

    def chosen(grid: ModelGrid) -> ModelGrid:
        selected = selected_columns(estimators[grid.name]) if grid.name in estimators else []
        by_name = source and any(callable(each) or each in source.columns for each in selected)
        return replace(grid, encoding="none") if by_name and not grid.encoding else grid

    return replace(experiment, models=tuple(map(chosen, experiment.models)))


def _check_labels(suite: Suite) -> None:
    names = suite.model_names
    for grid in (grid for experiment in suite.experiments for grid in experiment.models):
        if grid.label and grid.name == BASELINE:
            raise InputError(f"{BASELINE} is the baseline, and takes no label")
        taken = grid.title in {*MODELS, *names.values()} - {grid.name}
        if taken or names[grid.title] != grid.name:
            raise InputError(f"the label {grid.title!r} names two models; give each its own")


def as_input_error(error: UserModelError) -> InputError:
    return InputError(f"{error} ({describe(error.__cause__)})" if error.__cause__ else str(error))


def _user_estimators(suite: Suite, objects: Mapping[str, Any]) -> dict[str, Any]:
    found = dict(objects)
    for grid in (grid for experiment in suite.experiments for grid in experiment.models):
        if grid.name in MODELS:
            if grid.gpu:
                raise InputError(
                    f"gpu = true is for your own models; {grid.name} follows --backend"
                )
        elif ":" not in grid.name and grid.name not in found:
            raise unknown("model", grid.name, MODELS, "(your own is module:Class)")
        elif grid.name not in found:
            found[grid.name] = import_estimator(grid.name)
    return found
