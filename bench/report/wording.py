"""How numbers, configurations and hardware are put into plain text."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median, quantiles
from typing import Any

from bench.runs.records import Config, Machine, Problem, Start
from bench.runs.steps import PreparationStep
from bench.runs.summary import LOWER_IS_BETTER, Ranking

ABSENT = "n/a"

_METRICS = {
    "precision": "macro precision",
    "recall": "macro recall",
    "f1": "macro F1",
    "positive_f1": "positive F1",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "roc_auc": "ROC AUC",
}


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, metric.replace("_", " "))


def ranked_by(ranking: Ranking) -> str:
    """`accuracy`, or `accuracy less 1.5 deviations`."""
    way = "plus" if ranking.metric in LOWER_IS_BETTER else "less"
    penalty = f" {way} {ranking.deviations:g} deviations" if ranking.deviations else ""
    return metric_name(ranking.metric) + penalty


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, with an exponent only at the extremes."""
    rounded = float(f"{value:.{digits}g}")
    return f"{value:,.0f}" if 10**digits <= abs(rounded) < 1e15 else f"{value:,.{digits}g}"


def compact(value: float, digits: int = 3) -> str:
    """For an axis or a cell: 0.001, 250, 10k, 1.5M."""
    for unit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if max(unit, 10**digits) <= abs(value) < 1e12:
            return f"{value / unit:.{digits}g}{suffix}"
    return f"{value:.{digits}g}"


def seconds(value: float | None) -> str:
    if value is None:
        return ABSENT
    if value == 0 or value >= 0.9995:
        return f"{number(value)} s"
    return f"{number(value * 1e3)} ms" if value >= 0.9995e-3 else f"{number(value * 1e6)} µs"


def timing(samples: Sequence[float]) -> str:
    """The median, half the interquartile range over it, and the count: `12.3 ms ±4% (3)`."""
    if not samples:
        return ABSENT
    middle = median(samples)
    spread = ""
    if len(samples) > 1 and middle > 0:
        lower, _, upper = quantiles(samples, method="inclusive")
        spread = f" ±{(upper - lower) / 2 / middle:.0%}"
    return f"{seconds(middle)}{spread} ({len(samples)})"


def score(value: float | None, metric: str = "") -> str:
    """Four decimals; errors, which are in the target's units, get five significant digits."""
    if value is None:
        return ABSENT
    return number(value, 5) if metric in ("rmse", "mae") or abs(value) >= 100 else f"{value:.4f}"


def score_range(bounds: tuple[float, float] | None, metric: str = "") -> str:
    return " to ".join(score(bound, metric) for bound in bounds) if bounds else ABSENT


def size(count: int | None) -> str:
    if count is None:
        return ABSENT
    return f"{number(count / 2**30)} GiB" if count >= 2**30 else f"{number(count / 2**20)} MiB"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], limit: int = 8) -> str:
    """`a, b and c`; past `limit` items, `a, b and 12 more`."""
    words = [str(item) for item in items]
    if len(words) > limit:
        words[limit - 1 :] = [f"{len(words) - limit + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def shortened(text: str, width: int) -> str:
    """Cut in the middle, since long names often differ only at the end."""
    tail = (width - 1) // 2
    return text if len(text) <= width else f"{text[: width - 1 - tail]}…{text[-tail:]}"


def value(setting: Any) -> str:
    """A parameter's value as a suite would spell it."""
    if setting is None or isinstance(setting, bool):
        return str(setting).lower()
    if isinstance(setting, list | tuple):
        return f"[{', '.join(map(value, setting))}]"
    return f"{setting:.6g}" if isinstance(setting, float) else str(setting)


def settings(params: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value(setting)}" for name, setting in params.items())


def label(config: Config, *, scale: bool = False, rows: bool = False) -> str:
    """`svm (C=1, PCA 8)`. Ask for the scale or the rows where configurations differ in them."""
    parts = [
        settings(config.params),
        f"PCA {config.pca}" if config.pca else "",
        f"scale {config.scale}" if scale else "",
        counted(config.rows, "row") if rows else "",
    ]
    detail = ", ".join(filter(None, parts))
    return f"{config.model} ({detail})" if detail else config.model


def problem_name(problem: Problem) -> str:
    same = problem.experiment == problem.target
    return problem.target if same else f"{problem.experiment}: {problem.target}"


def where(start: Start) -> str:
    device = start.machine.gpu if start.backend == "gpu" else start.machine.cpu
    return f"{start.backend.upper()} run on {device}"


def processor(machine: Machine) -> str:
    return f"{machine.cpu}, {counted(machine.cores, 'core')}, {size(machine.memory_bytes)}"


def hardware(machine: Machine) -> str:
    gpu = f"{machine.gpu}, {size(machine.gpu_memory_bytes)}; " if machine.gpu else ""
    return gpu + processor(machine)


def step_name(step: PreparationStep) -> str:
    return {
        "outliers": "Outlier search",
        "encoding": f"Preparation, scale {step.scale}",
        "mixtures": "Gaussian mixtures",
        "pca": f"PCA of {counted(step.components, 'component')}, scale {step.scale}",
    }[step.kind]
