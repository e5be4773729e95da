"""Writing an export's folder: whole or not at all, and never over a file of the user's."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.errors import InputError
from bench.records.ownership import check_unused

CHECKSUMS = ".export.sha256"  # as sha256sum writes them


def check_free(folder: Path, names: Iterable[str]) -> set[str]:
    """Refuses if these would replace the user's files. Gives an earlier export's unchanged ones."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; --out takes a folder")
    ours = set()
    with suppress(OSError, ValueError):
        lines = (line.split("  ") for line in (folder / CHECKSUMS).read_text("ascii").splitlines())
        sums = {name: digest for digest, name in lines}
        files = (
            p for p in folder.iterdir() if p.name in sums and p.is_file() and not p.is_symlink()
        )
        ours = {CHECKSUMS, *(p.name for p in files if _sha256(p.read_bytes()) == sums[p.name])}
    check_unused(folder, [name for name in (*names, CHECKSUMS) if name not in ours])
    return ours


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """An earlier export's files go, even those that this one has no use for."""
    earlier = check_free(folder, files)
    sums = "".join(f"{_sha256(content)}  {name}\n" for name, content in files.items())
    files = {**files, CHECKSUMS: sums.encode()}
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".export-", dir=folder) as staging:
            _swap(folder, Path(staging), files, earlier)
    except BaseException as error:
        for path in made:
            with suppress(OSError):
                path.rmdir()
        if isinstance(error, OSError):
            raise InputError(f"cannot write to {folder}: {error.strerror or error}") from None
        raise


def _swap(folder: Path, staging: Path, files: Mapping[str, bytes], earlier: set[str]) -> None:
    for name, content in files.items():
        (staging / name).write_bytes(content)
    moves = [(folder / name, staging / f"{name}.old") for name in earlier]
    moves += [(staging / name, folder / name) for name in files]
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            done.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(done):
            if not source.exists():
                target.replace(source)
        raise


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
