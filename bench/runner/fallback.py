"""Handing work that failed on one engine to the next."""

from collections.abc import Sequence

from backends.engines import EngineSpec, next_for_steps, with_failure
from backends.models import STEPS
from bench.workers.tasks import Failure


def after_failed_fit(
    engines: Sequence[EngineSpec], engine: str, model: str, failure: Failure
) -> tuple[EngineSpec, ...]:
    how = "timed out" if failure.status == "timeout" else "failed"
    return with_failure(engines, engine, [model], f"{model} on {engine} {how} ({failure.reason})")


def after_failed_step(
    engines: Sequence[EngineSpec], failure: Failure
) -> tuple[EngineSpec, ...] | None:
    """The engines to prepare the data with next; None if the last one failed."""
    if (spec := next_for_steps(engines)) is engines[-1]:
        return None
    reason = f"preparing the data on {spec.name} failed ({failure.reason})"
    return with_failure(engines, spec.name, STEPS, reason)
