"""The table of targets, filled in."""

from dataclasses import dataclass, field

from bench.report import markdown, wording
from benchmarks.gpu_jobs import SKLEARN
from benchmarks.gpu_sides import OURS

HEADER = (
    *("Work", "Job", "Target", "Result", "Ratio", "With transfer"),
    *(OURS, SKLEARN, "Peers, and our ratio to each"),
)
DATA = {"adult": "Adult", "million": "synthetic"}
SIZES = {"rows": "rows", "test_rows": "test rows", "n_estimators": "trees", "max_iter": "passes"}
SCORES = {
    "dbscan": "{:.2%} in clusters",
    "pca": "{:.2%} of variance",
    "gaussian_mixture": "BIC {:.2f} a row",
}
SCORE_TOLERANCE = 0.005
METHOD = (
    "Times are warm, synchronised medians, with the spread and the number of samples. Transfer "
    "adds moving the rows to the GPU and the predictions back. A ratio is the time of the side "
    "that the target names (scikit-learn, unless it says otherwise) over ours. Percentages are "
    "test accuracy unless named. A target is met only if our score is no more than half a point "
    "worse; a mixture's BIC depends on its random start, and is shown but not judged. scikit- "
    "learn's tree, boosting, SVM, MLP and naive Bayes use one core, as more do not help them; its "
    "other small jobs show the faster of one BLAS thread and all. A job marked as cut was cut on "
    "every side, and its target was set for the whole job. Nothing is extrapolated."
)
TINY = "Tiny mode checks that the benchmark runs. Its times mean nothing, so it shows no ratio."


@dataclass
class Table:
    tiny: bool
    hardware: str = ""
    rows: list = field(default_factory=list)

    def add(self, whole, job, outcomes):
        """A row for each target of `job`, which is `whole` as it was really run. Returns them."""
        rows = [self._row(whole, job, target, outcomes) for target in job.targets]
        self.rows += rows
        return rows

    def markdown(self):
        table = markdown.table(HEADER, self.rows, left=len(HEADER))
        return markdown.document([TINY if self.tiny else "", self.hardware, table, METHOD]) + "\n"

    def _row(self, whole, job, target, outcomes):
        phase, ours, rival = target.phase, outcomes[OURS], outcomes.get(target.against)

        def ratios(other):
            if self.tiny or not (ours.rounds and other and other.rounds):
                return []
            return [
                other.seconds(phase, transfer=moved) / ours.seconds(phase, transfer=moved)
                for moved in (False, True)
            ]

        def peer(name):
            shown = [_times(ratio) for ratio in ratios(outcomes[name])]
            against = ", {} ({} with transfer)".format(*shown) if shown else ""
            return f"{name}: {_figures(job, phase, outcomes[name])}{against}"

        if ours.failure or self.tiny:
            result = "failed" if ours.failure else "not judged"
        else:
            result = _verdict(job, target, ratios(rival), ours, rival)
        return [
            f"{job.title} {phase}"
            if "," not in job.title
            else job.title.replace(",", f" {phase},"),
            _description(whole, job, phase),
            _times(target.ratio) + f" {target.against}" * (target.against != SKLEARN),
            result,
            *([_times(ratio) for ratio in ratios(rival)] or [wording.ABSENT] * 2),
            _figures(job, phase, ours),
            _figures(job, phase, outcomes.get(SKLEARN)),
            "; ".join(peer(name) for name in outcomes if name not in (OURS, SKLEARN)),
        ]


def _verdict(job, target, ratios, ours, rival):
    if not ratios:
        return "not measured"
    shortfall = rival.score - ours.score
    if job.model == "dbscan":  # it has one right answer
        shortfall = abs(shortfall)
    if job.model != "gaussian_mixture" and not shortfall <= SCORE_TOLERANCE:
        return "missed: score"
    bare, moved = (ratio >= target.ratio for ratio in ratios)
    return "met" if bare and moved else "met without transfer" if bare else "missed"


def _times(ratio):
    return f"{wording.number(ratio)}x"


def _figures(job, phase, outcome):
    if outcome is None:
        return "not run"
    if outcome.failure:
        return f"failed: {wording.shortened(outcome.failure, 200)}"
    moved = wording.seconds(outcome.seconds(phase, transfer=True))
    parts = [wording.timing(outcome.samples(phase)), f"{moved} with transfer" * outcome.on_gpu]
    score = SCORES.get(job.model, "{:.2%}").format(outcome.score)
    return ", ".join(filter(None, [*parts, score]))


def _description(whole, job, phase):
    parts = [DATA[job.data]]
    for name, unit in SIZES.items():
        if name == "rows" or name in whole.params or (name == "test_rows" and phase == "predict"):
            size, full = job.size(name), whole.size(name)
            parts.append(f"{size:,} {unit}" + f" (cut from {full:,})" * (size != full))
    if phase == "fit" and job.model not in SCORES:
        parts.append(f"scored on {job.test_rows:,}")
    return ", ".join(parts)
