"""Verdicts kept in the user's cache folder, for one engine, device and set of versions."""

import hashlib
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

import backends
from backends.engines import EngineSpec
from bench.parity.check import Check, Verdict


class VerdictCache:
    """One that cannot be read or written only means that the checks run again."""

    def __init__(self, spec: EngineSpec, device: str, versions: Mapping[str, str]) -> None:
        setup = repr((spec.path, device, sorted(versions.items()), _code_digest()))
        root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        name = f"{spec.name}-{hashlib.sha256(setup.encode()).hexdigest()[:16]}"
        self._folder = Path(root, "fitbench", "parity", name)

    def get(self, check: Check) -> Verdict | None:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._path(check).read_bytes(), type=Verdict)
        return None

    def put(self, check: Check, verdict: Verdict) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._path(check).write_bytes(msgspec.json.encode(verdict))

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, check: Check) -> Path:
        parts = check.name, check.target, "sparse" if check.sparse else None, check.dtype
        return self._folder / f"{'-'.join(filter(None, parts)).replace(' ', '-')}.json"


@cache
def _code_digest() -> str:
    """Of the engines and the checks: installs from different commits share a version number."""
    folders = Path(backends.__file__).parent, Path(__file__).parent
    files = sorted(file for folder in folders for file in folder.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
