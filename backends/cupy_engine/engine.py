"""The engine that runs our CuPy estimators."""

from dataclasses import fields
from typing import Any

import cupy as cp
import numpy as np
import pandas as pd
from scipy.sparse import issparse

from backends.cuda import CudaDevice, count_allocations, require_gpu
from backends.cupy_engine import distance, linear, logistic, mixture, mlp, naive_bayes, pca, trees
from backends.cupy_engine.estimator import Csr, Estimator
from backends.interface import Layout, Request
from backends.one_hot_targets import OneHotTargets

# Each estimator bears the name of its scikit-learn class, which the catalogue gives.
_MODULES = (distance, linear, logistic, mixture, mlp, naive_bayes, pca, trees)
# A covariance matrix of this many columns takes 800 MB, and seconds to decompose.
MAX_SPARSE_PCA_COLUMNS = 10_000


class CupyEngine(CudaDevice):
    name = "cupy"
    warm_starts = True
    frames = pd

    def __init__(self) -> None:
        require_gpu()
        count_allocations()

    def unsupported_reason(self, request: Request) -> str | None:
        kind = _class_for(request)
        if kind is None:
            return f"the CuPy engine has no {request.name}"
        shape = request.shape
        if request.name == "pca" and shape.sparse and shape.columns > MAX_SPARSE_PCA_COLUMNS:
            return f"the CuPy engine has no PCA for {shape.columns:,} sparse columns"
        return kind.unsupported_reason(_settings(request))

    def layout(self, request: Request) -> Layout:
        kind = _class_for(request)
        return "csr" if request.shape.sparse and kind and kind.takes_sparse else "C"

    def estimator(self, request: Request) -> Any:
        kind = _class_for(request)
        assert kind, "ask declines first"
        seeded = any(field.name == "random_state" for field in fields(kind))
        seed = {"random_state": request.params.get("random_state", request.seed)} if seeded else {}
        made = kind(**_settings(request), **seed)
        if request.model.one_hot_targets and request.shape.classes:
            return OneHotTargets(made, request.shape.classes, cp.arange)
        return made

    def move_table(self, frame: Any) -> Any:
        return frame

    def to_device(self, array: Any) -> Any:
        if not issparse(array):
            return super().to_device(array)
        values = cp.asarray(array.data.astype(np.float32, copy=False))
        indices = (
            cp.asarray(a.astype(np.int32, copy=False)) for a in (array.indices, array.indptr)
        )
        return Csr(values, next(indices), next(indices), array.shape)


def _class_for(request: Request) -> type[Estimator] | None:
    name = (request.model.class_path(request.task) or "").partition(":")[2]
    return next((getattr(module, name) for module in _MODULES if hasattr(module, name)), None)


def _settings(request: Request) -> dict[str, Any]:
    changed = request.model.changed_settings(request.task, request.params)
    return {
        name: value for name, value in changed.items() if name not in ("n_jobs", "random_state")
    }
