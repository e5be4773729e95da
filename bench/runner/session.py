"""One `run`, on each backend asked for: the path that the command and `bench.run` share."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from time import monotonic

from rich.console import Console

from bench.errors import InputError
from bench.options import Options, as_list
from bench.records import machine
from bench.records.run import Run
from bench.records.writer import open_run
from bench.runner import workplace
from bench.runner.platform import find_platform, wanted_engines
from bench.suite.load import load_suite
from bench.suite.schema import Suite
from bench.workers.tasks import Executor


def run_suite(options: Options, progress: Console, results: Console) -> list[Run]:
    """A run for each backend; if interrupted, the last is not `finished`."""
    backends = list(dict.fromkeys(as_list(options.backend))) or ["auto"]
    jobs = machine.usable_cores() if options.jobs is None else options.jobs
    if jobs < 1 or options.repeats < 1:
        raise InputError("--jobs and --repeats take a whole number from 1")
    suite = load_suite(options.suite)
    on_cpu = [all(e.not_installed() for e in wanted_engines(name)[:-1]) for name in backends]
    if options.scheduler:
        workers = workplace.cluster_workers(options.scheduler)
    else:
        workers = workplace.local_workers(jobs, early=jobs if any(on_cpu) else 1)
    with workers as executor:
        runs = _sweep_each(suite, options, backends, executor, jobs, progress)
    from bench.report.publish import publish_comparison, publish_run
    from bench.stats.comparison.gates import Gates

    for run in runs:
        publish_run(run, results)
        _warn_of_fallback(run.start.fallback, progress)
    if len(runs) > 1 and runs[-1].finished:
        publish_comparison(runs, Gates(), runs[0].folder.parent, results)
    return runs


def _sweep_each(
    suite: Suite,
    options: Options,
    backends: Sequence[str],
    executor: Executor,
    jobs: int,
    console: Console,
) -> list[Run]:
    began = monotonic()
    # The slow imports come here, beside the workers' own.
    from bench.report.publish import new_folder
    from bench.report.terminal import show_table
    from bench.runner.brief import make_brief
    from bench.runner.sitting import Sitting

    brief = make_brief(suite, options)
    platforms = [find_platform(backend, executor) for backend in backends]
    shared_s, sittings = monotonic() - began, []
    for platform in platforms:
        began = monotonic()
        sitting = Sitting.checked(brief, platform, executor, jobs, console)
        sittings.append((sitting, monotonic() - began))
    root = Path(options.out) if options.out else new_folder(brief.suite.name)
    folders = [root / name for name in backends] if len(backends) > 1 else [root]
    runs = []
    with ExitStack() as stack:
        writers = [stack.enter_context(open_run(folder)) for folder in folders]
        for subject in sittings[0][0].subjects:
            show_table(subject.table.info, console)
        for (sitting, checking_s), writer in zip(sittings, writers, strict=True):
            sitting.open(writer)
            _warn_of_fallback(sitting.platform.fallback, console)
            sitting.sweep(writer, console, monotonic() - shared_s - checking_s)
            runs.append(writer.run)
            if not writer.run.finished:
                break
    return runs


def _warn_of_fallback(reason: str | None, console: Console) -> None:
    if reason:
        message = f"No usable GPU, so this run is on the CPU: {reason}"
        console.print(message, style="yellow", markup=False, soft_wrap=True)
