"""A comparison's page, and its summary for a pull-request comment."""

from dataclasses import replace
from io import StringIO

from bench.report.blocks import Block, Blocks, Bullets, Folded, Link, Section, Table
from bench.report.comparison import charts, gate, tables
from bench.report.comparison.answer import answer
from bench.report.comparison.engines import engine_answer, engine_rows
from bench.report.csv_out import write_csv
from bench.report.timed_rows import timed_rows
from bench.report.values import seconds
from bench.report.wording import challenger, counted, first_few, listed, shortened, total_time
from bench.stats.comparison.compare import Comparison, Contrast
from bench.stats.speedup import MIN_DIFFERENCE_S, SAME_WITHIN

CSV = "comparison.csv"
ENGINES_CSV = "engines.csv"  # after the page's prefix, as its pictures are
MAX_TRIPPED = 10
MAX_DIFFERENCES = 8

_METHOD = (
    "A speed-up is the baseline's median time over the later run's, so under 1x is a loss. Its 95% "
    "interval, in brackets, covers the noise among samples and between two runs. A model's figure "
    "is the geometric mean of its configurations; equal settings count once, and the overall mean "
    "leaves out the dummy. A verdict of faster or slower also allows for the number of times "
    f"compared and needs a difference of {seconds(MIN_DIFFERENCE_S)}; same means within "
    f"{SAME_WITHIN:g}x; the rest are inconclusive."
)


def comparison_summary(comparison: Comparison) -> Section:
    blocks = [*_gate(comparison), *engine_answer(comparison)]
    for each in comparison.contrasts:
        blocks += answer(each)
        if each.differences:
            names = first_few([*map(tables.difference_name, each.differences)], MAX_DIFFERENCES)
            blocks.append(f"Also different: {'; '.join(names)}.")
        blocks.append(Folded("By model", [tables.by_model(each)]))
    return Section(_title(comparison), blocks)


def comparison_page(comparison: Comparison) -> Section:
    blocks, contrasts = [*_gate(comparison), *engine_answer(comparison)], comparison.contrasts
    for each in contrasts:
        blocks += answer(each)
    if len(contrasts) == 1:
        blocks += _evidence(contrasts[0], "")
    else:
        for number, each in enumerate(contrasts, 1):
            title = f"{each.names[1]} against {each.names[0]}"
            blocks.append(Section(title, list(_evidence(each, str(number)))))
    if len(comparison.tripped) > MAX_TRIPPED:
        every = Bullets(gate.tripped_lines(comparison))
        blocks.append(Folded("Every row that tripped the gate", [every]))
    figures = Link(CSV, CSV), "has every figure, unrounded, with each row's notes."
    return Section(
        _title(comparison),
        [*blocks, Section("Method", [_METHOD, figures, *_engine_method(comparison)])],
    )


def _engine_method(comparison: Comparison) -> Blocks:
    if comparison.engines:
        write_csv(Table.of(engine_rows(comparison)), text := StringIO())
        yield (
            "An engine is the fastest if each other one is shown to be slower, on the "
            "configurations that both ran, at the largest size. Its speed-up is over the first "
            "run's engine or, if it is that, over the runner-up. Δ is the largest change in score.",
            Link("A CSV file", ENGINES_CSV, text.getvalue()),
            "sets every engine against every other.",
        )


def _title(comparison: Comparison) -> str:
    later = listed(each.names[1] for each in comparison.contrasts)
    return f"{later} against {comparison.contrasts[0].names[0]}"


def _gate(comparison: Comparison) -> list[Block]:
    lines = [shortened(line, 300) for line in gate.tripped_lines(comparison)]
    return [
        gate.verdict(comparison),
        Bullets(first_few(lines, MAX_TRIPPED)),
        gate.doubts(comparison),
    ]


def _evidence(each: Contrast, number: str) -> Blocks:
    def section(title: str, table: Table, *lead: Block) -> Section:
        folding = replace(table, summary=counted(len(table.rows), "row"))
        return Section(title, [*lead, folding] if table.rows else [])

    winner, other = challenger(each)
    yield section(
        f"The size at which {winner} wins",
        tables.by_size(each),
        *charts.by_size(each, f"sizes {number}"),
        f"The smallest measured size from which {winner} is clearly faster over "
        f"{total_time(each)}, at every size that both runs tried. Finishing well within the limit "
        f"where {other} timed out counts as a win.",
    )
    yield section("By model", tables.by_model(each), *charts.by_model(each, f"models {number}"))
    yield section("Preparation steps", tables.by_step(each))
    yield section("What differs between the runs", tables.differing(each))
    if not each.differences:
        yield "The runs have the same data, splits, threads, hardware and versions."
    yield section("Missing or unfinished", tables.unmatched(each))
    yield section(
        "By configuration",
        tables.by_configuration(each),
        f"Median times without transfer, {each.names[0]} → {each.names[1]}, each with its number "
        "of samples. Δ is the later score less the baseline's.",
        _predicted_rows(each),
    )


def _predicted_rows(each: Contrast) -> str:
    sizes = {(p.dataset, p.config.rows): p.sides for p in each.finished if p.sides}
    sides = (zip((each.before, each.after), both, strict=True) for both in sizes.values())
    rows = {timed_rows(*side).get("predict") for both in sides for side in both}
    count = f": {next(iter(rows))}" if len(rows) == 1 and None not in rows else ""
    return f"A predict time is for all the test rows of one split{count}."
