"""Running the checks that have no verdict yet, side by side, which also compiles their kernels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from backends.engines import EngineSpec, load_engine
from backends.models import catalogue_entry
from bench.measure.warm_up import COMPILE_TIMEOUT_S
from bench.parity.cache import VerdictCache
from bench.parity.check import Check, Verdict
from bench.workers.tasks import Deadline, Ended, Executor, Failure, Task

EngineCheck: TypeAlias = tuple[EngineSpec, Check]

# Each worker holds a CUDA context, which takes up to half a gigabyte of the GPU's memory.
MAX_SIDE_BY_SIDE = 4
# A check takes a few seconds, nearly all of it compiling. One that takes this long has hung.
TIMEOUT_S = 120


def verify(
    wanted: Sequence[EngineCheck],
    caches: Mapping[EngineSpec, VerdictCache],
    executor: Executor,
    on_progress: Callable[[int, int], None],
) -> dict[EngineCheck, Verdict]:
    """`on_progress` gets the numbers of checks done and to do, if any has to run."""
    known = {(spec, check): caches[spec].get(check) for spec, check in wanted}
    verdicts = {key: verdict for key, verdict in known.items() if verdict}
    waiting = sorted((key for key in known if key not in verdicts), key=_compile_order)
    if not waiting:
        return verdicts
    cached, total = len(verdicts), len(waiting)
    on_progress(0, total)
    # A fault may only mean that the GPU has no room for several processes, so it is tried alone.
    for alone in (False, True):
        tasks = {Task(_run_check, None, (*key, TIMEOUT_S), alone=alone): key for key in waiting}
        for task, event in executor.run(tasks, MAX_SIDE_BY_SIDE):
            failure = event.failure if isinstance(event, Ended) else None
            if failure and (alone or failure.status == "timeout"):
                event = _verdict_of(failure)
            if isinstance(event, Verdict):
                spec, check = tasks[task]
                verdicts[spec, check] = event
                if not _is_transient(event):
                    caches[spec].put(check, event)
                on_progress(len(verdicts) - cached, total)
        waiting = [key for key in waiting if key not in verdicts]
        executor.stop_spare_workers()
    return verdicts


def _compile_order(key: EngineCheck) -> tuple[bool, bool]:
    """The tree first and its ensembles last, or two workers would compile the same kernels."""
    model = catalogue_entry(key[1].name)
    return model.warm_start_parameter is not None, not model.has_tree


def _verdict_of(failure: Failure) -> Verdict:
    hung = failure.status == "timeout"
    return Verdict("failed", f"it hung, and was {failure.reason}" if hung else failure.reason)


def _is_transient(verdict: Verdict) -> bool:
    """Another program may be holding the GPU or its memory."""
    words = verdict.finding.lower()
    return any(sign in words for sign in ("memory", "alloc", "unavailable")) and (
        "illegal" not in words
    )


def _run_check(_: None, job: tuple[EngineSpec, Check, float], threads: int) -> Iterator[object]:
    spec, check, timeout_s = job
    yield Deadline(COMPILE_TIMEOUT_S)
    # Only a worker needs these, and they are slow to import.
    from bench.parity.models import check_model
    from bench.parity.steps import check_step

    load_engine(spec)
    yield Deadline(timeout_s)
    yield (check_model if check.target else check_step)(spec, check)
