"""A job, which is one task of a worker, and the order in which jobs start."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from math import log2

from bench.measure.fit import Spent
from bench.measure.trial import ModelSetup
from bench.records.schema import Case, Config, Fold
from bench.runner.fold_cache import FoldKey
from bench.stats.summary import grouped

# Work that is over this soon will not be interrupted, so it is ordered only to end soonest.
BRIEF_S = 5.0
# For a job this short, loading another fold is a good part of its time.
TINY_S = 0.05
# The fractions of its multiples are evenly spread.
GOLDEN = (5**0.5 - 1) / 2


@dataclass(eq=False)
class Job:
    key: FoldKey
    fold: Fold
    checkpoints: list[list[Config]]
    setup: ModelSetup
    seconds: float  # expected
    threaded: bool
    rank: int  # of its first configuration, among those that the stage wants
    starting: str | None = None
    placed: Case | None = None
    spent: Spent = field(default_factory=lambda: Spent(0, 0))
    recorded: set[object] = field(default_factory=set)

    @property
    def configs(self) -> list[Config]:
        return [config for checkpoint in self.checkpoints for config in checkpoint]

    @property
    def kind(self) -> Hashable:
        return self.key.dataset, self.setup.model.name

    def wall_share(self, workers: int) -> float:
        return 1 if self.threaded else 1 / workers


def ordered(jobs: Sequence[Job], workers: int, left_s: float, *, by_rank: bool) -> list[Job]:
    """So that a run that is stopped has whole configurations, of as many models as it can."""
    total_s = sum(job.seconds * job.wall_share(workers) for job in jobs)
    may_be_cut = 2 * total_s > left_s
    if not by_rank:
        return _by_cost(jobs, workers, total_s, may_be_cut=may_be_cut)
    if may_be_cut:
        return sorted(jobs, key=lambda job: job.rank)
    # In a race whoever went furthest wins, so a rival must not get ahead of the leader.
    queue = _by_cost(jobs, workers, total_s, may_be_cut=False)
    return sorted(queue, key=lambda job: job.rank > 0)


def _by_cost(jobs: Sequence[Job], workers: int, total_s: float, *, may_be_cut: bool) -> list[Job]:
    place = {key: n for n, key in enumerate(dict.fromkeys(job.key for job in jobs))}

    def data(job: Job) -> tuple[int, int]:
        return place[job.key], job.checkpoints[0][0].pca or 0

    def size(job: Job) -> int:
        """Rough, so that jobs of one kind still come together."""
        return round(log2(job.seconds))

    if total_s < BRIEF_S and not may_be_cut:
        return sorted(jobs, key=lambda job: (not job.threaded, -size(job), data(job)))
    kinds = grouped(jobs, lambda job: job.kind)
    cheapest = {kind: min((j.seconds, j.rank) for j in same)[1] for kind, same in kinds.items()}

    def cheap_first(job: Job) -> tuple[object, ...]:
        is_later = job.rank != cheapest[job.kind]
        if may_be_cut:  # what runs should come from all over a grid, not from its cheapest corner
            rough = round(log2(max(job.seconds, TINY_S)))
            return is_later, rough, job.threaded, job.rank * GOLDEN % 1, place[job.key]
        within = (0, *data(job)) if job.seconds < TINY_S else (1, job.rank, place[job.key])
        return is_later, size(job), job.threaded, within

    queue = sorted(jobs, key=cheap_first)
    # The longest must not start last, to leave the other workers idle.
    tail = 0 if may_be_cut else min(2 * workers, len(queue))
    head, last = queue[: len(queue) - tail], queue[len(queue) - tail :]
    return head + sorted(last, key=lambda job: (not job.threaded, -job.seconds))
