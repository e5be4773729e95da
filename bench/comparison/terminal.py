"""A comparison in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bench.comparison import answer, tables
from bench.comparison.compare import Comparison
from bench.report.markdown import one_line

NAMED_ROWS = 50


def show_comparison(comparison: Comparison, console: Console) -> None:
    """The evidence first and the verdict last, where the eye is left."""

    def say(words: str, style: str = "") -> None:
        if words:
            console.print(Text(one_line(words), style), soft_wrap=True)

    for each in comparison.contrasts:
        by_model = tables.by_model(each, intervals=False)
        for table in tables.differing(each), by_model:
            if table.rows:
                console.print(_rich(table))
        for caution in answer.cautions(each):
            say(caution, "yellow")
        say(answer.headline(each), "bold")
        for finding in answer.findings(each):
            say(f"- {finding}")
    say(answer.gate_doubts(comparison), "yellow")
    say(answer.gate_verdict(comparison), "bold red" if comparison.tripped else "bold green")
    for line in comparison.tripped[:NAMED_ROWS]:
        say(f"- {line}", "red")
    if len(comparison.tripped) > NAMED_ROWS:
        say(f"- and {len(comparison.tripped) - NAMED_ROWS:,} more, named in comparison.md", "red")


def _rich(table: tables.Table) -> Table:
    shown = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(table.header):
        text = index < table.left
        shown.add_column(
            Text(one_line(title)), justify="left" if text else "right", overflow="fold"
        )
    for row in table.rows:
        shown.add_row(*(Text(one_line(cell)) for cell in row))
    return shown
