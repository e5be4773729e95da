"""Engine against engine: for each model, which is fastest."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf

from bench.stats.comparison.changes import distinct
from bench.stats.comparison.crossover import crossovers
from bench.stats.comparison.latency import batch_crossover
from bench.stats.comparison.pairs import Pair, at_largest_size
from bench.stats.placement import Engine
from bench.stats.speedup import Speedup, Verdict, geometric_mean
from bench.stats.summary import BASELINE, grouped


class HeadToHead:
    """One model on `engine`, the later side of each pair, against `other`."""

    def __init__(self, engine: Engine, other: Engine, pairs: Sequence[Pair], tests: int) -> None:
        self.engine, self.other = engine, other
        self.finished = at_largest_size(pair for pair in pairs if pair.total)
        totals = [pair.total for pair in distinct(self.finished) if pair.total]
        self.speedup = geometric_mean(totals) if totals else None
        self.crossovers = crossovers(pairs)
        self.batches = batch_crossover(distinct(self.finished))
        # The verdict also rests on any larger size at which one of the two ran out of time.
        last = at_largest_size(pair for pair in pairs if pair.evidence)
        judged = [*distinct(last), *(pair for pair in last if not pair.sides)]
        mean = geometric_mean([pair.evidence for pair in judged if pair.evidence])
        self.evidence: Speedup = replace(mean, tests=tests)

    @property
    def verdict(self) -> Verdict:
        verdict = self.evidence.verdict
        return "inconclusive" if verdict == "same" and not self.evidence.shown_close else verdict

    @property
    def losses(self) -> dict[Pair, Speedup]:
        """The configurations in which `engine` is shown to be slower, whatever the mean says."""
        totals = {pair: pair.total for pair in self.finished if pair.total}
        tests = len(distinct(totals))
        return {p: s for p, s in totals.items() if replace(s, tests=tests).verdict == "slower"}


@dataclass(frozen=True)
class ModelEngines:
    model: str
    engines: Sequence[Engine]  # those that ran it themselves, in the order of the runs
    meetings: Sequence[HeadToHead]  # each two of them that share a configuration, both ways round

    def fastest(self, backend: str = "") -> list[Engine]:
        """Those that no other is shown to beat, likeliest first; on one kind of device if given."""
        engines = [engine for engine in self.engines if backend in ("", engine.backend)]
        met = grouped((m for m in self.meetings if m.other in engines), lambda m: m.engine)
        unbeaten = [e for e in engines if all(m.verdict != "slower" for m in met.get(e, []))]
        worst = {e: min((m.evidence.ratio for m in met.get(e, [])), default=0) for e in engines}
        return sorted(unbeaten or engines, key=lambda engine: -worst[engine])

    @property
    def headline(self) -> HeadToHead | None:
        """The fastest against the first run's engine or, if it is that, against the runner-up."""
        own = [m for m in self.meetings if m.engine == self.fastest()[0]]
        return min(
            own,
            key=lambda m: -inf if m.other == self.engines[0] else m.evidence.ratio,
            default=None,
        )

    @property
    def wins_from(self) -> int | None:
        """The size from which the fastest beats every other engine, in every configuration."""
        first, *others = self.fastest()
        sizes = [c.wins_from for m in self.meetings if m.engine == first for c in m.crossovers]
        return None if others or None in sizes else max(filter(None, sizes), default=None)

    @property
    def gpu_against_cpu(self) -> list[HeadToHead]:
        """Each GPU engine against the fastest CPU engine."""
        cpu = self.fastest("cpu")[:1]
        return [m for m in self.meetings if m.engine.backend == "gpu" and m.other in cpu]


def rank_engines(
    engines: Mapping[str, Sequence[Engine]], contrasts: Iterable[Sequence[Pair]]
) -> list[ModelEngines]:
    """`engines` ran each model. Two that meet in several contrasts are judged by the first."""
    met: dict[str, dict[tuple[Engine, Engine], list[Pair]]] = {model: {} for model in engines}
    for pairs in contrasts:
        claimed = (p for p in pairs if p.engines and not p.unclaimed and p.config.model != BASELINE)
        for (model, sides), same in grouped(claimed, lambda p: (p.config.model, p.engines)).items():
            if sides and any(pair.evidence for pair in same):
                met[model].setdefault(sides, same)
                met[model].setdefault(sides[::-1], [pair.swapped() for pair in same])
    return [
        ModelEngines(
            model,
            engines[model],
            [HeadToHead(b, a, pairs, len(found) // 2) for (a, b), pairs in found.items()],
        )
        for model, found in sorted(met.items())
    ]
