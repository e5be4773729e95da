"""Taking other processes' interference out of timing samples.

On a shared machine the wall time of the same work can double from one run to the next, on every
row alike. No statistic tells that from a real slow-down; the scheduler's own accounts do.
"""

from collections.abc import Iterable, Sequence
from math import hypot, log

from bench.records.schema import Usage
from bench.stats.speedup import Basis
from bench.stats.summary import STEPS, Result, Step

# Less waiting than this share of the time is within the usual drift between runs.
CROWDED = 0.05
# A whole run's waiting is a share of at least this, since one lost time slice says nothing of it.
MIN_JUDGED_S = 0.5
# Higher for a threaded case, whose caller also waits for its own helpers' cores.
CROWDED_THREADS = 0.15
# Threads use more CPU time when they truly overlap, sharing caches and locks: noise in log time.
OVERLAP_NOISE = 0.1
# Work is on one thread if the caller did this share of it.
ONE_THREAD = 0.9


def samples(result: Result, step: Step, basis: Basis) -> list[float]:
    walls = result.samples[step]
    if basis == "wall time":
        return walls
    used = _usage(result, step)
    if basis == "CPU time":
        return [usage.cpu_us / 1e6 for usage in used]
    # The wait is read just outside the clock, so it can exceed what the sample lost.
    return [
        min(wall, max(wall - usage.waited_us / 1e6, usage.own_cpu_us / 1e6))
        for wall, usage in zip(walls, used, strict=True)
    ]


def waiting_share(
    results: Iterable[Result], steps: Sequence[Step] = STEPS, min_s: float = 0
) -> float:
    """The share of the timed work for which the caller waited for a core.

    Threaded work is left out, since its threads also wait for each other.
    """
    alone = [(r, s) for r in results for s in steps if _accounted(r, s) and _alone(r, s)]
    wall = sum(sum(result.samples[step]) for result, step in alone)
    waited = wall - sum(sum(samples(*each, "time less waiting")) for each in alone)
    return waited / max(wall, min_s) if wall else 0


def lacked_cores(results: Iterable[Result]) -> bool:
    """Whether the caller waited for longer than its own threads explain, in all this work."""
    steps = [(r, step) for r in results for step in STEPS if _accounted(r, step)]
    walls = [sum(result.samples[step]) for result, step in steps]
    waited = sum(wall * _caller_wait(*each) for wall, each in zip(walls, steps, strict=True))
    return waited > CROWDED_THREADS * max(sum(walls), MIN_JUDGED_S)


def fair_basis(sides: Sequence[Result], step: Step, *, crowded: bool) -> Basis:
    """Wall time, unless the case or its run was kept waiting."""
    if not all(_accounted(side, step) for side in sides):
        return "wall time"
    if all(_alone(side, step) for side in sides):
        waited = any(waiting_share([side], [step]) > CROWDED for side in sides)
        return "time less waiting" if waited else "wall time"
    # Only the caller's wait is known, not its helper threads'.
    waited = any(_caller_wait(side, step) > CROWDED_THREADS for side in sides)
    return "CPU time" if crowded or waited else "wall time"


def thread_noise(result: Result, step: Step, basis: Basis) -> float:
    """The noise, in log time, that waiting leaves on a threaded case.

    OpenMP and BLAS threads spin while one of their team waits, which swells even their CPU time.
    The caller is in such a team as far as it does a full share of the work.
    """
    if not _accounted(result, step) or _alone(result, step):
        return 0
    used, threads = _usage(result, step), max(case.threads for case in result.cases)
    working = threads * sum(u.own_cpu_us for u in used) / sum(u.cpu_us for u in used)
    spinning = _caller_wait(result, step) * min(working, 1)
    return hypot(spinning, OVERLAP_NOISE if basis == "CPU time" else 0)


def waiting_noise(result: Result, step: Step) -> float:
    """The noise, in log time, at which a 95% interval reaches the time less the caller's wait."""
    return noise_of_wait(_caller_wait(result, step)) if _accounted(result, step) else 0


def noise_of_wait(share: float) -> float:
    return -log(max(1 - share, 0.01)) / 2


def _caller_wait(result: Result, step: Step) -> float:
    waited_s = sum(usage.waited_us for usage in _usage(result, step)) / 1e6
    return min(waited_s / (sum(result.samples[step]) or 1), 1)


def _usage(result: Result, step: Step) -> list[Usage]:
    return [u for c in result.cases for u in (c.fit_usage if step == "fit" else c.predict_usage)]


def _accounted(result: Result, step: Step) -> bool:
    """Whether usage explains each sample. Not on a GPU, which works while its caller waits."""
    whole = len(_usage(result, step)) == len(result.samples[step])
    return whole and result.ran_on("backend") == "cpu"


def _alone(result: Result, step: Step) -> bool:
    used = _usage(result, step)
    return sum(u.own_cpu_us for u in used) >= ONE_THREAD * sum(u.cpu_us for u in used)
