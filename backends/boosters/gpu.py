"""A booster's own GPU code, as an engine for that one model. It needs no CuPy."""

import ctypes
import sys
import warnings
from typing import Any

import numpy as np

from backends.interface import Backend, Device, EngineUnavailableError, Request, Shape
from backends.models import MODELS
from backends.sklearn_engine import SklearnEngine


class BoosterGpuEngine(SklearnEngine):
    """The library takes rows on the host and returns once it is done, so nothing is moved here."""

    backend: Backend = "gpu"

    def __init__(self, name: str) -> None:
        self.name, self._device = name, first_gpu()
        self.warm_starts = name != "catboost"  # which takes no callback on a GPU
        rows = np.arange(40.0)
        request = Request(MODELS[name], "regression", {"n_estimators": 1}, Shape(len(rows), 1))
        try:
            with warnings.catch_warnings(action="ignore"):
                self.estimator(request).fit(rows[:, None], rows)
        except Exception as error:  # each library has its own
            cause = str(error).strip().partition("\n")[0]
            raise EngineUnavailableError(f"{name} cannot run on the GPU ({cause})") from None

    def describe(self) -> Device:
        return self._device

    def unsupported_reason(self, request: Request) -> str | None:
        if request.name != self.name:
            return f"{self.name} has no {request.name}"
        # Its usual solver stays on the CPU, while its configuration still names the GPU.
        if request.params.get("booster") == "gblinear":
            return "xgboost fits a linear booster on the CPU"
        if self.name == "catboost" and request.params.keys() & {"rsm", "colsample_bylevel"}:
            return "catboost samples columns only on the CPU"
        return None

    def estimator(self, request: Request) -> Any:
        return request.model.template(request.task)(request, on_gpu=True)


def first_gpu() -> Device:
    """From the driver itself, which answers long before a library could be imported."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        raise EngineUnavailableError("no NVIDIA driver was found") from None
    handle, version, memory = ctypes.c_int(), ctypes.c_int(), ctypes.c_size_t()
    name = ctypes.create_string_buffer(256)
    if code := (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(handle), 0)
        or driver.cuDeviceGetName(name, len(name), handle)
        or driver.cuDeviceTotalMem_v2(ctypes.byref(memory), handle)
        or driver.cuDriverGetVersion(ctypes.byref(version))
    ):
        raise EngineUnavailableError(
            f"the driver finds no GPU (CUDA error {code}); check nvidia-smi"
        )
    versions = {"cuda driver": f"{version.value // 1000}.{version.value % 1000 // 10}"}
    return Device(name.value.decode(), memory.value, versions)
