"""The speed-ups of the preparation steps that two runs gave to different engines."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from bench.comparison.pairs import match_problems
from bench.comparison.timing import USUAL_SAMPLE_NOISE, Speedup, speedup
from bench.runs.records import Problem, Timed
from bench.runs.run import Run
from bench.runs.steps import PreparationStep, preparation_steps


@dataclass(frozen=True)
class StepRow:
    problem: Problem
    step: PreparationStep
    engines: tuple[str, str]
    speedup: Speedup
    with_transfer: Speedup


def step_rows(before: Run, after: Run) -> Iterator[StepRow]:
    for ours, theirs in match_problems(before, after).items():
        old, new = _samples(before, ours), _samples(after, theirs)
        for step in filter(new.__contains__, old):
            sides = old[step], new[step]
            first, second = ("+".join(sorted({t.engine for t in side})) for side in sides)
            if first != second:
                was, now = ([timed.seconds for timed in side] for side in sides)
                plain = speedup(was, now, [USUAL_SAMPLE_NOISE] * 2, busy=False)
                moves = (median(timed.transfer_s for timed in side) for side in sides)
                yield StepRow(ours, step, (first, second), plain, plain.plus(*moves))


def _samples(run: Run, problem: Problem) -> dict[PreparationStep, list[Timed]]:
    samples = defaultdict(list)
    for step, timed in preparation_steps(run, problem):
        samples[step].append(timed)
    return samples
