"""Every engine, and choosing among them. A new one is an entry in ENGINES."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.util import find_spec
from pkgutil import resolve_name

from backends.installing import install_command
from backends.interface import Backend, Engine, EngineUnavailableError, Request
from backends.models import MODELS, STEPS


@dataclass(frozen=True)
class EngineSpec:
    name: str
    device: Backend
    path: str  # workers import it by this, so it is all that they need to be told
    package: str
    extra: str = ""
    arguments: tuple[str, ...] = ()  # of the class at `path`
    threads_every_model: bool = False  # even those that scikit-learn runs on one thread
    takes_weights: bool = False  # of the training rows
    # By model or preparation step, how this engine failed at it. It is given no more of those.
    failures: Mapping[str, str] = field(default_factory=dict, compare=False)

    def not_installed(self) -> str | None:
        """The remedy, if its package is missing. This imports nothing."""
        if find_spec(self.package):
            return None
        if self.device == "gpu" and sys.platform == "darwin":
            return "macOS has no CUDA"
        return f"{self.package} is not installed ({install_command(self.extra)} adds it)"


ENGINES = {
    spec.name: spec
    for spec in (
        EngineSpec("cuml", "gpu", "backends.rapids.engine:RapidsEngine", "cuml", "rapids"),
        EngineSpec("cupy", "gpu", "backends.cupy_engine.engine:CupyEngine", "cupy", "cupy"),
        EngineSpec(
            "sklearnex",
            "cpu",
            "backends.sklearnex_engine:SklearnexEngine",
            "sklearnex",
            "intel",
            threads_every_model=True,
        ),
        EngineSpec(
            "sklearn", "cpu", "backends.sklearn_engine:SklearnEngine", "sklearn", takes_weights=True
        ),
    )
}
# It defines every model's results, and runs whatever the other engines do not.
REFERENCE = ENGINES["sklearn"]
# Each runs one model, the one that it is named after, by that library's own GPU code.
MODEL_ENGINES = {
    name: EngineSpec(
        name,
        "gpu",
        "backends.boosters.gpu:BoosterGpuEngine",
        name,
        extra,
        (name,),
        takes_weights=True,
    )
    for name, model in MODELS.items()
    if model.has_gpu_code and (extra := model.extra)
}
_GROUPS = ("auto", "gpu", "cpu")


def backend_names() -> list[str]:
    return [*_GROUPS, *(name for name in ENGINES if name != REFERENCE.name)]


def is_pinned(backend: str) -> bool:
    """Whether it names one engine, which alone may then run models."""
    return backend not in _GROUPS


def engines_of(backend: str, models: Iterable[str] = ()) -> list[EngineSpec]:
    """By preference, ending with the reference. `models` are those that may bring their own."""
    if is_pinned(backend):
        return [ENGINES[backend], REFERENCE]
    on_gpu = [spec for spec in ENGINES.values() if spec.device == "gpu"]
    on_gpu += [MODEL_ENGINES[name] for name in dict.fromkeys(models) if name in MODEL_ENGINES]
    return [REFERENCE] if backend == "cpu" else [*on_gpu, REFERENCE]


class UnsupportedError(Exception):
    """No allowed engine can do this as scikit-learn would."""


class EngineFailedError(Exception):
    """The only engines that would take this have failed at it."""


@cache
def load_engine(spec: EngineSpec) -> Engine:
    if reason := spec.not_installed():
        raise EngineUnavailableError(reason)
    try:
        return resolve_name(spec.path)(*spec.arguments)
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


def select_engine(specs: Sequence[EngineSpec], request: Request) -> Selection:
    """The first engine that takes the request and has not failed at its model."""
    unsupported: list[str] = []
    failures: list[str] = []
    for spec in specs:
        if failure := spec.failures.get(request.name):
            failures.append(failure)  # without loading it, which may be what fails
            continue
        try:
            engine = load_engine(spec)
        except EngineUnavailableError as error:  # it ran when the run began
            failures.append(f"the {spec.name} engine stopped working: {error}")
            continue
        if reason := engine.unsupported_reason(request):
            unsupported.append(reason)
        elif request.shape.weighted and not spec.takes_weights:
            unsupported.append(f"{spec.name} takes no weights")
        else:
            return Selection(engine, unsupported, failures)
    if failures and not request.model.load_failure():
        raise EngineFailedError("; ".join(failures))
    raise UnsupportedError("; ".join(unsupported))


def next_for_steps(specs: Sequence[EngineSpec]) -> EngineSpec:
    """The first engine that may still be given some preprocessing step."""
    return next(spec for spec in specs if not spec.failures.keys() >= STEPS.keys())


def with_failure(
    specs: Sequence[EngineSpec], engine: str, names: Iterable[str], reason: str
) -> tuple[EngineSpec, ...]:
    """The same engines, of which `engine` has now failed at the models or steps in `names`."""
    added = dict.fromkeys(names, reason)
    return tuple(
        replace(spec, failures={**added, **spec.failures}) if spec.name == engine else spec
        for spec in specs
    )
