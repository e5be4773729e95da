"""A comparison as files: a page, a table of every figure, and a pull-request comment."""

import csv
from collections.abc import Iterator
from pathlib import Path

from bench.comparison import answer, tables
from bench.comparison.compare import Comparison
from bench.comparison.contrast import Contrast
from bench.comparison.plots import plot_models, plot_sizes
from bench.comparison.timing import LEAST_DIFFERENCE_S, SAME_WITHIN
from bench.errors import InputError
from bench.report import markdown as md
from bench.report.wording import counted, listed, seconds, shortened
from bench.tables.csv_out import as_text_cell

PAGE, TABLE, SUMMARY = "comparison.md", "comparison.csv", "summary.md"
NAMED_ROWS = 10

_METHOD = (
    "A speed-up is the baseline's median time over the later run's, so under 1x is a loss. Its 95% "
    "interval, in brackets, covers the noise among samples and between two runs. A model's figure "
    "is the geometric mean of its configurations; equal settings count once, and the overall mean "
    "leaves out the dummy. A verdict of faster or slower also allows for the number of times "
    f"compared and needs a difference of {seconds(LEAST_DIFFERENCE_S)}; same means within "
    f"{SAME_WITHIN:g}x; the rest are inconclusive."
)


def write_comparison(comparison: Comparison, folder: Path) -> Path:
    """Returns the page's path. Replaces the files of an earlier comparison, and no others."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _write_table(comparison, folder / TABLE)
        for name, blocks in (SUMMARY, _summary(comparison)), (PAGE, _page(comparison, folder)):
            (folder / name).write_text(md.document(blocks) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write the comparison to {folder}: {error.strerror}") from None
    return folder / PAGE


def _write_table(comparison: Comparison, path: Path) -> None:
    rows = comparison.rows()
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(rows[0])
        for row in rows:
            writer.writerow(as_text_cell(v) if isinstance(v, str) else v for v in row.values())


def _summary(comparison: Comparison) -> Iterator[str]:
    yield md.heading(3, _title(comparison))
    yield from _gate(comparison)
    for each in comparison.contrasts:
        yield from _answer(each)
        if each.differences:
            yield f"Also different: {listed(d.what for d in each.differences)}."
        if each.finished:
            by_model = tables.by_model(each)
            yield md.folded("By model", md.table(by_model.header, by_model.rows))


def _page(comparison: Comparison, folder: Path) -> Iterator[str]:
    yield md.heading(1, _title(comparison))
    yield from _gate(comparison)
    for each in comparison.contrasts:
        yield from _answer(each)
    for number, each in enumerate(comparison.contrasts, 1):
        several = len(comparison.contrasts) > 1
        if several:
            yield md.heading(2, f"{each.names[1]} against {each.names[0]}")
        yield from _evidence(each, folder, f"-{number}" if several else "", 2 + several)
    if len(comparison.tripped) > NAMED_ROWS:
        yield md.folded("Every row that tripped the gate", md.bullets(comparison.tripped))
    yield md.heading(2, "Method")
    yield _METHOD
    yield md.join(md.link(TABLE, TABLE), "has every figure, unrounded, with each row's notes.")


def _title(comparison: Comparison) -> str:
    later = listed(each.names[1] for each in comparison.contrasts)
    return f"{later} against {comparison.contrasts[0].names[0]}"


def _gate(comparison: Comparison) -> Iterator[str]:
    if verdict := answer.gate_verdict(comparison):
        named = [shortened(line, 300) for line in comparison.tripped[:NAMED_ROWS]]
        rest = len(comparison.tripped) - len(named)
        yield md.bold(verdict)
        yield md.bullets(named + ([f"and {rest:,} more"] if rest else []))
        yield answer.gate_doubts(comparison)


def _answer(each: Contrast) -> Iterator[str]:
    yield md.notice(answer.cautions(each))
    yield md.bold(answer.headline(each))
    yield md.bullets(answer.findings(each))


def _evidence(each: Contrast, folder: Path, suffix: str, level: int) -> Iterator[str]:
    def section(title: str, table: tables.Table, *lead: str) -> list[str]:
        summary = counted(len(table.rows), "row")
        body = md.long_table(summary, table.header, table.rows, left=table.left)
        return [md.heading(level, title), *lead, body] if table.rows else []

    sizes, models = f"comparison-sizes{suffix}.png", f"comparison-models{suffix}.png"
    yield from section(
        "The size at which the GPU wins",
        tables.by_size(each),
        md.image("Speed-up by rows", sizes) if plot_sizes(each, folder / sizes) else "",
        "The smallest measured size from which the GPU is clearly faster, transfers included, at "
        "every size that both runs tried. Finishing where the CPU timed out counts as a win.",
    )
    yield from section(
        "By model",
        tables.by_model(each),
        md.image("Speed-up by model", models) if plot_models(each, folder / models) else "",
    )
    yield from section("Preparation steps", tables.by_step(each))
    yield from section("What differs between the runs", tables.differing(each))
    if not each.differences:
        yield "The runs have the same data, splits, threads, hardware and versions."
    yield from section("Missing or unfinished", tables.unmatched(each))
    yield from section(
        "By configuration",
        tables.by_configuration(each),
        f"Median times without transfer, {each.names[0]} → {each.names[1]}, each with its number "
        "of samples. Δ is the later score less the baseline's.",
    )
