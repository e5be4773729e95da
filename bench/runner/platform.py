"""What a requested backend really is, on the machine that will do the work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from backends.engines import EngineSpec, engines_of, is_pinned, load_engine
from backends.interface import Backend, Device, EngineUnavailableError
from backends.models import BASELINE, Model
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

    @property
    def backend(self) -> Backend:
        return self.engines[0].device

    @property
    def gpu_engines(self) -> tuple[EngineSpec, ...]:
        return tuple(spec for spec in self.engines if spec.device == "gpu")

    @property
    def model_engines(self) -> tuple[EngineSpec, ...]:
        """Those that may run the catalogue's models. Preprocessing may use all."""
        return self.engines[:1] if is_pinned(self.requested) else self.engines

    def allowed_engines(self, model: Model) -> tuple[EngineSpec, ...]:
        return self.engines[-1:] if model.library or model.name == BASELINE else self.model_engines

    @property
    def fallback(self) -> str | None:
        """Why a run that asked for the GPU is on the CPU."""
        if self.requested != "gpu" or self.backend == "gpu":
            return None
        return "; ".join(dict.fromkeys(self.unavailable.values()))


def find_platform(backend: str, executor: Executor) -> Platform:
    """Asks a worker, so that this process never holds the GPU."""
    found = _probe_in_worker(backend, engines_of(backend), executor)
    if is_pinned(backend) and found.unavailable:
        raise PinnedEngineError(f"the {backend} engine cannot run: {found.unavailable[backend]}")
    return found


def _probe_in_worker(backend: str, wanted: Sequence[EngineSpec], executor: Executor) -> Platform:
    task = Task(_probe, None, (backend, wanted, PROBE_TIMEOUT_S), threaded=True)
    *events, ended = (event for _, event in executor.run([task]))
    if events and isinstance(events[-1], Platform):
        return events[-1]
    assert isinstance(ended, Ended) and ended.failure
    first, *rest = wanted
    if not rest:
        raise ChildProcessError(ended.failure.reason)
    # A broken driver or library can crash the worker, and any engine may be the one at fault.
    found = _probe_in_worker(backend, rest, executor)
    lost = {first.name: first.not_installed() or ended.failure.reason}
    return replace(found, unavailable=lost | found.unavailable)


def _probe(_: None, job: tuple[str, Sequence[EngineSpec], float], cores: int) -> Iterator[object]:
    backend, wanted, timeout_s = job
    yield Deadline(timeout_s)
    devices: dict[EngineSpec, Device] = {}
    unavailable, versions = {}, machine.library_versions()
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
    yield Platform(backend, tuple(devices), hardware, versions, unavailable)
