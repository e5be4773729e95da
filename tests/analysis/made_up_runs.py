"""Run folders whose predictions and times a test chooses."""

import hashlib

import msgspec
import numpy as np

from bench.runs.files import PREDICTIONS, RECORDS, StoredArray, array_key, load_run
from bench.runs.records import (
    FORMAT_VERSION,
    Case,
    Config,
    End,
    Fold,
    Machine,
    Problem,
    Start,
    TableInfo,
)
from bench.scoring import score
from bench.suite.schema import Experiment, ModelGrid, Suite

PROBLEM = Problem(experiment="trial", target="label")
TRUTH = np.arange(200) % 2


def mistaken(truth, rows):
    """Two-class predictions that are wrong in just those rows."""
    predicted = truth.copy()
    predicted[rows] ^= 1
    return predicted


class MadeUpRun:
    def __init__(
        self,
        folder,
        *,
        classes=2,
        backend="cpu",
        data="rows",
        start=None,
        problem=PROBLEM,
        **experiment,
    ):
        self.folder, self.classes, self.backend, self.problem = folder, classes, backend, problem
        self.engine = "cupy" if backend == "gpu" else "sklearn"
        self.positive = 1 if classes == 2 else None
        trial = Experiment(
            data="rows.csv",
            target=problem.target,
            name=problem.experiment,
            models=(ModelGrid(name="tree"),),
            **experiment,
        )
        opening = {
            "format_version": FORMAT_VERSION,
            "started": "2026-01-01T00:00:00Z",
            "suite": Suite(name="trial", title="Trial", experiments=(trial,)),
            "requested_backend": backend,
            "backend": backend,
            "engines": (self.engine,),
            "machine": Machine(cpu="Some CPU", cores=2, memory_bytes=2**33, system="Linux"),
            "versions": {"numpy": "2.0"},
            "jobs": 1,
            "timeout_s": 60,
        }
        table = TableInfo(
            problem=problem,
            source="rows.csv",
            digest=hashlib.sha256(data.encode()).hexdigest(),
            task="classification" if classes else "regression",
            task_reason="",
            rows_read=1000,
            rows=1000,
            columns=(),
            classes=tuple(map(str, range(classes))),
            positive=self.positive,
        )
        self.records, self.arrays = [Start(**opening | (start or {})), table], {}

    def add(
        self, model, predicted=TRUTH, truth=TRUTH, *, params=None, rows=1000, fold=None, **case
    ):
        config = Config(model=model, params=params or {}, pca=None, scale="standard", rows=rows)
        fold = fold or Fold()
        fields = {
            "status": "ok",
            "backend": self.backend,
            "engine": self.engine,
            "device": "",
            "threads": 1,
        }
        if case.get("status", "ok") == "ok":
            scores, confusion = score(truth, predicted, self.classes, self.positive)
            cells = () if confusion is None else tuple(map(tuple, confusion.tolist()))
            fields |= {"scores": scores, "confusion": cells, "fit_s": (1.0,), "predict_s": (0.1,)}
            self.arrays[array_key(self.problem, fold, config)] = predicted
            self.arrays[array_key(self.problem, fold, rows)] = truth
        self.records.append(Case(problem=self.problem, config=config, fold=fold, **fields | case))
        return self

    def save(self, *, predictions=True, wall_s=10.0):
        self.folder.mkdir(parents=True, exist_ok=True)
        encode = msgspec.json.Encoder().encode_lines
        (self.folder / RECORDS).write_bytes(encode([*self.records, End(wall_s=wall_s)]))
        if predictions:
            arrays = [StoredArray.of(key, array) for key, array in self.arrays.items()]
            (self.folder / PREDICTIONS).write_bytes(encode(arrays))
        return load_run(self.folder)
