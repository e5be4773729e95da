"""The command line. Each command imports what it needs, so that --help answers at once."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bench.errors import InputError
from bench.options import Options
from bench.startup import INTERRUPTED, interrupt, run_command
from bench.workers.accelerators import remove_accelerators

if TYPE_CHECKING:
    from rich.console import Console

FAILED = 1

app = typer.Typer(
    help="fitbench: time tabular models beside their scores, on the GPU or the CPU.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _option(value: str, text: str) -> Any:
    return typer.Option(metavar=value, help=text, show_default=False)


RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]


@app.command()
def run(
    suite: Annotated[
        str | None,
        _option("NAME|PATH", "A name, TOML file or folder. Default: quick; for your table, auto."),
    ] = None,
    backend: Annotated[
        str, _option("NAME[,...]", "auto (default), gpu, cpu or an engine. Several are compared.")
    ] = "auto",
    data: Annotated[
        str | None, _option("NAME|PATH", "A built-in set, your table, or a folder of them.")
    ] = None,
    target: Annotated[str | None, _option("COLUMN", "To predict; or TABLE=COLUMN,...")] = None,
    task: Annotated[str | None, _option("KIND", "classification or regression.")] = None,
    positive: Annotated[str | None, _option("LABEL", "The positive one of two classes.")] = None,
    drop: Annotated[str | None, _option("A,B", "Columns to leave out.")] = None,
    keep: Annotated[
        str | None, _option("A,B", "Columns to use, though they look like ids.")
    ] = None,
    types: Annotated[
        str | None, _option("A=TYPE,...", "number, category, text, date or boolean.")
    ] = None,
    models: Annotated[str | None, _option("A,B", "Catalogue names, or module:Class.")] = None,
    pca: Annotated[str | None, _option("2,8,none", "PCA sizes.")] = None,
    rows: Annotated[str | None, _option("N|all", "At most N rows, as a seeded sample.")] = None,
    threads: Annotated[str | None, _option("1,2,4", "Time each model at each count.")] = None,
    batch_sizes: Annotated[
        str | None, _option("1,100,10000", "Time prediction from raw rows at each size.")
    ] = None,
    permutations: Annotated[
        int | None, _option("N", "Of each column, for its importance; 0 for none.")
    ] = None,
    metric: Annotated[str | None, _option("NAME", "To rank by. Default: f1, or r2.")] = None,
    weight: Annotated[str | None, _option("COLUMN", "Each row's weight.")] = None,
    folds: Annotated[int | None, _option("K", "Cross-validate in K folds.")] = None,
    seed: Annotated[int | None, _option("N", "For the splits and the models.")] = None,
    group: Annotated[str | None, _option("COLUMN|none", "Keep its equal rows on one side.")] = None,
    time: Annotated[str | None, _option("COLUMN|none", "Train on its past.")] = None,
    budget: Annotated[str | None, _option("SECONDS|none", "For the whole command.")] = None,
    out: Annotated[
        Path | None, _option("DIR", "The run's folder. One that exists resumes.")
    ] = None,
    jobs: Annotated[int | None, _option("N", "Cases side by side. Default: one a core.")] = None,
    timeout: Annotated[float | None, _option("SECONDS", "For each case. Default: 900.")] = None,
    repeats: Annotated[int, _option("N", "Time each case at least N times a split.")] = 1,
    scheduler: Annotated[str | None, _option("ADDRESS", "Run on this Dask cluster.")] = None,
) -> None:
    """Sweep a suite and write its report."""
    options = Options(**locals())
    from bench.api.running import run_and_report
    from bench.stats.summary import has_failures

    signal.signal(signal.SIGTERM, interrupt)
    runs = run_and_report(options, _console(stderr=True), _console())
    if not runs[-1].finished:
        folder = runs[0].folder.parent if "," in backend else runs[0].folder
        cause = f"error: {runs[-1].failure}" if runs[-1].failure else "Interrupted"
        print(f"{cause}. The same command with --out {folder} resumes.", file=sys.stderr)
        raise typer.Exit(FAILED if runs[-1].failure else INTERRUPTED)
    raise typer.Exit(FAILED if any(map(has_failures, runs)) else 0)


@app.command()
def compare(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN_A RUN_B...", help="RUN_A is the baseline.")
    ],
    out: Annotated[Path | None, _option("DIR", "Default: a new folder under reports/.")] = None,
    fail_if_slower: Annotated[float | None, _option("RATIO", "Exit 1 past this, as 1.3.")] = None,
    fail_if_worse: Annotated[float | None, _option("DELTA", "Exit 1 past this, as 0.01.")] = None,
) -> None:
    """Compare the speed and scores of two or more runs."""
    from bench.records.store import load_run
    from bench.report.publish import publish_comparison
    from bench.stats.comparison.gates import Gates

    gates = Gates(fail_if_slower, fail_if_worse)
    comparison = publish_comparison([load_run(folder) for folder in runs], gates, out, _console())
    raise typer.Exit(FAILED if comparison.tripped else 0)


@app.command()
def history(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Runs, or their folder.")],
    out: Annotated[Path | None, _option("DIR", "Default: a new folder under reports/.")] = None,
    keep_order: Annotated[
        bool, typer.Option("--keep-order", help="As given, and not by commit or start.")
    ] = False,
) -> None:
    """Draw times and scores over many runs, and name the run at which each step happened."""
    from bench.report.history.publish import publish_history
    from bench.stats.history.history import History

    publish_history(History(runs, keep_order=keep_order), out, _console())


@app.command()
def report(
    run: RunFolder,
    rank_by: Annotated[str | None, _option("METRIC", "Such as accuracy, f1 or r2.")] = None,
    max_fit: Annotated[float | None, _option("SECONDS", "Choose within this fit time.")] = None,
    max_predict: Annotated[float | None, _option("SECONDS", "And this predict time.")] = None,
    max_latency: Annotated[float | None, _option("SECONDS", "And this for one raw row.")] = None,
) -> None:
    """Render a run's report again from its records."""
    from bench.records.store import load_run
    from bench.report.publish import publish_run
    from bench.stats.choice import Question

    publish_run(load_run(run), _console(), Question(rank_by, max_fit, max_predict, max_latency))


