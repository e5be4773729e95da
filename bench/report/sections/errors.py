"""Where the chosen model errs: its precision-recall and calibration curves, or its residuals."""

import numpy as np

from bench.metrics import METRICS, Outcome
from bench.report.blocks import Blocks, Chart
from bench.report.charts import Curve, LinePanel, Lines
from bench.report.findings import Findings
from bench.report.values import Value, number
from bench.report.wording import counted, one_line
from bench.stats.curves import Answers, answers_of, calibration, precision_recall, refitted
from bench.stats.importance import TIME_SHARE, affords_figure
from bench.stats.summary import Result

MAX_CLASSES = 8
MAX_DOTS = 2_000
Y_SCORES = {"probabilities", "decision"}
HOW_TO_ASK = "run again with --permutations 5 and the same --out"


def errors(found: Findings) -> Blocks:
    result = found.chosen
    if result is None or not found.experiment.diagnostics:
        return
    label = found.label(result)
    if (answers := answers_of(found.run, result)) is None:
        yield _why_none(found, result)
        return
    outcome = answers.outcome
    splits = "one split" if answers.splits == 1 else f"{answers.splits} splits together"
    yield f"{label}, on {counted(len(outcome.truth), 'test row')} from {splits}."
    panels, words = _classes(found, answers) if outcome.classes else _residuals(outcome)
    if affords_figure(found.run, found.dataset) or found.experiment.table_of:  # which drops it
        what = "Precision-recall and calibration" if outcome.classes else "Residuals"
        yield Chart("errors", what, Lines(panels))
    else:
        words.append(f"A figure would take over {TIME_SHARE:.0%} of so short a run; {HOW_TO_ASK}.")
    yield tuple(words)


def _why_none(found: Findings, result: Result) -> str:
    label, again = found.label(result), list(refitted(found.run, result))
    has_classes = bool(found.info.classes)
    if has_classes and again and not any(c.arrays.keys() & Y_SCORES for c in again):
        return f"{label} gives neither probabilities nor scores, so it has no curves."
    words = f"This run does not hold the test predictions that the curves of {label} need."
    remedy = " For every model's, run again with --batch-sizes 1 and the same --out."
    return words + (remedy if has_classes and not again else "")


def _classes(found: Findings, answers: Answers) -> tuple[list[LinePanel], list[str]]:
    outcome, classes = answers.outcome, found.info.classes
    area = Value("score", METRICS["average_precision"].value(outcome), "average_precision")
    if (positive := outcome.positive) is None:
        panel, event = _each_class(outcome, classes), "the likeliest class"
        words = [f"Average precision is {area}, as a mean over the classes, each against the rest."]
    else:
        panel, event = _one_class(outcome, positive, classes[positive]), classes[positive]
        guessing = Value("score", outcome.mean(outcome.truth == positive), "average_precision")
        words = [f"Average precision for {event} is {area}, where guessing gives {guessing}."]
    if not outcome.is_probability:
        return [panel], [*words, "It gives scores but no probabilities, so it has no calibration."]
    bins, band = calibration(outcome), []
    words.append(
        f"Its probabilities of {event} are on average {100 * bins.gap:.1f} points from the share "
        "that was observed; some of that is chance."
    )
    if answers.independent:
        chance = np.sqrt(bins.predicted * (1 - bins.predicted) / (bins.rows * answers.independent))
        band = [0, *(2 * chance).tolist(), 0]
    own = Curve("", bins.predicted.tolist(), bins.observed.tolist())
    name, diagonal = "calibrated, within chance" if band else "calibrated", [0, *own.x, 1]
    curves = [Curve(name, diagonal, diagonal, band, False), own]
    labels = "Probability given", "Observed share", f"Calibration of {one_line(event)}"
    return [panel, LinePanel(curves, *labels, of_shares=True)], words


def _curve(outcome: Outcome, code: int, name: str) -> Curve:
    recall, precision = precision_recall(outcome, code)
    # Rows that tie for the highest score have that precision at any lesser recall.
    return Curve(name, [0, *recall.tolist()], [precision[0], *precision.tolist()], marked=False)


def _one_class(outcome: Outcome, code: int, name: str) -> LinePanel:
    hits, actual, predicted = (float(counts[code]) for counts in outcome.counts)
    curves = [_curve(outcome, code, "")] if actual else []
    if actual and predicted:
        curves.append(Curve("as it predicts", [hits / actual], [hits / predicted]))
    title, levels = f"Precision and recall of {one_line(name)}", {actual / outcome.rows: "guessing"}
    return LinePanel(curves, "Recall", "Precision", title, levels=levels, of_shares=True)


def _each_class(outcome: Outcome, classes: tuple[str, ...]) -> LinePanel:
    counts = outcome.counts[1]
    codes = [code for code in np.argsort(-counts, kind="stable") if counts[code]]
    curves = [_curve(outcome, code, classes[code]) for code in codes[:MAX_CLASSES]]
    which = "Each class" if len(curves) == len(codes) else f"The {MAX_CLASSES} commonest classes"
    return LinePanel(curves, "Recall", "Precision", f"{which} against the rest", of_shares=True)


def _residuals(outcome: Outcome) -> tuple[list[LinePanel], list[str]]:
    residuals, label = outcome.errors, "True less predicted"
    rows = np.random.default_rng(0).permutation(len(residuals))[:MAX_DOTS]
    dots = Curve("", outcome.predicted[rows].tolist(), residuals[rows].tolist())
    title = "Residuals" if len(rows) == len(residuals) else f"Residuals of {MAX_DOTS:,} of the rows"
    low, middle, high = np.quantile(
        residuals, [0.05, 0.5, 0.95], weights=outcome.weights, method="inverted_cdf"
    )
    words = (
        f"The true value less the prediction is from {number(low)} to {number(high)} in 9 rows of "
        f"10, with a median of {number(middle)} and a mean of {number(outcome.mean(residuals))}."
    )
    return [LinePanel([dots], "Predicted", label, title, joined=False, levels={0: ""})], [words]
