"""The check that an attempt may resume the run in its folder."""

from collections.abc import Iterable, Iterator

from bench.errors import InputError
from bench.records.run import Run
from bench.records.schema import DatasetInfo, Start
from bench.suite.schema import Experiment, Suite

# These add cases or change the report, but leave each finished case meaning what it did.
_FREE_KEYS = {"models", "pca", "scale", "target", "data", "timeout", "plots"}
_FREE_KEYS |= {"title", "description", "gpu_note", "diagnostics", "budget", "log_target"}
_FREE_KEYS |= {"batch_sizes", "permutations"}


def check_resumable(run: Run, start: Start, suite: Suite, datasets: Iterable[DatasetInfo]) -> None:
    if run.starts and (difference := next(_differences(run, start, suite, datasets), None)):
        raise InputError(
            f"{run.folder} holds a run with {difference}, which cannot be mixed with this one; "
            "choose another --out"
        )


def _differences(
    run: Run, new: Start, suite: Suite, datasets: Iterable[DatasetInfo]
) -> Iterator[str]:
    old = run.start
    before = {e.name: e for stored in run.suites for e in stored.experiments}
    if not any(experiment.name in before for experiment in suite.experiments):
        yield f"another suite ({run.suite.name})"
    if old.engines != new.engines:
        yield f"other engines ({', '.join(old.engines)}, not {', '.join(new.engines)})"
    for part in ("cpu", "cores", "gpu"):
        if (was := getattr(old.machine, part)) != (now := getattr(new.machine, part)):
            yield f"other hardware ({part}: {was}, not {now})"
    cases = [case for dataset in run.datasets for case in run.cases(dataset)]
    # A user's model that never worked may be fixed.
    proven = {c.config.model for c in cases if c.status == "ok"}
    unproven = set(map(run.model_name, {c.config.model for c in cases}))
    unproven -= set(map(run.model_name, proven))
    for label, name in suite.model_names.items():
        if label in proven and run.model_name(label) != name:
            yield f"another model labelled {label} ({run.model_name(label)})"
    for name, version in new.versions.items():
        if name not in unproven and run.versions.get(name, version) != version:
            yield f"another version of {name} ({run.versions[name]}, not {version})"
    sources = {dataset.experiment: info.source for dataset, info in run.datasets.items()}
    for info in datasets:
        stored = run.datasets.get(info.dataset)
        if stored and (stored.digest, stored.classes) != (info.digest, info.classes):
            if stored.file_hash and stored.file_hash == info.file_hash:
                yield f"the same {stored.source}, typed or cleaned differently"
            yield f"other data ({stored.rows:,} rows of {stored.source}, hash {stored.digest})"
        if not stored and sources.get(info.dataset.experiment, info.source) != info.source:
            yield f"other data ({sources[info.dataset.experiment]})"
    # One that could not start may have been mended.
    for experiment in (e for e in suite.experiments if e.name in sources):
        earlier = before.get(experiment.name, experiment)
        for key in sorted(set(Experiment.__struct_fields__) - _FREE_KEYS - {"standardise_target"}):
            if getattr(earlier, key) != getattr(experiment, key):
                yield f"another setting of {key}"
        changed = set(earlier.standardise_target) ^ set(experiment.standardise_target)
        if changed & _regressors(run, experiment.name):
            yield "another setting of standardise_target"


def _regressors(run: Run, experiment: str) -> set[str]:
    """The models that have a finished case on one of its numeric targets."""
    numeric = (key for key, info in run.datasets.items() if info.task == "regression")
    cases = (case for key in numeric if key.experiment == experiment for case in run.cases(key))
    return set(map(run.model_name, {case.config.model for case in cases if case.status == "ok"}))
