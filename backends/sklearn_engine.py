"""The CPU engine: scikit-learn, and the models of other libraries that have its interface."""

import platform
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from backends.interface import Backend, Device, Layout, Request, SetupCounts
from backends.one_hot_targets import OneHotTargets


class SklearnEngine:
    name = "sklearn"
    backend: Backend = "cpu"
    warm_starts = True
    frames = pd

    def describe(self) -> Device:
        return _host()

    def unsupported_reason(self, request: Request) -> str | None:
        if not request.model.suits(request.task):
            return f"{self.name} has no {request.name}"
        return request.model.load_failure()

    def layout(self, request: Request) -> Layout:
        return request.model.layout(request)

    def estimator(self, request: Request) -> Any:
        made = self._build(request)
        if request.model.one_hot_targets and request.shape.classes:
            return OneHotTargets(made, request.shape.classes)
        return made

    def _build(self, request: Request) -> Any:
        return request.model.build(request, request.model.template(request.task))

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


@cache
def _host() -> Device:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    name = next(names, "") or platform.processor() or platform.machine()
    return Device(name, psutil.virtual_memory().total)
