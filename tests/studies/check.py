"""Prints published beside measured figures as Markdown, for finished runs of the studies.

Exits 1 if a figure is missed or was not run.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

from bench.errors import InputError
from bench.records.schema import DatasetKey
from bench.records.store import load_run
from bench.report.blocks import Table
from bench.report.markdown import Markdown
from tests.studies.figures import STUDIES, Figure


@dataclass(frozen=True)
class Measured:
    dataset: DatasetKey
    figure: Figure
    value: float | None

    @property
    def is_met(self):
        return self.value is not None and self.figure.is_met(self.value)


def measure(run, study):
    measured = []
    for dataset, figures in STUDIES[study].items():
        table = run.datasets.get(dataset)
        if table and table.sampled_from:
            raise InputError(f"{run.folder} ran on a sample; the figures need every row")
        measured += (
            Measured(dataset, figure, table and figure.reading(run, dataset))
            for figure in figures
            if table is None or figure.source in (None, table.source)
        )
        if table and not any(found.dataset == dataset for found in measured):
            raise InputError(f"there are no figures for {dataset.experiment} on {table.source}")
    return measured


def as_table(measured):
    rows = [
        [
            _label(found, measured),
            found.figure.published + " †" * found.figure.differs,
            found.figure.checked,
            "not run" if found.value is None else found.figure.show(found.value),
            str(found.figure.tolerance),
            "NO" if not found.is_met else "" if found.figure.tolerance == "none" else "yes",
        ]
        for found in measured
    ]
    header = ["Figure", "Published", "Checked", "Measured", "Tolerance", "Met"]
    return Markdown().render(Table(header, rows))


def _label(found, measured):
    """Named by its target if an experiment has several, else by its experiment if there are."""
    datasets = {other.dataset for other in measured}
    if len(datasets) == 1:
        return found.figure.name
    many_targets = len({dataset.experiment for dataset in datasets}) < len(datasets)
    part = found.dataset.target if many_targets else found.dataset.experiment
    return f"{part}: {found.figure.name}"


def main(arguments=None):
    parser = argparse.ArgumentParser("python -m tests.studies.check", description=__doc__)
    parser.add_argument("folders", metavar="RUN_FOLDER", nargs="+", type=Path)
    missed = 0
    try:
        for run in map(load_run, parser.parse_args(arguments).folders):
            studies = [name for name, datasets in STUDIES.items() if datasets.keys() & run.datasets]
            if not studies or not run.finished:
                raise InputError(f"{run.folder} is not a finished run of a study")
            for study in studies:
                measured = measure(run, study)
                device = run.start.machine.gpu or run.start.machine.cpu
                print(f"`{study}` on {device}:\n\n{as_table(measured)}\n")
                missed += sum(not found.is_met for found in measured)
    except InputError as error:
        parser.error(str(error))
    if missed:
        print(f"Figures missed or not run: {missed}", file=sys.stderr)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
