"""Where the Python interface prints."""

from rich.console import Console


def in_notebook() -> bool:
    return Console().is_jupyter


def messages_console(*, quiet: bool) -> Console:
    return Console(stderr=True, quiet=quiet, highlight=False)


def results_console(*, quiet: bool) -> Console:
    """Silent in a notebook, where each of its lines would be an output; a view shows them there."""
    return Console(quiet=quiet or in_notebook(), highlight=False)
