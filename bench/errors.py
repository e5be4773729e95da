"""Errors that the user can mend, each with its exit status."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or usage. The message is one line that names the cause."""

    exit_status = 2


class PinnedEngineError(InputError):
    """An engine that was asked for by name cannot run here."""

    exit_status = 3


class DataUnavailableError(InputError):
    """A data set must be downloaded and cannot be. A study skips that experiment."""


def unknown(kind: str, name: object, choices: Iterable[str], where: str = "") -> InputError:
    """An error for a name that is not among `choices`, which offers the nearest of them."""
    spellings = {choice.casefold(): choice for choice in choices}
    wanted = str(name).casefold()
    near = get_close_matches(wanted, spellings, 3)
    shown = near or get_close_matches(wanted, spellings, 16, cutoff=0)
    offer = ", ".join(repr(spellings[choice]) for choice in shown)
    advice = f"did you mean {offer}?" if near else f"the nearest are {offer}"
    return InputError(f"unknown {kind} {name!r}{where and f' {where}'}; {advice}")


def describe(error: BaseException) -> str:
    """One line, fit for a row's note."""
    return " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")[:500]
