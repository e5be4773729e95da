"""The CPU engine: scikit-learn itself."""

import platform
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from backends import catalogue
from backends.interface import Backend, Device, Layout, Request, SetupCounts
from backends.one_hot_targets import OneHotTargets

# Boosting sorts only the non-zero cells of sparse input, which pays on one-hot tables. With
# subsample it gains nothing and grows other trees. Trees and forests are fastest on dense rows.
SPARSE_BOOSTING_DENSITY = 0.2
_READS_SPARSE_COLUMNS = {"tree", "random_forest", "gradient_boosting", "lasso"}
_READS_DENSE_COLUMNS = {"lasso", "gaussian_mixture"}


class SklearnEngine:
    name = "sklearn"
    backend: Backend = "cpu"
    warm_starts = True
    frames = pd

    def describe(self) -> Device:
        return _host()

    def declines(self, request: Request) -> str | None:
        return None

    def layout(self, request: Request) -> Layout:
        name, shape = request.name, request.shape
        if shape.sparse and catalogue.entry(name).takes_sparse:
            return "csc" if name in _READS_SPARSE_COLUMNS else "csr"
        if (
            name == "gradient_boosting"
            and shape.density < SPARSE_BOOSTING_DENSITY
            and request.params.get("subsample", 1) == 1
        ):
            return "csc"
        return "F" if name in _READS_DENSE_COLUMNS else "C"

    def estimator(self, request: Request) -> Any:
        model = catalogue.entry(request.name)
        chosen: dict[str, Any] = {}
        if "random_state" in catalogue.defaults(request.name, request.task):
            chosen["random_state"] = request.seed
        if model.threads_parameter:
            chosen[model.threads_parameter] = request.threads
        if request.name == "pca":
            chosen["svd_solver"] = _exact_pca_solver(request)
        made = catalogue.sklearn_class(request.name, request.task)(**chosen | dict(request.params))
        if model.one_hot_targets and request.shape.classes:
            return OneHotTargets(made, request.shape.classes, np)
        return made

    def move_table(self, frame: Any) -> Any:
        return frame

    def to_device(self, array: Any) -> Any:
        return array

    def to_host(self, array: Any) -> Any:
        return np.asarray(array)

    def synchronise(self) -> None:
        pass

    def setup_counts(self) -> SetupCounts:
        return SetupCounts()

    def reset_peak_memory(self) -> None:
        pass

    def peak_memory(self) -> int | None:
        return None


def _exact_pca_solver(request: Request) -> str:
    """Never "randomized": its first components change with how many are asked for."""
    shape = request.shape
    if shape.sparse and request.params["n_components"] < min(shape.rows, shape.columns):
        return "arpack"
    return "covariance_eigh" if shape.sparse or shape.columns <= shape.rows else "full"


@cache
def _host() -> Device:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    name = next(names, "") or platform.processor() or platform.machine()
    return Device(name, psutil.virtual_memory().total)
