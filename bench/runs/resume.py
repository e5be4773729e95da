"""Whether new work may join a run that a folder already holds."""

from collections.abc import Iterable, Iterator

from bench.errors import InputError
from bench.runs.records import Start, TableInfo
from bench.runs.run import Run
from bench.suite.schema import Experiment

# These add cases or change the report, but leave each finished case meaning what it did.
_FREE_KEYS = {"models", "pca", "scale", "target", "data", "timeout", "plots"}
_FREE_KEYS |= {"title", "description", "gpu_note", "diagnostics"}


def check_resumable(run: Run, start: Start, tables: Iterable[TableInfo]) -> None:
    if run.starts and (difference := next(_differences(run, start, tables), None)):
        raise InputError(
            f"{run.folder} holds a run with {difference}, which cannot be mixed with this one; "
            "choose another --out"
        )


def _differences(run: Run, new: Start, tables: Iterable[TableInfo]) -> Iterator[str]:
    old = run.start
    before = {e.name: e for start in run.starts for e in start.suite.experiments}
    if not any(experiment.name in before for experiment in new.suite.experiments):
        yield f"another suite ({old.suite.name})"
    if old.engines != new.engines:
        yield f"other engines ({', '.join(old.engines)}, not {', '.join(new.engines)})"
    for part in ("cpu", "cores", "gpu"):
        if (was := getattr(old.machine, part)) != (now := getattr(new.machine, part)):
            yield f"other hardware ({part}: {was}, not {now})"
    cases = [case for problem in run.tables for case in run.cases(problem)]
    # A plug-in that never worked may be mended.
    unproven = {c.config.model for c in cases} - {c.config.model for c in cases if c.status == "ok"}
    versions = run.versions
    for name, version in new.versions.items():
        if name not in unproven and versions.get(name, version) != version:
            yield f"another version of {name} ({versions[name]}, not {version})"
    sources = {problem.experiment: info.source for problem, info in run.tables.items()}
    for info in tables:
        stored = run.tables.get(info.problem)
        if stored and (stored.digest, stored.classes) != (info.digest, info.classes):
            yield f"other data ({stored.rows:,} rows of {stored.source}, hash {stored.digest})"
        if not stored and sources.get(info.problem.experiment, info.source) != info.source:
            yield f"other data ({sources[info.problem.experiment]})"
    for experiment in new.suite.experiments:
        for key in sorted(set(Experiment.__struct_fields__) - _FREE_KEYS):
            if getattr(before.get(experiment.name, experiment), key) != getattr(experiment, key):
                yield f"another setting of {key}"
