"""The GPU as both GPU engines use it: finding it, moving arrays, waiting, counting memory."""

from functools import cached_property
from typing import Any

import cupy as cp
import numpy as np

from backends.interface import Backend, Device, EngineUnavailableError

# Cached blocks spare later cases the cost of cudaMalloc; past this share they go back.
IDLE_MEMORY_SHARE = 0.25


class _CountingCompiler:
    """Wraps the one function through which CuPy builds or loads a kernel; it has no public hook."""

    def __init__(self) -> None:
        self.calls = 0
        self._compile = getattr(cp.cuda.compiler, "_compile_module_with_cache", None)
        if self._compile:
            cp.cuda.compiler._compile_module_with_cache = self

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self.calls += 1
        return self._compile and self._compile(*args, **kwargs)


_compiler = _CountingCompiler()


def require_gpu() -> None:
    runtime = cp.cuda.runtime
    try:
        runtime.getDeviceCount()
    except runtime.CUDARuntimeError as error:
        # CUDA reports a missing driver as an old one.
        driver = runtime.driverGetVersion()
        if driver == 0:
            raise EngineUnavailableError("no NVIDIA driver was found") from None
        raise EngineUnavailableError(
            f"CUDA cannot start with this driver, which is for CUDA {driver // 1000} ({error}); "
            "check nvidia-smi, and that the installed extra is for that CUDA version"
        ) from None


class CudaDevice:
    backend: Backend = "gpu"
    _peak_bytes = 0

    def describe(self) -> Device:
        return self._device

    @cached_property
    def _device(self) -> Device:
        runtime = cp.cuda.runtime
        properties = runtime.getDeviceProperties(runtime.getDevice())
        driver = runtime.driverGetVersion()
        versions = {
            "cupy": cp.__version__,
            "cuda driver": f"{driver // 1000}.{driver % 1000 // 10}",
        }
        return Device(properties["name"].decode(), properties["totalGlobalMem"], versions)

    def to_device(self, array: Any) -> Any:
        return cp.asarray(array)

    def to_host(self, array: Any) -> Any:
        return np.asarray(cp.asnumpy(array))

    def synchronise(self) -> None:
        # The whole device: cuML works on streams of its own.
        cp.cuda.runtime.deviceSynchronize()

    def compilations(self) -> int:
        return _compiler.calls

    def reset_peak_memory(self) -> None:
        pool = cp.get_default_memory_pool()
        if pool.free_bytes() > IDLE_MEMORY_SHARE * self._device.memory_bytes:
            pool.free_all_blocks()
        self._peak_bytes = pool.used_bytes()

        def allocate(size: int) -> Any:
            memory = pool.malloc(size)
            self._peak_bytes = max(self._peak_bytes, pool.used_bytes())
            return memory

        # This also undoes RAPIDS' switch to an unpooled allocator, which would slow our estimators.
        cp.cuda.set_allocator(allocate)

    def peak_memory(self) -> int | None:
        return self._peak_bytes
