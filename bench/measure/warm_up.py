"""Paying first-call costs on a few rows, before the clock starts."""

import warnings
from collections.abc import Callable, Hashable
from contextlib import suppress

from backends.interface import Engine, Request, SetupCounts
from bench.measure.clock import Clock

# A GPU needs enough rows to reach every kernel; a CPU only has to load its code.
ROWS = {"cpu": 64, "gpu": 2_000}
# Compiling for a GPU is start-up, and must not use up a short timeout.
COMPILE_TIMEOUT_S = 300
# Getting memory from the driver takes milliseconds, which a longer sample does not show.
MAX_ALLOCATION_BOUND_S = 5
_warmed: set[Hashable] = set()


def is_warm(engine: Engine, request: Request) -> bool:
    return _key(engine, request) in _warmed


def warm_up(engine: Engine, request: Request, run_on: Callable[[int], object]) -> float:
    """Call `run_on(rows)`, once in a worker for each kind of work. Returns its seconds."""
    if is_warm(engine, request):
        return 0
    _warmed.add(_key(engine, request))

    def attempt() -> None:
        # So few rows may not suit the settings. If the fault is real, the timed call reports it.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            run_on(ROWS[engine.backend])

    return Clock(engine.synchronise).time(attempt)[1]


def paid_for_setup(engine: Engine, before: SetupCounts, seconds: float) -> bool:
    """Whether a sample of this length should count as warm-up, and be taken again."""
    now = engine.setup_counts()
    allocated = now.allocations != before.allocations and seconds < MAX_ALLOCATION_BOUND_S
    return allocated or now.kernels != before.kernels


def _key(engine: Engine, request: Request) -> Hashable:
    """What may lead to other code: row counts and most numeric settings do not."""
    shape, params = request.shape, request.params
    chosen = {name: value for name, value in params.items() if type(value) not in (int, float)}
    kind = engine.name, request.name, request.task, shape.sparse, repr(chosen)
    if engine.backend == "cpu":
        return kind
    return kind, shape.columns, shape.classes, *map(params.get, request.model.kernel_settings)
