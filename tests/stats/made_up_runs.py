"""Run folders whose predictions and times a test chooses."""

import hashlib

import msgspec
import numpy as np

from bench.metrics import score
from bench.records.schema import (
    FORMAT_VERSION,
    Case,
    Config,
    DatasetInfo,
    DatasetKey,
    End,
    Fold,
    Machine,
    Start,
)
from bench.records.store import PREDICTIONS, RECORDS, StoredArray, load_run
from bench.suite.schema import Experiment, ModelGrid, Suite

DATASET = DatasetKey(experiment="trial", target="label")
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
        engine=None,
        data="rows",
        start=None,
        dataset=DATASET,
        **experiment,
    ):
        self.folder, self.classes, self.backend, self.dataset = folder, classes, backend, dataset
        self.engine = engine or ("cupy" if backend == "gpu" else "sklearn")
        self.positive = 1 if classes == 2 else None
        trial = Experiment(
            data="rows.csv",
            target=dataset.target,
            name=dataset.experiment,
            models=(ModelGrid(name="tree"),),
            **experiment,
        )
        opening = {
            "format_version": FORMAT_VERSION,
            "started": "2026-01-01T00:00:00Z",
            "run_id": folder.name,
            "suite": msgspec.to_builtins(Suite(name="trial", title="Trial", experiments=(trial,))),
            "requested_backend": backend,
            "backend": backend,
            "engines": (self.engine,),
            "machine": Machine(cpu="Some CPU", cores=2, memory_bytes=2**33, system="Linux"),
            "versions": {"numpy": "2.0"},
            "jobs": 1,
            "timeout_s": 60,
        }
        table = DatasetInfo(
            dataset=dataset,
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
        self,
        model,
        predicted=TRUTH,
        truth=TRUTH,
        *,
        params=None,
        rows=1000,
        fold=None,
        probabilities=None,
        weights=None,
        clusters=None,
        **case,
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
            rest = {"y_score": probabilities, "weights": weights}
            rest["is_probability"] = probabilities is not None
            scores, confusion = score(truth, predicted, self.classes, self.positive, **rest)
            cells = () if confusion is None else tuple(map(tuple, confusion.tolist()))
            fields |= {"scores": scores, "confusion": cells, "fit_s": (1.0,), "predict_s": (0.1,)}
            arrays = {"predicted": predicted, "truth": truth, "probabilities": probabilities}
            arrays |= {"weights": weights, "clusters": clusters}
            stored = {name: StoredArray.of(a) for name, a in arrays.items() if a is not None}
            fields["arrays"] = {name: array.key for name, array in stored.items()}
            self.arrays |= {array.key: array for array in stored.values()}
        self.records.append(Case(dataset=self.dataset, config=config, fold=fold, **fields | case))
        return self

    def save(self, *, predictions=True, wall_s=10.0):
        self.folder.mkdir(parents=True, exist_ok=True)
        encode = msgspec.json.Encoder().encode_lines
        (self.folder / RECORDS).write_bytes(
            encode([*self.records, End(wall_s=wall_s, reason="finished")])
        )
        if predictions:
            (self.folder / PREDICTIONS).write_bytes(encode(self.arrays.values()))
        return load_run(self.folder)
