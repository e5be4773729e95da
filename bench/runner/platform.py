"""What a requested backend really is, on the machine that will do the work."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import metadata

from backends.engines import ENGINES, MODEL_ENGINES, EngineSpec, engines_of, is_pinned, load_engine
from backends.interface import Backend, Device, EngineUnavailableError
from backends.model_spec import Model
from backends.models import BASELINE, MODELS
from bench.errors import PinnedEngineError
from bench.records import machine
from bench.records.schema import Machine
from bench.workers.tasks import Deadline, Ended, Executor, Task

# Importing cuML from a network drive can take a minute. A driver that takes this long has hung.
PROBE_TIMEOUT_S = 180


@dataclass(frozen=True)
class Platform:
    requested: str
    engines: tuple[EngineSpec, ...]  # by preference; scikit-learn is last
    machine: Machine
    versions: dict[str, str]
    unavailable: dict[str, str]  # why each other engine that was wanted cannot run

    # Those of MODEL_ENGINES that the run's models have brought, and that work.
    own_engines: tuple[EngineSpec, ...] = ()

    @property
    def backend(self) -> Backend:
        return "gpu" if self.gpu_engines else "cpu"

    @property
    def gpu_engines(self) -> tuple[EngineSpec, ...]:
        return tuple(spec for spec in (*self.engines, *self.own_engines) if spec.device == "gpu")

    @property
    def general_gpu_engine(self) -> EngineSpec | None:
        """The first that can wait for the device, whatever put work on it."""
        return next((spec for spec in self.engines if spec.device == "gpu"), None)

    @property
    def model_engines(self) -> tuple[EngineSpec, ...]:
        """Those that may run the catalogue's models. Preprocessing may use all."""
        return self.engines[:1] if is_pinned(self.requested) else self.engines

    def allowed_engines(self, model: Model) -> tuple[EngineSpec, ...]:
        """In a GPU run, one that cannot run here is among them as failed, so that rows say why."""
        reference = self.engines[-1:]
        if model.is_users or model.name == BASELINE:
            return reference
        if is_pinned(self.requested) or self.backend == "cpu":
            return self.model_engines
        if model.has_gpu_code:
            own = next((spec for spec in self.own_engines if spec.name == model.name), None)
            return own or self._failed(MODEL_ENGINES[model.name], model), *reference
        if self.general_gpu_engine:
            return self.engines
        return self._failed(ENGINES["cupy"], model), *reference

    def _failed(self, spec: EngineSpec, model: Model) -> EngineSpec:
        return replace(spec, failures={model.name: self.unavailable[spec.name]})

    @property
    def fallback(self) -> str | None:
        """Why a run that asked for the GPU is on the CPU."""
        if self.requested != "gpu" or self.backend == "gpu":
            return None
        # A booster's reason adds something only if it is about that library, and not the driver.
        reasons = (
            why
            for name, why in self.unavailable.items()
            if name not in MODEL_ENGINES or why.startswith(name)
        )
        return "; ".join(dict.fromkeys(reasons))


def find_platform(backend: str, executor: Executor, models: Iterable[str] = ()) -> Platform:
    """Asks a worker, so that this process never holds the GPU."""
    models = list(dict.fromkeys(models))
    found = _probe_in_worker(backend, engines_of(backend, models), models, executor)
    if is_pinned(backend) and found.unavailable:
        raise PinnedEngineError(f"the {backend} engine cannot run: {found.unavailable[backend]}")
    return found


def _probe_in_worker(
    backend: str, wanted: Sequence[EngineSpec], models: Sequence[str], executor: Executor
) -> Platform:
    task = Task(_probe, None, (backend, wanted, models, PROBE_TIMEOUT_S), threaded=True)
    *events, ended = (event for _, event in executor.run([task]))
    if events and isinstance(events[-1], Platform):
        return events[-1]
    assert isinstance(ended, Ended) and ended.failure
    first, *rest = wanted
    if not rest:
        raise ChildProcessError(ended.failure.reason)
    # A broken driver or library can crash the worker, and any engine may be the one at fault.
    found = _probe_in_worker(backend, rest, models, executor)
    lost = {first.name: first.not_installed() or ended.failure.reason}
    return replace(found, unavailable=lost | found.unavailable)


def _probe(
    _: None, job: tuple[str, Sequence[EngineSpec], Sequence[str], float], cores: int
) -> Iterator[object]:
    backend, wanted, models, timeout_s = job
    yield Deadline(timeout_s)
    devices: dict[EngineSpec, Device] = {}
    unavailable, versions = {}, machine.library_versions()
    for library in (MODELS[name].library for name in models if name in MODELS):
        for package in (library, f"{library}-cpu") if library else ():  # as XGBoost also comes
            with suppress(metadata.PackageNotFoundError):
                versions[str(library)] = metadata.version(package)
    for spec in wanted:
        try:
            devices[spec] = load_engine(spec).describe()
            versions |= devices[spec].versions
        except EngineUnavailableError as reason:
            unavailable[spec.name] = str(reason)
    cpu = devices[wanted[-1]]
    gpu = next((device for spec, device in devices.items() if spec.device == "gpu"), None)
    hardware = Machine(
        cpu=cpu.name,
        cores=cores,
        memory_bytes=cpu.memory_bytes,
        system=machine.system(),
        gpu=gpu.name if gpu else None,
        gpu_memory_bytes=gpu.memory_bytes if gpu else None,
    )
    own = tuple(spec for spec in devices if spec.name in MODEL_ENGINES)
    general = tuple(spec for spec in devices if spec not in own)
    yield Platform(backend, general, hardware, versions, unavailable, own)
