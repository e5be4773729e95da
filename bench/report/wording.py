"""How names, lists, configurations and hardware are put into plain text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from bench.metrics import METRICS
from bench.read.phrases import counted as counted
from bench.records.schema import Config, DatasetKey, Machine, Start
from bench.report.values import ABSENT, number
from bench.stats.comparison.compare import Contrast
from bench.stats.comparison.pairs import Pair
from bench.stats.steps import PreparationStep
from bench.stats.summary import Ranking, Result

NO_BREAK = "\N{NO-BREAK SPACE}"
_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def one_line(text: str) -> str:
    """The text with spaces for line breaks and other control characters."""
    return _BREAKS.sub(" ", text).strip()


def unbroken(text: str) -> str:
    """The text, kept on one line of a narrow column."""
    return text.replace(" ", NO_BREAK)


def joined(separator: str, *parts: str) -> str:
    """The parts that are not empty."""
    return separator.join(filter(None, parts))


def bracketed(name: str, detail: str) -> str:
    return f"{name} ({detail})" if detail else name


def metric_name(metric: str) -> str:
    return METRICS[metric].label


def metric_title(metric: str) -> str:
    return capital(metric_name(metric))


def ranked_by(ranking: Ranking) -> str:
    """`accuracy`, or `accuracy less 1.5 deviations`."""
    way = "less" if ranking.sign > 0 else "plus"
    penalty = f" {way} {ranking.deviations:g} deviations" if ranking.deviations else ""
    return metric_name(ranking.metric) + penalty


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _size(count: int | None) -> str:
    if count is None:
        return ABSENT
    return f"{number(count / 2**30)} GiB" if count >= 2**30 else f"{number(count / 2**20)} MiB"


def listed(items: Iterable[object], limit: int = 8) -> str:
    """`a, b and c`; past `limit` items, `a, b and 12 more`."""
    words = [str(item) for item in items]
    if len(words) > limit:
        words[limit - 1 :] = [f"{len(words) - limit + 1:,} more"]
    return joined(" and ", ", ".join(words[:-1]), *words[-1:])


def first_few(items: Sequence[str], limit: int, where: str = "") -> list[str]:
    """The first `limit` items, then `and 12 more`."""
    rest = len(items) - limit
    return [*items[:limit], f"and {rest:,} more{where}"] if rest > 0 else list(items)


def shortened(text: str, width: int) -> str:
    """The text, cut in the middle, since long names often differ only at the end."""
    tail = (width - 1) // 2
    return text if len(text) <= width else f"{text[: width - 1 - tail]}…{text[-tail:]}"


def value(setting: Any) -> str:
    """A parameter's value as a suite would spell it."""
    if setting is None or isinstance(setting, bool):
        return str(setting).lower()
    if isinstance(setting, list | tuple):
        return f"[{', '.join(map(value, setting))}]"
    return f"{setting:.6g}" if isinstance(setting, float) else str(setting)


def setting(config: Config, name: str) -> str:
    return value(config.params.get(name, "default"))


def label(config: Config, varied: Sequence[str] = (), *, rows: bool = False) -> str:
    """`svm (C=1, PCA 8)`, with the `varied` fields and the rows where configurations differ so."""
    parts = [f"{name}={setting(config, name)}" for name in config.params]
    parts.append("log target" if config.log_target else "")
    parts.append(f"PCA {config.pca}" if config.pca else "")
    parts += [f"{name} {getattr(config, name)}" for name in varied if getattr(config, name)]
    parts.append(counted(config.rows, "row") if rows else "")
    return bracketed(config.model, joined(", ", *parts))


def pair_label(each: Contrast, pair: Pair, *, sized: bool = True) -> str:
    """A name that tells the pair from every other of the comparison."""
    varied = each.varied[pair.dataset][pair.config.model]
    name = label(pair.config, varied, rows=sized and each.has_sizes)
    several = len(each.before.datasets) > 1 or len(each.after.datasets) > 1
    return f"{name} on {dataset_name(pair.dataset)}" if several else name


def contenders(each: Contrast) -> tuple[str, str]:
    """The two runs' names, with their devices if those differ."""
    devices = ("GPU" if has_gpu else "CPU" for has_gpu in each.has_gpu)
    was, now = (
        f"the {device}" if name == device.lower() else f"{name} ({device})"
        for name, device in zip(each.names, devices, strict=True)
    )
    return each.names if len(set(each.has_gpu)) == 1 else (was, now)


def challenger(each: Contrast) -> tuple[str, str]:
    """The side whose wins `each.crossovers` gives, and the other."""
    return each.names[::-1] if len(set(each.has_gpu)) == 1 else ("the GPU", "the CPU")


def total_time(each: Contrast) -> str:
    return "fit, predict and transfer" if any(each.has_gpu) else "fit and predict"


def notes(result: Result) -> str:
    done, wanted = len(result.cases), result.folds_wanted
    cut_short = f"stopped after {done} of {wanted} splits" if done < wanted else ""
    return joined("; ", *result.notes, cut_short)


def ran_on(result: Result) -> str:
    return f"{result.ran_on('backend').upper()}, {result.ran_on('engine')}"


def dataset_name(dataset: DatasetKey) -> str:
    same = dataset.experiment == dataset.target
    return dataset.target if same else f"{dataset.experiment}: {dataset.target}"


def where(start: Start) -> str:
    device = start.machine.gpu if start.backend == "gpu" else start.machine.cpu
    return f"{start.backend.upper()} run on {device}"


def hardware(machine: Machine) -> str:
    gpu = f"{machine.gpu}, {_size(machine.gpu_memory_bytes)}; " if machine.gpu else ""
    return f"{gpu}{machine.cpu}, {counted(machine.cores, 'core')}, {_size(machine.memory_bytes)}"


def step_name(step: PreparationStep) -> str:
    given = {name: getattr(step, name) for name in ("scale", "encoding", "missing")}
    input_ = ", ".join(f"{name} {value}" for name, value in given.items() if value)
    return {
        "outliers": "Outlier search",
        "encoding": f"Preparation, {input_}",
        "mixtures": "Gaussian mixtures",
        "pca": f"PCA of {counted(step.components, 'component')}, {input_}",
    }[step.kind]
