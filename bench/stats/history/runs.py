"""Finding a history's runs, and putting them in order."""

import hashlib
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

from bench.errors import InputError
from bench.records.run import Run
from bench.records.store import RECORDS, load_run

Order: TypeAlias = Literal["commit", "time", "given"]

# Deep enough for a folder of days, of runs, of backends.
MAX_DEPTH = 3


def gather(given: Sequence[Path | Run]) -> tuple[list[Run], list[str]]:
    """Each run once, from its folder or one above it; and why anything was left out."""
    runs: dict[bytes, Run] = {}
    left_out = []
    for each in given:
        if isinstance(each, Path) and not each.exists():
            raise InputError(f"{each} does not exist")
        found = [each] if isinstance(each, Run) else list(_folders(each, MAX_DEPTH))
        if not found:
            left_out.append(f"{each} holds no run")
        for source in found:
            try:
                run = source if isinstance(source, Run) else load_run(source)
                # A copy would count as a second measurement, with no noise.
                content = hashlib.sha256((run.folder / RECORDS).read_bytes()).digest()
            except (InputError, OSError) as error:
                left_out.append(str(error))
                continue
            first = runs.setdefault(content, run)
            if first.folder.resolve() != run.folder.resolve():
                left_out.append(f"{run.folder} is a copy of {first.folder}")
    if not runs:
        raise InputError(left_out[0] if left_out else "history needs runs, or a folder of them")
    return list(runs.values()), left_out


def in_order(runs: Sequence[Run]) -> tuple[list[Run], Order]:
    """By commit where git knows them, since an old one may be measured late; else by start."""
    by_time = sorted(runs, key=lambda run: (run.starts[0].started, _naturally(run.folder)))
    places = _ancestry({run.start.commit or "" for run in runs}, runs[0].folder)
    if len(places) < 2:
        return by_time, "time"
    # A run of an unknown commit stays after the run that started before it.
    place, keys = -1, []
    for index, run in enumerate(by_time):
        place = places.get(run.start.commit or "", place)
        keys.append((place, index))
    return [by_time[index] for _, index in sorted(keys)], "commit"


def _folders(folder: Path, depth: int) -> Iterator[Path]:
    if (folder / RECORDS).exists():
        yield folder
    elif depth:
        for inner in sorted(folder.glob("[!.]*/"), key=_naturally):
            yield from _folders(inner, depth - 1)


def _naturally(folder: Path) -> list[str | int]:
    """A sort key that puts run2 before run10."""
    parts = re.split(r"([0-9]+)", str(folder))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _ancestry(commits: set[str], folder: Path) -> dict[str, int]:
    """Each commit's place, parents first, in the repository here or around the runs."""
    hashes = sorted(commit for commit in commits if re.fullmatch("[0-9a-f]{40,64}", commit))
    command = ["git", "rev-list", "--date-order", "--reverse", "--ignore-missing", "--stdin"]
    known: dict[str, int] = {}
    for where in (Path(), folder) if len(hashes) > 1 else ():
        with suppress(OSError):
            done = subprocess.run(
                command, cwd=where, input="\n".join(hashes), capture_output=True, text=True
            )
            places = {c: place for place, c in enumerate(done.stdout.split()) if c in commits}
            known = max(known, places, key=len)
    return known
