"""The timings of prediction from raw rows: their look-up, and their 99th percentile."""

from collections.abc import Sequence
from math import ceil

from bench.records.run import Run
from bench.records.schema import Config, DatasetKey, Latency

# With fewer, the 99th percentile would be the slowest sample, or the next.
P99_SAMPLES = 200


def timings(
    run: Run, dataset: DatasetKey, config: Config, *, asked: bool = False
) -> dict[int, Latency]:
    """By rising batch size. With `asked`, without the few samples that diagnostics take."""
    found = run.latencies.get(dataset, {}).get(config.key, {})
    return {size: found[size] for size in sorted(found) if found[size].asked or not asked}


def one_row(run: Run, dataset: DatasetKey, config: Config) -> tuple[float, ...]:
    """The samples of one row at a time; empty if it was not timed."""
    timing = timings(run, dataset, config).get(1)
    return timing.seconds if timing else ()


def p99(samples: Sequence[float]) -> float | None:
    """The least sample that 99 in 100 are within; None if there are too few to tell."""
    return sorted(samples)[ceil(0.99 * len(samples)) - 1] if len(samples) >= P99_SAMPLES else None
