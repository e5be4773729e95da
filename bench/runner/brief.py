"""A suite with the user's options applied, its data read and its own models found."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from bench.errors import DataUnavailableError, InputError
from bench.options import DEFAULT_SUITE, Options
from bench.read.source import Source
from bench.read.sources import BUILT_IN, has_column, read_source
from bench.runner.subjects import most_rows
from bench.suite.checks import find_plug_ins
from bench.suite.overrides import FRAME, apply_options, data_name
from bench.suite.plug_ins import version_of
from bench.suite.schema import Suite


@dataclass(frozen=True)
class Brief:
    suite: Suite
    options: Options
    sources: Mapping[str, Source]  # by experiment
    unavailable: Mapping[str, str]  # why any other experiment has no data
    plug_ins: Mapping[str, Any]
    plug_in_versions: dict[str, str]

    def stored_suite(self, folder: Path) -> Suite:
        """With paths relative to the run, which then moves with its data and names no home."""
        experiments = tuple(
            e if e.data in (*BUILT_IN, FRAME) else replace(e, data=_relative(e.data, folder))
            for e in self.suite.experiments
        )
        return replace(self.suite, experiments=experiments)


def make_brief(suite: Suite, options: Options) -> Brief:
    read: dict[tuple[str, int | None], Source] = {}

    def source_of(data: str, rows: int | None) -> Source:
        key = data, rows if data == "synthetic" else None
        if key not in read:
            read[key] = read_source(options.data if data == FRAME else data, key[1])
        return read[key]

    takes_data = set() if options.data is None else {e.name for e in suite.experiments}
    is_own_data = options.data is not None and data_name(options.data) not in BUILT_IN
    if is_own_data and options.target is None and options.suite == DEFAULT_SUITE:
        given = source_of(data_name(options.data), None)
        raise InputError(f"--target must name the column of {given.name} to predict")
    if takes_data and len({experiment.data for experiment in suite.experiments}) > 1:
        given = source_of(data_name(options.data), None)
        takes_data = {e.name for e in suite.experiments if has_column(given, e.targets[0])}
        if not takes_data:
            wanted = ", ".join(sorted({e.targets[0] for e in suite.experiments}))
            raise InputError(f"{given.name} has none of this study's targets: {wanted}")
    objects: dict[str, Any] = {}
    suite = apply_options(suite, options, takes_data, objects)
    plug_ins = find_plug_ins(suite, objects)
    versions = {name: version_of(template) for name, template in plug_ins.items()}
    sources, unavailable = {}, {}
    for experiment in suite.experiments:
        try:
            sources[experiment.name] = source_of(experiment.data, most_rows(experiment))
        except DataUnavailableError as reason:
            if len(suite.experiments) == 1:
                raise
            unavailable[experiment.name] = str(reason)
    return Brief(suite, options, sources, unavailable, plug_ins, versions)


def _relative(data: str, folder: Path) -> str:
    path = Path(data).resolve()
    if path.drive != folder.resolve().drive:
        return str(path)
    return os.path.join(os.curdir, os.path.relpath(path, folder.resolve())).replace(os.sep, "/")
