"""The CuPy engine on the emulator, for workers to load by import path."""

from contextlib import ExitStack
from unittest.mock import patch

from backends import cuda, transfer
from backends.cupy_engine.engine import CupyEngine
from backends.engines import EngineSpec
from backends.interface import Device
from tests.emulation.devices import emulated

SOURCE = EngineSpec("cupy", "gpu", "tests.emulation.engine:EmulatedEngine", "cupy")


class EmulatedEngine(CupyEngine):
    """Emulates until `close`, or for the rest of a worker's life."""

    def __init__(self, **options):
        self._stack = ExitStack()
        device = self._stack.enter_context(emulated(**options))
        for module in (cuda, transfer):
            self._stack.enter_context(patch.object(module, "cp", device.cp))

    def close(self):
        self._stack.close()

    def describe(self):
        return Device("emulated GPU", 0)

    def reset_peak_memory(self):
        pass

    def peak_memory(self):
        return 0
