"""What `list` shows."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from backends.models import MODELS
from bench import resources
from bench.read.sources import BUILT_IN
from bench.suite.load import load_suite, shipped


def show_lists(console: Console) -> None:
    sections = {
        "Suites": {name: load_suite(resources.folder("suites") / name).title for name in shipped()},
        "Models": {
            name: model.summary + ("" if model.regressor else " (classes only)")
            for name, model in MODELS.items()
        },
        "Data sets": {name: data.summary for name, data in BUILT_IN.items()},
    }
    for title, entries in sections.items():
        console.print(title, style="bold")
        console.print(two_columns({f"  {name}": text for name, text in entries.items()}), "")


def two_columns(entries: dict[str, str]) -> Table:
    grid = Table.grid(padding=(0, 2))
    for name, text in entries.items():
        grid.add_row(Text(name), Text(text))
    return grid
