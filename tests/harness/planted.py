"""Stand-ins for GPU engines that go wrong, for workers to load by import path.

PLANTED, in the environment, is JSON: {engine: {model: fault}}. A fault that ends in "-later" spares
small samples, as the parity check's are. Each fit is logged to the file that PLANTED_LOG names.
"""

import ctypes
import json
import os
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from backends.engines import EngineSpec
from backends.interface import Device, EngineUnavailableError
from backends.sklearn_engine import SklearnEngine

LATER_ROWS = 2_100
STRUCK = "struck"  # a file, made once a model has faulted; "restart" then strikes each new worker
ENGINES = {
    "cuml": EngineSpec("cuml", "gpu", "tests.harness.planted:First", "sklearn"),
    "cupy": EngineSpec("cupy", "gpu", "tests.harness.planted:Second", "sklearn"),
}


class Second(SklearnEngine):
    name, backend = "cupy", "gpu"

    def __init__(self):
        super().__init__()
        self.faults = json.loads(os.environ["PLANTED"]).get(self.name, {})
        strike(self.faults.get("probe"))
        if Path(STRUCK).exists():
            strike(self.faults.get("restart"))
        if self.faults.get("probe") == "unavailable":
            raise EngineUnavailableError("the GPU cannot run a kernel")
        if self.faults.get("encoding"):
            self.frames = SimpleNamespace(
                __name__="cudf", Series=pd.Series, get_dummies=lambda frame: ~pd.get_dummies(frame)
            )

    def describe(self):
        return Device("planted GPU", 1 << 30, {"driver": os.environ.get("PLANTED_DRIVER", "1")})

    def estimator(self, request):
        with open(os.environ["PLANTED_LOG"], "a") as log:
            print(self.name, request.name, request.shape.rows, file=log)
        fault = self.faults.get(request.name, "")
        made = super().estimator(replace(request, seed=int(os.environ.get("PLANTED_SEED", 0))))
        return Faulty(made, fault) if fault else made


class First(Second):
    name = "cuml"


class Faulty:
    def __init__(self, model, fault):
        self.model, self.fault = model, fault.removesuffix("-later")
        self.min_rows = LATER_ROWS if fault.endswith("-later") else 0

    def set_params(self, **params):
        self.model.set_params(**params)
        return self

    def fit(self, x, y=None, *on_round):
        waits = self.fault.endswith("-when-grown") and not hasattr(self.model, "estimators_")
        if len(x) >= self.min_rows and not waits:
            strike(self.fault.removesuffix("-when-grown"))
        self.model.fit(x, y, *on_round)
        return self

    def first_rounds(self, rounds):
        return Faulty(self.model.first_rounds(rounds), self.fault)

    def fit_predict(self, x, sample_weight=None):
        if len(x) >= self.min_rows:
            strike(self.fault)
        return self._spoilt(self.model.fit_predict(x, sample_weight=sample_weight))

    def predict(self, x):
        return self._spoilt(self.model.predict(x))

    def transform(self, x):
        return self._spoilt(self.model.transform(x))

    def __getattr__(self, name):
        return getattr(self.model, name)

    def _spoilt(self, values):
        """Wrong in the last quarter, as a kernel with too few blocks would be."""
        if self.fault == "wrong":
            values[-len(values) // 4 :] = np.roll(values, 1, axis=0)[-len(values) // 4 :]
        return values


def strike(fault):
    if fault:
        Path(STRUCK).touch()
    if fault == "crash":
        ctypes.string_at(0)
    elif fault == "hang":
        time.sleep(3600)
    elif fault == "raise":
        raise RuntimeError("cudaErrorIllegalAddress: an illegal memory access was encountered")
    elif fault == "full":
        raise MemoryError("Out of memory allocating 512 bytes")
