"""The engines by name, and which of them each --backend means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pkgutil import resolve_name

from backends.interface import Engine, EngineUnavailableError, Request


@dataclass(frozen=True)
class EngineSource:
    name: str
    path: str  # workers import it by this, so it is all that they need to be told
    package: str
    extra: str = ""

    def not_installed(self) -> str | None:
        """The remedy, if its package is missing. This imports nothing."""
        if find_spec(self.package):
            return None
        return f'{self.package} is not installed (pip install ".[{self.extra}]" adds it)'


SOURCES = {
    source.name: source
    for source in (
        EngineSource("cuml", "backends.rapids.engine:RapidsEngine", "cuml", "rapids"),
        EngineSource("cupy", "backends.cupy_engine.engine:CupyEngine", "cupy", "cupy"),
        EngineSource("sklearn", "backends.sklearn_engine:SklearnEngine", "sklearn"),
    )
}
CPU = "sklearn"
GPU_ENGINES: Mapping[str, tuple[str, ...]] = {
    "auto": ("cuml", "cupy"),
    "gpu": ("cuml", "cupy"),
    "cpu": (),
    "cuml": ("cuml",),
    "cupy": ("cupy",),
}
PINNED = frozenset({"cuml", "cupy"})


class DeclinedError(Exception):
    """No engine on offer can do this as scikit-learn would."""


@cache
def load(source: EngineSource) -> Engine:
    if reason := source.not_installed():
        raise EngineUnavailableError(reason)
    try:
        return resolve_name(source.path)()
    except EngineUnavailableError:
        raise
    except Exception as error:  # mismatched GPU libraries fail in many ways
        raise EngineUnavailableError(" ".join(f"it does not load: {error}".split())) from error


def first_willing(sources: Sequence[EngineSource], request: Request) -> tuple[Engine, list[str]]:
    """The first engine that takes the request, and why each one before it did not."""
    reasons: list[str] = []
    for engine in map(load, sources):
        if (reason := engine.declines(request)) is None:
            return engine, reasons
        reasons.append(reason)
    raise DeclinedError("; ".join(reasons))
