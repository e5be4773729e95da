"""One handle on a real GPU or the emulator, so that the same tests run on both."""

import os
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cupy

from tests.emulation.emulator import emulate
from tests.emulation.fake_cupy import Namespace


@dataclass(frozen=True)
class Device:
    cp: Any
    counters: Any = None  # launches, array_calls, syncs and free_bytes; emulator only

    def put(self, *arrays):
        moved = [self.cp.asarray(array) for array in arrays]
        return moved[0] if len(moved) == 1 else moved


@contextmanager
def emulated(**options):
    """Emulate every module of the CuPy engine that has been imported."""
    modules = [m for name, m in sys.modules.items() if name.startswith("backends.cupy_engine")]
    with emulate(*modules, **options) as counters:
        free_bytes = counters.free_bytes
        try:
            yield Device(Namespace(), counters)
        finally:
            counters.free_bytes = free_bytes


@contextmanager
def real_or_emulated():
    if cupy.cuda.is_available():
        if os.environ.get("FITBENCH_UNPOOLED"):  # a pool hides overruns from compute-sanitizer
            cupy.cuda.set_allocator(None)
        yield Device(cupy)
    else:
        with emulated() as device:
            yield device
