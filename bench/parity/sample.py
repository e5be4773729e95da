"""The rows of Adult that parity checks run on."""

from functools import cache

from backends.models import BASELINE
from bench.dataset.build import build_table
from bench.dataset.table import Table
from bench.parity.check import TargetKind
from bench.read.sources import read_source
from bench.splits import Split
from bench.suite.schema import Experiment, ModelGrid

ROWS = 3_000
_TARGETS = {"two classes": "income", "many classes": "relationship", "regression": "age"}
# No rare level: one that few training rows hold leaves linear models with no single right answer.
_COLUMNS = (*_TARGETS.values(), "fnlwgt", "education-num", "hours-per-week", "capital-gain", "sex")


@cache
def sample(kind: TargetKind, dtype: str = "float32") -> tuple[Experiment, Table]:
    target = _TARGETS[kind]
    experiment = Experiment(
        data="adult-train",
        target=target,
        models=(ModelGrid(name=BASELINE),),
        features=tuple(name for name in _COLUMNS if name != target),
        dtype="float64" if dtype == "float64" else "float32",
        split=Split(test=0.5),
    )
    return experiment, build_table(_adult(), experiment, target, ROWS)


_adult = cache(lambda: read_source("adult-train"))
