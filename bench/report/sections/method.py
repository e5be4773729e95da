"""How, where and with what the scores and times were obtained."""

from bench.records.run import Run
from bench.report import wording
from bench.report.answer import UNTESTED, splits
from bench.report.blocks import Blocks, Facts, Inline
from bench.report.findings import Findings
from bench.report.values import ABSENT, Value, seconds
from bench.stats.advice import MIN_RATIO, NOTICEABLE_S, SHOWN_WITHIN
from bench.stats.uncertainty import ALPHA

_MISSING = {
    "level": "A missing number takes the mean, and a missing category is a level of its own.",
    "impute": "A missing number takes the mean, and a missing category the mode.",
    "mixture": "A missing number takes the mean, and a missing category its cluster's mode.",
    "keep": "Missing values are left to the model.",
    "drop": "Rows with a missing value are dropped.",
}
_CATEGORIES = {"onehot": "one-hot", "ordinal": "ordinal codes"}
_TIMING = (
    "Each fit is of a fresh estimator, after a warm-up, with the device synchronised before and "
    "after. Predict time is for all the test rows of one split. Times are medians of measured "
    "samples; where configurations share work, their notes say so."
)


def method(found: Findings) -> Blocks:
    ranking = f"By mean {wording.ranked_by(found.ranking)}, on the test rows. {_tie_test(found)}"
    steps = {"Splits": _splitting(found), "Preparation": _preparation(found), "Ranking": ranking}
    yield Facts(steps | {"Timing": _TIMING})


def _splitting(found: Findings) -> str:
    experiment, holdout = found.experiment, found.experiment.select.holdout
    stratified = found.info.task == "classification" and experiment.splitter().stratifies
    numbers = experiment.seeds(0)
    seeds = f"{'seeds' if len(numbers) > 1 else 'seed'} {wording.listed(numbers, 12)}"
    words = f"{wording.capital(splits(found))}; {'stratified; ' if stratified else ''}{seeds}."
    if experiment.weight:
        words += f" Fits and scores are weighted by {experiment.weight}."
    if holdout:
        words += f" These lie within the rows left by a final hold-out of {100 * holdout.test:g}%."
    return words


def _preparation(found: Findings) -> str:
    experiment = found.experiment
    widths = sorted({p.width for p in found.run.prepared(found.dataset) if not p.encoding})
    configs = [result.config for result in found.results]
    own = dict.fromkeys(config.model for config in configs if config.encoding or config.missing)
    width = " to ".join(dict.fromkeys(f"{width:,}" for width in (*widths[:1], *widths[-1:])))
    usual = sorted({config.scale for config in configs if not (config.encoding or config.missing)})
    scales = wording.listed(usual) or experiment.scale
    return (
        f"Learnt from training rows only. {_MISSING[experiment.missing]} Categories are "
        f"{_CATEGORIES.get(experiment.encoding, 'left to the model')}. Scaling of "
        f"{'every column' if experiment.scale_dummies else 'numbers'}: {scales}."
        + (f" Models see {width} columns of {experiment.dtype}, before any PCA." if width else "")
        + (f" Their notes give the input of {wording.listed(own)}." if own else "")
    )


def _tie_test(found: Findings) -> str:
    choice, test = found.choice, "a paired test on the same test rows"
    if choice is None or not choice.tested:
        return UNTESTED if choice else ""
    close = found.ranking.in_units(SHOWN_WITHIN, choice.best)
    if choice.corrected:
        test = (
            f"a paired t-test over {len(choice.best.cases)} splits, corrected for their "
            "overlapping training sets (Nadeau and Bengio),"
        )
    return (
        f"Tied means not shown to be worse by {test} at the {ALPHA:.0%} level for each model, "
        "allowing for the best having been picked from many, and shown at that level to be "
        f"within {Value('score', choice.margin, found.metric)} of it. Another is recommended only "
        f"if it is shown to be within {Value('score', close, found.metric)}, and takes at most "
        f"1/{MIN_RATIO} of the time and {NOTICEABLE_S:g} s less, preprocessing included."
    )


def hardware(run: Run) -> Facts:
    start = run.start
    resumed = f", in {len(run.starts)} attempts" if len(run.starts) > 1 else ""
    facts: dict[str, Inline] = {
        "Backend": f"{start.backend.upper()} (asked for: {start.requested_backend})",
        "Engines": ", ".join(start.engines),
        "Hardware": "; then ".join(dict.fromkeys(wording.hardware(s.machine) for s in run.starts)),
        "System": start.machine.system,
        "Workers": f"{start.jobs}{', on a Dask cluster' if start.cluster else ''}",
        "Time limit for a case": Value("seconds", start.timeout_s),
        "Started": run.starts[0].started,
        "Wall time": (seconds(run.wall_s) if run.wall_s else ABSENT) + resumed,
        "Versions": ", ".join(f"{name} {version}" for name, version in start.versions.items()),
    }
    return Facts(facts)
