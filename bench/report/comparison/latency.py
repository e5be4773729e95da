"""Engine against engine: from which batch size each predicts faster."""

from collections.abc import Callable, Iterator, Sequence

from bench.report.blocks import Blocks, Bold, Bullets, Cell, Table
from bench.report.values import Value
from bench.report.wording import counted, joined, listed, unbroken
from bench.stats.comparison.crossover import wins
from bench.stats.comparison.engines import HeadToHead, ModelEngines
from bench.stats.comparison.latency import BatchCrossover
from bench.stats.placement import Engine
from bench.stats.summary import grouped

MAX_NAMED = 20


def latency_answer(
    models: Sequence[ModelEngines], name: Callable[[ModelEngines, Engine], str], *, brief: bool
) -> Blocks:
    """Nothing unless both runs have batch sizes. `name` gives an engine's."""
    met = [(each, *both) for each in models for both in _meetings(each)]
    if not met:
        return
    verdicts = [
        (each.model, _verdict(name(each, own.engine), own, name(each, own.other), other))
        for each, own, other in met
    ]
    yield Bold("Latency from raw rows, by batch size.")
    yield Bullets(
        [
            f"{verdict}: {listed((model for model, _ in same), MAX_NAMED)}."
            for verdict, same in grouped(verdicts, lambda entry: entry[1]).items()
        ]
    )
    if not brief:
        sizes = sorted({size for _, own, _ in met for size in own.batches.speedups})
        rows: list[list[Cell]] = [
            [
                each.model,
                f"{name(each, own.engine)} over {name(each, own.other)}",
                *(Value("speedup", own.batches.speedups.get(size)) for size in sizes),
            ]
            for each, own, _ in met
        ]
        header = ["Model", "Speed-up of", *(unbroken(counted(size, "row")) for size in sizes)]
        yield Table(header, rows, "Speed-up of the median latency")


def _meetings(each: ModelEngines) -> Iterator[tuple[HeadToHead, HeadToHead]]:
    """Each two engines once: the later run's against the earlier's, and the other way round."""
    met = {(meeting.engine, meeting.other): meeting for meeting in each.meetings}
    for (engine, other), meeting in met.items():
        if meeting.batches.speedups and each.engines.index(engine) > each.engines.index(other):
            yield meeting, met[other, engine]


def _verdict(name: str, own: HeadToHead, other_name: str, other: HeadToHead) -> str:
    sides = sorted(
        [(name, own.batches), (other_name, other.batches)], key=lambda s: s[1].wins_from or 0
    )
    won = joined(", and ", *(_wins(*side) for side in sides))
    return won or f"Neither {other_name} nor {name} is shown to be faster"


def _wins(name: str, batches: BatchCrossover) -> str:
    first, last, speedups = batches.wins_from, batches.wins_up_to, batches.speedups
    if first == min(speedups) and len(speedups) > 1:
        return f"{name} wins at every size"
    sizes = [size for size, each in speedups.items() if wins(each)]
    if len(speedups) > 1 and first and first == sizes[0]:
        return f"{name} wins from {counted(first, 'row')}"
    if last and last > 1 and last == sizes[-1] and len(speedups) > 1:
        return f"{name} wins up to {counted(last, 'row')}"
    return f"{name} wins at {listed(counted(size, 'row') for size in sizes)}" if sizes else ""
