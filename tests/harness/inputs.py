"""One prepared fold of real rows, for tests that call the measuring code in their own process."""

from functools import cache

from backends import registry
from bench.execute.tasks import Keep
from bench.prepare.inputs import PrepareJob, prepare_fold
from bench.runs.records import Fold
from bench.suite.load import convert
from bench.tables.build import build_table
from bench.tables.sources import read_source

CPU = [registry.SOURCES["sklearn"]]


@cache
def adult_inputs(target="income", pca=(), rows=400):
    experiment = convert({"data": "adult", "target": target, "models": [{"name": "tree"}]}, "test")
    table = build_table(_adult(), experiment, target, rows)
    events = prepare_fold(table, PrepareJob(experiment, Fold(), "standard", pca, CPU), 1)
    return next(event.value for event in events if isinstance(event, Keep))


@cache
def _adult():
    return read_source("adult-train")
