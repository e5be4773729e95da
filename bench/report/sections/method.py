"""How the scores and times of one problem were obtained."""

from bench.report import markdown, wording
from bench.report.findings import Findings
from bench.report.pictures import Pictures
from bench.report.wording import listed

_MISSING = {
    "level": "A missing number takes the mean, and a missing category is a level of its own.",
    "impute": "A missing number takes the mean, and a missing category the mode.",
    "mixture": "A missing number takes the mean, and a missing category its cluster's mode.",
    "drop": "Rows with a missing value are dropped.",
}
_TIMING = (
    "Each fit is of a fresh estimator, after a warm-up, with the device synchronised before and "
    "after. Predict time is for all the test rows of one split. Times are medians of measured "
    "samples; where configurations share work, their notes say so."
)


def section(found: Findings, pictures: Pictures) -> list[str]:
    steps = {
        "Splits.": _splitting(found),
        "Preparation.": _preparation(found),
        "Ranking.": _ranking(found),
        "Timing.": _TIMING,
    }
    return [markdown.bullets(markdown.join(markdown.bold(k), words) for k, words in steps.items())]


def splits(found: Findings) -> str:
    """`3 splits with 30% held out`, in a few words."""
    more = ", then more for the best" if found.experiment.select.stages else ""
    return found.experiment.splitter().description + more


def _splitting(found: Findings) -> str:
    split, holdout = found.experiment.split, found.experiment.select.holdout
    stratified = found.info.task == "classification" and split.splitter.stratifies
    seeds = f"{'seeds' if len(split.seeds) > 1 else 'seed'} {listed(split.seeds, 12)}"
    words = f"{wording.capital(splits(found))}; {'stratified; ' if stratified else ''}{seeds}."
    if holdout:
        words += f" These lie within the rows left by a final hold-out of {100 * holdout.test:g}%."
    return words


def _preparation(found: Findings) -> str:
    experiment = found.experiment
    widths = sorted({shared.width for shared in found.run.prepared(found.dataset)})
    width = " to ".join(dict.fromkeys(f"{width:,}" for width in (*widths[:1], *widths[-1:])))
    scales = listed(sorted({result.config.scale for result in found.results})) or experiment.scale
    return (
        f"Learnt from training rows only. {_MISSING[experiment.missing]} Categories are "
        f"{'one-hot' if experiment.encoding == 'onehot' else 'ordinal codes'}. Scaling of "
        f"{'every column' if experiment.scale_dummies else 'numbers'}: {scales}."
        + (f" Models see {width} columns of {experiment.dtype}, before any PCA." if width else "")
    )


def _ranking(found: Findings) -> str:
    test = found.choice.test if found.choice else ""
    return f"By mean {wording.ranked_by(found.ranking)}, on the test rows. {test}"
