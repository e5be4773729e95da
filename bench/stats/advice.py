"""When a cheaper configuration is to be recommended in place of the best."""

from collections.abc import Callable, Mapping
from statistics import median

from bench.records.run import Run
from bench.stats.speedup import USUAL_SAMPLE_NOISE, speedup
from bench.stats.summary import Ranking, Result
from bench.stats.uncertainty import Estimate

# It is shown to be no further behind than the first, and is not seen to be behind by the second.
SHOWN_WITHIN, SEEN_WITHIN = 0.01, 0.003
MIN_RATIO = 2
NOTICEABLE_S = 1.0


def recommend(
    run: Run,
    best: Result,
    tied: Mapping[Result, Estimate],
    ranking: Ranking,
    beats_baseline: Callable[[Result], bool],
) -> Result:
    """`tied` gives how far each is behind, best first. A change must earn its place each time."""
    shown, seen = (ranking.in_units(share, best) for share in (SHOWN_WITHIN, SEEN_WITHIN))
    chosen = best
    for result, behind in tied.items():
        is_close = behind.upper_bound <= shown and behind.value <= seen
        if is_close and _is_cheaper(run, result, chosen) and beats_baseline(result):
            chosen = result
    return chosen


def total_seconds(run: Run, result: Result) -> list[float]:
    """Samples of all that one split takes: preprocessing, transfer, fit and prediction."""
    config, shared = result.config, []
    for fold in run.prepared(result.cases[0].dataset):
        if (fold.rows, (fold.scale, fold.encoding, fold.missing)) == (config.rows, config.input):
            steps = filter(None, (fold.prepare, fold.mixtures, fold.pca if config.pca else None))
            shared.append(sum(step.seconds + step.transfer_s for step in steps))
    rest_s = median(shared or [0]) + result.transfer_s("fit") + result.transfer_s("predict")
    return [rest_s + sum(pair) for pair in zip(*result.samples.values(), strict=False)]


def _is_cheaper(run: Run, result: Result, than: Result) -> bool:
    if not (result.seconds and than.seconds):
        return False
    before, after = total_seconds(run, than), total_seconds(run, result)
    gain = speedup(before, after, [USUAL_SAMPLE_NOISE] * 2, busy=False)
    is_large = gain.ratio >= MIN_RATIO and gain.before_s - gain.after_s >= NOTICEABLE_S
    return is_large and gain.direction() == "faster"
