"""Writing a history, and showing it in the terminal."""

from pathlib import Path

from rich.console import Console

from bench.errors import InputError
from bench.records.ownership import HISTORY, HISTORY_TABLE, check_replaceable
from bench.report.blocks import Table
from bench.report.console import print_blocks
from bench.report.files import replacing
from bench.report.history.answer import answer
from bench.report.history.page import history_page
from bench.report.history.rows import history_rows
from bench.report.names import with_short_names
from bench.report.publish import name_page
from bench.resources import new_report_folder
from bench.stats.history.history import History, collector_paused


def publish_history(history: History, folder: Path | None, console: Console) -> None:
    page = write_history(history, folder or new_report_folder("history"))
    models = (series.config.model for track in history.tracks for series in track.series)
    print_blocks(with_short_names(answer(history), models), console, wrap=False)
    name_page("History", page, console)


@collector_paused()
def write_history(history: History, folder: Path) -> Path:
    """Returns the page's path. Replaces the files of an earlier history, and no others."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        check_replaceable(folder, [HISTORY, HISTORY_TABLE])
        with replacing(folder) as files:
            files.add_table(HISTORY_TABLE, Table.of(history_rows(history)))
            files.add_page(HISTORY, history_page(history), prefix="history", html=True)
    except OSError as error:
        raise InputError(f"cannot write the history to {folder}: {error.strerror}") from None
    return folder / HISTORY
