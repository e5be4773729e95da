"""One prepared fold of real rows, for tests that call the measuring code in their own process."""

from functools import cache

from backends.engines import REFERENCE
from backends.models import MODELS
from bench.dataset.build import build_table
from bench.measure.trial import ModelSetup
from bench.preprocess.pipeline import PrepareJob, prepare_fold
from bench.read.sources import read_source
from bench.records.schema import Fold
from bench.suite.load import convert
from bench.workers.tasks import Keep

CPU = [REFERENCE]


def setup_of(name):
    return ModelSetup(MODELS[name], CPU)


@cache
def adult_inputs(target="income", pca=(), rows=400):
    experiment = convert({"data": "adult", "target": target, "models": [{"name": "tree"}]}, "test")
    table = build_table(_adult(), experiment, target, rows)
    events = prepare_fold(
        table, PrepareJob(experiment, Fold(), experiment.preprocessing(), pca, CPU), 1
    )
    return next(event.value for event in events if isinstance(event, Keep))


@cache
def _adult():
    return read_source("adult-train")
