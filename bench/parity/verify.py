"""Running the checks that have no verdict yet, side by side, which also compiles their kernels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from backends import catalogue, registry
from backends.registry import EngineSource
from bench.execute.tasks import Deadline, Ended, Executor, Failure, Task
from bench.parity.cache import VerdictCache
from bench.parity.check import Check, Verdict
from bench.timing.warm_up import COMPILE_TIMEOUT_S

EngineCheck: TypeAlias = tuple[EngineSource, Check]

# Each worker holds a CUDA context, which takes up to half a gigabyte of the GPU's memory.
MAX_SIDE_BY_SIDE = 4
# A check takes a few seconds, nearly all of it compiling. One that takes this long has hung.
TIMEOUT_S = 120


def verify(
    wanted: Sequence[EngineCheck],
    caches: Mapping[EngineSource, VerdictCache],
    executor: Executor,
    on_progress: Callable[[int, int], None],
) -> dict[EngineCheck, Verdict]:
    """`on_progress` gets the numbers of checks done and to do, if any has to run."""
    known = {(source, check): caches[source].get(check) for source, check in wanted}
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
                source, check = tasks[task]
                verdicts[source, check] = event
                if not _is_transient(event):
                    caches[source].put(check, event)
                on_progress(len(verdicts) - cached, total)
        waiting = [key for key in waiting if key not in verdicts]
        executor.stop_spare_workers()
    return verdicts


def failure_reason(source: EngineSource, check: Check, verdict: Verdict) -> str:
    how = "disagrees with scikit-learn" if verdict.outcome == "disagrees" else "failed"
    return f"{check.name} on {source.name} {how} in its parity check ({verdict.finding})"


def _compile_order(key: EngineCheck) -> tuple[int, bool]:
    """The tree first and its ensembles last, or two workers would compile the same kernels."""
    model = catalogue.entry(key[1].name)
    return (1 if model.ladder else 0), key[1].name not in ("tree", "svm")


def _verdict_of(failure: Failure) -> Verdict:
    hung = failure.status == "timeout"
    return Verdict("failed", f"it hung, and was {failure.reason}" if hung else failure.reason)


def _is_transient(verdict: Verdict) -> bool:
    """Another program may be holding the GPU or its memory."""
    words = verdict.finding.lower()
    return any(sign in words for sign in ("memory", "alloc", "unavailable")) and (
        "illegal" not in words
    )


def _run_check(_: None, job: tuple[EngineSource, Check, float], threads: int) -> Iterator[object]:
    source, check, timeout_s = job
    yield Deadline(COMPILE_TIMEOUT_S)
    # Only a worker needs these, and they are slow to import.
    from bench.parity.models import check_model
    from bench.parity.steps import check_step

    registry.load(source)
    yield Deadline(timeout_s)
    yield (check_model if check.target else check_step)(source, check)
