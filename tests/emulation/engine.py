"""The CuPy engine on the emulator, for workers to load by import path."""

from contextlib import ExitStack
from unittest.mock import patch

from backends import cuda, registry, transfer
from backends.cupy_engine.engine import CupyEngine
from backends.interface import Device
from tests.emulation.devices import emulated

SOURCE = registry.EngineSource("cupy", "tests.emulation.engine:EmulatedEngine", "cupy")


class EmulatedEngine(CupyEngine):
    """Emulates for the rest of the process's life, so load it only in a worker."""

    def __init__(self):
        self._stack = ExitStack()
        device = self._stack.enter_context(emulated())
        for module in (cuda, transfer):
            self._stack.enter_context(patch.object(module, "cp", device.cp))

    def describe(self):
        return Device("emulated GPU", 0)

    def reset_peak_memory(self):
        pass
