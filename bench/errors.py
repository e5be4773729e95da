"""Errors that the user can mend, and their wording."""

from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input or usage. The message is one line that names the cause."""

    exit_status = 2


class PinnedEngineError(InputError):
    """An engine that was asked for by name cannot run here."""

    exit_status = 3


class DataUnavailableError(InputError):
    """A data set must be downloaded and cannot be. A study skips that experiment."""


class WorkersLostError(ChildProcessError):
    """No worker can be started or reached any more. A sweep ends with what it has."""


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
    text = type(error).__name__
    with suppress(Exception):  # a user's own exception may fail to describe itself
        text += f": {error}"
    return encodable(" ".join(text.split()).removesuffix(":"))[:500]


def encodable(text: str) -> str:
    """With escapes for what UTF-8 cannot hold, such as the stray bytes of a file's name."""
    return text.encode("utf-8", "backslashreplace").decode()
