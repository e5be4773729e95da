"""What differs between two runs, apart from their results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bench.comparison.pairs import Pair, match_datasets
from bench.records.run import Run
from bench.records.schema import DatasetKey
from bench.report import wording
from bench.stats.summary import ranking

SPLITS = "splits"
_PREPARATION = (
    "missing",
    "mixture_components",
    "encoding",
    "scale_dummies",
    "max_correlation",
    "dtype",
)


@dataclass(frozen=True)
class Difference:
    what: str
    before: str
    after: str


def differences(before: Run, after: Run, pairs: Sequence[Pair]) -> list[Difference]:
    found = _unequal(_of_run(before), _of_run(after))
    for ours, theirs in match_datasets(before, after).items():
        found += _unequal(_of_dataset(before, ours), _of_dataset(after, theirs))
    for attribute in ("engine", "threads"):
        found += _by_model(pairs, attribute)
    return list(dict.fromkeys(found))


def _unequal(before: dict[str, str], after: dict[str, str]) -> list[Difference]:
    sides = ((what, before.get(what, "none"), after.get(what, "none")) for what in before | after)
    return [Difference(what, was, now) for what, was, now in sides if was != now]


def _of_run(run: Run) -> dict[str, str]:
    start = run.start
    return {
        "backend": start.backend.upper(),
        "hardware": _each(wording.hardware(s.machine) for s in run.starts),
        "system": _each(s.machine.system for s in run.starts),
        "jobs": str(start.jobs),
        "cluster": "yes" if start.cluster else "no",
        "time limit": wording.seconds(start.timeout_s),
        "data": wording.listed(
            sorted({f"{t.source} ({p.target})" for p, t in run.datasets.items()})
        ),
        **{f"{name} version": version for name, version in start.versions.items()},
    }


def _of_dataset(run: Run, dataset: DatasetKey) -> dict[str, str]:
    experiment, table = run.experiment(dataset), run.datasets[dataset]
    split, select = experiment.split, experiment.select
    parts = [split.splitter.description]
    parts += [f"seeds {wording.value(split.seeds)}"] + ([] if split.stratify else ["unstratified"])
    parts += [f"then the best {s.keep:.0%} on {wording.value(s.seeds)}" for s in select.stages]
    if holdout := select.holdout:
        parts.append(f"hold-out {holdout.test:g} with seeds {wording.value(holdout.seeds)}")
    return {
        SPLITS: ", ".join(parts),
        "ranking metric": wording.metric_name(ranking(run, dataset).metric),
        "positive class": "none" if table.positive is None else table.classes[table.positive],
        **{key: wording.value(getattr(experiment, key)) for key in _PREPARATION},
    }


def _by_model(pairs: Sequence[Pair], attribute: str) -> list[Difference]:
    models: dict[tuple[str, str], dict[str, None]] = {}
    for pair in pairs:
        if pair.sides:
            was, now = (side.ran_on(attribute) for side in pair.sides)
            models.setdefault((was, now), {})[pair.config.model] = None
    return [
        Difference(f"{attribute} of {wording.listed(names, 15)}", was, now)
        for (was, now), names in models.items()
        if was != now
    ]


def _each(values: Iterable[str]) -> str:
    """A resumed run may have moved to another machine."""
    return ", then ".join(dict.fromkeys(values))
