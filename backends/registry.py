"""The engines by name, and which of them each --backend means."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
    # By model or preparation step, how this engine failed at it. It is given no more of those.
    failures: Mapping[str, str] = field(default_factory=dict, compare=False)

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


class EngineFailedError(Exception):
    """The only engines that would take this have failed at it."""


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


@dataclass(frozen=True)
class Selection:
    """An engine, and why each one before it was passed over."""

    engine: Engine
    unsupported: Sequence[str]
    failures: Sequence[str]


def select_engine(sources: Sequence[EngineSource], request: Request) -> Selection:
    """The first engine that takes the request and has not failed at its model."""
    unsupported: list[str] = []
    failures: list[str] = []
    for source in sources:
        failure = source.failures.get(request.name)
        try:
            engine = load(source)
        except EngineUnavailableError as error:  # it ran when the run began
            failures.append(failure or f"the {source.name} engine stopped working: {error}")
            continue
        if reason := engine.declines(request):
            unsupported.append(reason)
        elif failure:
            failures.append(failure)
        else:
            return Selection(engine, unsupported, failures)
    if failures:
        raise EngineFailedError("; ".join(failures))
    raise DeclinedError("; ".join(unsupported))


def with_failure(
    sources: Sequence[EngineSource], engine: str, names: Iterable[str], reason: str
) -> tuple[EngineSource, ...]:
    """The same engines, of which `engine` has now failed at the models or steps in `names`."""
    added = dict.fromkeys(names, reason)
    return tuple(
        replace(source, failures={**added, **source.failures}) if source.name == engine else source
        for source in sources
    )
