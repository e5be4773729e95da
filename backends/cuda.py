"""The GPU as both GPU engines use it: finding it, moving arrays, waiting, counting memory."""

from contextlib import suppress
from functools import cached_property
from typing import Any

import cupy as cp
import numpy as np

from backends.installing import install_command
from backends.interface import Backend, Device, EngineUnavailableError, SetupCounts
from backends.transfer import upload

# Cached blocks spare later cases the cost of cudaMalloc; past this share they go back.
IDLE_MEMORY_SHARE = 0.25
# CUDA 13 compiles for nothing older than Turing.
CUDA_13_MIN_CAPABILITY = (7, 5)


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


class _CountingAllocator:
    """Draws on CuPy's pools of device and pinned memory, and counts when they have to grow."""

    def __init__(self) -> None:
        self.allocations = self.peak_bytes = 0
        self._pinned_pool = cp.cuda.PinnedMemoryPool(self._pin)

    def install(self) -> None:
        self._pool = cp.get_default_memory_pool()
        self.peak_bytes = self._pool.used_bytes()
        # This also undoes RAPIDS' switch to an unpooled allocator, which would slow our estimators.
        cp.cuda.set_allocator(self._allocate)
        cp.cuda.set_pinned_memory_allocator(self._pinned_pool.malloc)

    def _allocate(self, size: int) -> Any:
        before = self._pool.total_bytes()
        memory = self._pool.malloc(size)
        self.allocations += self._pool.total_bytes() != before
        self.peak_bytes = max(self.peak_bytes, self._pool.used_bytes())
        return memory

    def _pin(self, size: int) -> Any:
        self.allocations += 1
        return cp.cuda.PinnedMemoryPointer(cp.cuda.PinnedMemory(size), 0)


_compiler, _allocator = _CountingCompiler(), _CountingAllocator()


def count_allocations() -> None:
    """From here on, and with the peak starting afresh."""
    _allocator.install()


def require_gpu() -> None:
    """Raises EngineUnavailableError unless a kernel compiles, runs and gives the right answer."""
    _require_driver()
    try:
        answer = cp.arange(3, dtype=cp.int32).get().tolist()
    except Exception as error:  # the compiler, the loader and the driver each have their own
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise EngineUnavailableError(
            f"the GPU cannot run a kernel ({cause}); {_remedy()}"
        ) from None
    if answer != [0, 1, 2]:
        raise EngineUnavailableError(f"the GPU gave a wrong answer to a test kernel; {_remedy()}")


def _remedy() -> str:
    with suppress(Exception):
        properties = cp.cuda.runtime.getDeviceProperties(0)
        capability = properties["major"], properties["minor"]
        if capability < CUDA_13_MIN_CAPABILITY and cp.cuda.nvrtc.getVersion()[0] >= 13:
            return (
                "CUDA 13 does not support compute capability {}.{}: ".format(*capability)
                + f"pip uninstall cupy-cuda13x, then {install_command('cupy-cu12')} "
                + "(the cupy-cu12 extra)"
            )
    return (
        "check that nvidia-smi shows the GPU free, and install CuPy for the CUDA version that it "
        f"shows: {install_command('cupy')} for 13, or {install_command('cupy-cu12')} for 12"
    )


def _require_driver() -> None:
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
            "check nvidia-smi, and that the installed CuPy is for that CUDA version"
        ) from None


class CudaDevice:
    backend: Backend = "gpu"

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
            "nvrtc": "{}.{}".format(*cp.cuda.nvrtc.getVersion()),
        }
        return Device(properties["name"].decode(), properties["totalGlobalMem"], versions)

    def to_device(self, array: Any) -> Any:
        return upload(array)

    def to_host(self, array: Any) -> Any:
        return np.asarray(cp.asnumpy(array))

    def synchronise(self) -> None:
        # The whole device: cuML works on streams of its own.
        cp.cuda.runtime.deviceSynchronize()

    def setup_counts(self) -> SetupCounts:
        return SetupCounts(_compiler.calls, _allocator.allocations)

    def reset_peak_memory(self) -> None:
        pool = cp.get_default_memory_pool()
        if pool.free_bytes() > IDLE_MEMORY_SHARE * self._device.memory_bytes:
            pool.free_all_blocks()
        count_allocations()

    def peak_memory(self) -> int | None:
        return _allocator.peak_bytes