OneOfSeveral = Annotated[str | None, _option("NAME", "Which, if the run has several.")]
Row = Annotated[int | None, _option("N", "Use this row of results.csv.")]
Best = Annotated[
    bool, typer.Option("--best", help="Use the best model, even if another is recommended.")
]
TrainingData = Annotated[str | None, _option("FILE", "The training data, if it has moved.")]


@app.command("predict")
def predict_rows(
    run: RunFolder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The rows to predict.")],
    proba: Annotated[bool, typer.Option("--proba", help="Add each class's probability.")] = False,
    experiment: OneOfSeveral = None,
    target: OneOfSeveral = None,
    row: Row = None,
    best: Best = False,
    spread: Annotated[
        bool, typer.Option("--spread", help="Show the movement over hold-outs.")
    ] = False,
    data: TrainingData = None,
    backend: Annotated[str | None, _option("NAME", "Default: the run's.")] = None,
) -> None:
    """Refit a run's recommended model, and write its predictions as CSV to standard output."""
    remove_accelerators()  # the model is refitted in this process
    from contextlib import redirect_stdout

    from bench.records.store import load_run
    from bench.refit.predict import PredictOptions, predicted_rows
    from bench.report.csv_out import write_rows
    from bench.report.progress import TerminalProgress

    options = PredictOptions(
        experiment, target, row, best, data, spread=spread, proba=proba, backend=backend
    )
    progress, out = TerminalProgress(_console(stderr=True)), sys.stdout
    with redirect_stdout(sys.stderr):  # a model may print
        write_rows(predicted_rows(load_run(run), file, options, progress), out)
    out.flush()  # here, where a full disk is reported


@app.command()
def export(
    run: RunFolder,
    out: Annotated[Path, _option("DIR", "The folder to write.")],
    experiment: OneOfSeveral = None,
    target: OneOfSeveral = None,
    row: Row = None,
    best: Best = False,
    data: TrainingData = None,
) -> None:
    """Refit a run's recommended model, and write model.joblib and a train.py that rebuilds it."""
    remove_accelerators()
    from bench.records.store import load_run
    from bench.refit.choice import Choice
    from bench.refit.export import export_model
    from bench.report.progress import TerminalProgress

    signal.signal(signal.SIGTERM, interrupt)
    choice = Choice(experiment, target, row, best, data)
    print(export_model(load_run(run), out, choice, TerminalProgress(_console(stderr=True))))


@app.command("list")
def list_all() -> None:
    """List the suites, models and data sets."""
    from bench.report.console import print_blocks
    from bench.report.listing import listing

    print_blocks(listing(), _console())


@app.command()
def doctor() -> None:
    """Show the hardware and engines found, and check each GPU engine against scikit-learn."""
    from bench.doctor import examine

    raise typer.Exit(0 if examine(_console()) else FAILED)


def main() -> None:
    run_command(_dispatch)


def _dispatch() -> None:
    try:
        app(prog_name="python -m bench" if sys.argv[0].endswith("__main__.py") else None)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        advice = ". Finished cases are kept; the same --out resumes" if sys.argv[1] == "run" else ""
        print(f"error: {error}{advice}", file=sys.stderr)
        sys.exit(FAILED)


def _console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, highlight=False)
