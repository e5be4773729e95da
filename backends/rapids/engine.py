"""The engine that runs cuML, with cuDF for tables."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import cupyx.scipy.sparse
from scipy.sparse import issparse

from backends.cuda import IDLE_MEMORY_SHARE, CudaDevice, require_gpu
from backends.interface import Device, Layout, Request, SetupCounts
from backends.rapids import recipes


class RapidsEngine(CudaDevice):
    name = "cuml"
    warm_starts = False
    _rmm_highest = _rmm_growths = 0

    def __init__(self) -> None:
        require_gpu()
        # Only now: these take seconds to import, and would succeed with no GPU.
        import cudf
        import cuml
        import rmm

        self.frames = cudf
        self._versions = {"cuml": cuml.__version__, "cudf": cudf.__version__}
        # RMM's default calls cudaMalloc for every buffer. It stays where a GPU has no memory pools.
        kept = int(IDLE_MEMORY_SHARE * self.describe().memory_bytes)
        with suppress(RuntimeError):
            pool = rmm.mr.CudaAsyncMemoryResource(release_threshold=kept)
            rmm.mr.set_current_device_resource(pool)
        self._rmm = rmm.mr.StatisticsResourceAdaptor(rmm.mr.get_current_device_resource())
        rmm.mr.set_current_device_resource(self._rmm)
        self._rmm.push_counters()
        self.reset_peak_memory()

    def describe(self) -> Device:
        device = super().describe()
        return replace(device, versions={**device.versions, **self._versions})

    def unsupported_reason(self, request: Request) -> str | None:
        return recipes.unsupported_reason(request)

    def layout(self, request: Request) -> Layout:
        return recipes.layout(request)

    def estimator(self, request: Request) -> Any:
        return recipes.estimator(request)

    def move_table(self, frame: Any) -> Any:
        return self.frames.from_pandas(frame)

    def to_device(self, array: Any) -> Any:
        return cupyx.scipy.sparse.csr_matrix(array) if issparse(array) else super().to_device(array)

    def setup_counts(self) -> SetupCounts:
        """RMM does not say when its pool grows, but it must have at each new peak."""
        counts = super().setup_counts()
        if (held := self._rmm_held + self._rmm.allocation_counts.peak_bytes) > self._rmm_highest:
            self._rmm_highest, self._rmm_growths = held, self._rmm_growths + 1
        return replace(counts, allocations=counts.allocations + self._rmm_growths)

    def reset_peak_memory(self) -> None:
        super().reset_peak_memory()
        self._rmm.pop_counters()
        self._rmm_held = self._rmm.push_counters().current_bytes

    def peak_memory(self) -> int | None:
        """Arrays come from CuPy's pool, and cuML's and cuDF's buffers from RMM: the two peaks."""
        rmm_peak = self._rmm_held + self._rmm.allocation_counts.peak_bytes
        return (super().peak_memory() or 0) + rmm_peak
