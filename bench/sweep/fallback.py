"""Handing work that failed on a GPU engine to the next engine."""

from collections.abc import Sequence

from backends import catalogue, registry
from backends.registry import EngineSource
from bench.execute.tasks import Failure
from bench.prepare import encoding

_STEPS = (*catalogue.STEPS, encoding.STEP)


def after_failed_fit(
    engines: Sequence[EngineSource], engine: str, model: str, failure: Failure
) -> tuple[EngineSource, ...]:
    how = "timed out" if failure.status == "timeout" else "failed"
    reason = f"{model} on {engine} {how} ({failure.reason})"
    return registry.with_failure(engines, engine, [model], reason)


def after_failed_step(
    engines: Sequence[EngineSource], failure: Failure
) -> tuple[EngineSource, ...] | None:
    """The engines to prepare the data with next; None if it was already all on the CPU."""
    for source in engines[:-1]:
        if not source.failures.keys() >= set(_STEPS):
            reason = f"preparing the data on {source.name} failed ({failure.reason})"
            return registry.with_failure(engines, source.name, _STEPS, reason)
    return None
