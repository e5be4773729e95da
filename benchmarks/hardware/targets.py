"""The speed-ups aimed for on an H100 against 16 cores, beside those that the runs measured."""

from dataclasses import dataclass

from bench.report.values import ABSENT, Value
from bench.stats import summary
from benchmarks.hardware.steps import HISTOGRAM_BOOSTING, OUR_BOOSTING, XGBOOST

HEADER = [
    *("Work", "Against", "Peer", "GPU", "Speed-up", "With transfer", "Change in accuracy"),
    *("Target", "Verdict"),
]
MAX_ACCURACY_LOSS = 0.005
# Title, experiment of the `speed` suite, model or kind of preparation step, phase, speed-up.
AGAINST_SKLEARN = [
    ("Forest fit, Adult", "adult", "random_forest", "fit", 20),
    ("Forest fit, 1M", "million", "random_forest", "fit", 100),
    ("Forest predict, Adult", "adult", "random_forest", "predict", 10),
    ("Forest predict, 1M", "million", "random_forest", "predict", 20),
    ("Tree fit, Adult", "adult", "tree", "fit", 10),
    ("Tree fit, 1M", "million", "tree", "fit", 100),
    ("Boosting fit, Adult", "adult", "gradient_boosting", "fit", 50),
    ("SVM fit, two classes", "adult", "svm", "fit", 200),
    ("SVM fit, six classes", "adult-six-classes", "svm", "fit", 100),
    ("kNN predict, Adult", "adult", "knn", "predict", 40),
    ("kNN predict, 1M", "million-neighbours", "knn", "predict", 80),
    ("Logistic fit, Adult", "adult", "logistic", "fit", 10),
    ("Logistic fit, 1M", "million", "logistic", "fit", 50),
    ("MLP fit, Adult", "adult", "mlp", "fit", 5),
    ("MLP fit, 1M", "million", "mlp", "fit", 5),
    ("Linear fit, Adult", "adult", "linear", "fit", 1),
    ("Linear fit, 1M", "million", "linear", "fit", 20),
    ("Naive Bayes fit, Adult", "adult", "gaussian_nb", "fit", 1),
    ("Naive Bayes fit, 1M", "million", "gaussian_nb", "fit", 20),
    ("PCA, Adult", "adult", "pca", None, 1),
    ("PCA, 1M", "million", "pca", None, 20),
    ("DBSCAN, Adult", "adult-clusters", "outliers", None, 50),
    ("Gaussian mixtures, Adult", "adult-clusters", "mixtures", None, 10),
]
# Title, experiment of benchmarks/boosting, the peer's name and model, speed-up.
AGAINST_BOOSTERS = [
    ("Boosting fit, Adult", "adult", "XGBoost, GPU", XGBOOST, 2),
    ("Boosting fit, 1M", "million", "XGBoost, GPU", XGBOOST, 1),
    ("Boosting fit, Adult", "adult", "histogram boosting", HISTOGRAM_BOOSTING, None),
    ("Boosting fit, 1M", "million", "histogram boosting", HISTOGRAM_BOOSTING, None),
]
CENSUS = 10


@dataclass(frozen=True)
class Measured:
    peer_s: float
    gpu_s: float
    transfer_s: float = 0
    accuracy_change: float | None = None
    only_with_transfer: bool = False  # the peer's time includes its own


def table(speed, boosting, steps):
    """From the contrast of the `speed` runs, the boosting run and the steps; any may be absent."""
    rows = [
        row(title, "scikit-learn", speed and _in_speed(speed, *where), ratio)
        for title, *where, ratio in AGAINST_SKLEARN
    ]
    rows += [
        row(title, peer, boosting and _in_boosting(boosting, experiment, model), ratio)
        for title, experiment, peer, model, ratio in AGAINST_BOOSTERS
    ]
    cpu, gpu = (steps.get(f"census-{side}") for side in ("cpu", "gpu"))
    whole = all(step and step.status == "ok" and not step.resumed for step in (cpu, gpu))
    census = Measured(cpu.seconds, gpu.seconds, only_with_transfer=True) if whole else None
    rows.append(row("census, whole process", "scikit-learn", census, CENSUS))
    device = speed and speed.after.start.machine.gpu
    if device == "emulated GPU":
        return [[*cells[:2], *[ABSENT] * 5, cells[-2], _emulated(cells[-1])] for cells in rows]
    return rows


def _emulated(verdict):
    return verdict if verdict == "not measured" else "emulated"


def row(title, peer, measured, target):
    aim = f"{target}x" if target else ABSENT
    if not measured:
        return [title, peer, *[ABSENT] * 5, aim, "not measured"]
    moved = measured.peer_s / (measured.gpu_s + measured.transfer_s)
    bare = None if measured.only_with_transfer else measured.peer_s / measured.gpu_s
    change = measured.accuracy_change
    if not target:
        verdict = ABSENT
    elif (change or 0) < -MAX_ACCURACY_LOSS:
        verdict = "missed: accuracy"
    else:
        verdict = "met without transfer" if (bare or 0) >= target else "missed"
        verdict = "met" if moved >= target else verdict
    return [
        *(title, peer, Value("seconds", measured.peer_s), Value("seconds", measured.gpu_s)),
        *(Value("ratio", bare), Value("ratio", moved), Value("change", change), aim, verdict),
    ]


def _in_speed(contrast, experiment, name, phase):
    if phase is None:
        for step in contrast.steps:
            if (step.dataset.experiment, step.step.kind) == (experiment, name):
                plain = step.speedup
                moving_s = step.with_transfer.after_s - plain.after_s
                return Measured(plain.before_s, plain.after_s, moving_s)
        return None
    for pair in contrast.finished:
        plain = pair.claimed(phase)
        wanted = (pair.dataset.experiment, pair.config.model) == (experiment, name)
        if plain and wanted and not pair.config.pca:
            moving_s = pair.after.transfer_s(phase)
            return Measured(plain.before_s, plain.after_s, moving_s, pair.change("accuracy"))
    return None


def _in_boosting(run, experiment, model):
    datasets = (dataset for dataset in run.datasets if dataset.experiment == experiment)
    results = (result for dataset in datasets for result in summary.results(run, dataset))
    ok = {result.config.model: result for result in results if result.status == "ok"}
    ours, peer = ok.get(OUR_BOOSTING), ok.get(model)
    if not (ours and peer) or ours.ran_on("backend") != "gpu":
        return None
    change = ours.mean("accuracy") - peer.mean("accuracy")
    seconds = peer.seconds["fit"], ours.seconds["fit"], ours.transfer_s("fit")
    return Measured(*seconds, change, model == XGBOOST)
