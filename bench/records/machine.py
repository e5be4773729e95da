"""The hardware and library versions that a run records."""

import platform
import subprocess
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import psutil

import bench

LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")
_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


def usable_cores() -> int:
    """Physical cores, within the affinity mask and any container limit."""
    import joblib

    usable: int = joblib.cpu_count()
    return min(usable, psutil.cpu_count(logical=False) or usable)


def usable_memory() -> int:
    """In bytes, within any container limit."""
    limit = _CONTAINER_MEMORY.read_text().strip() if _CONTAINER_MEMORY.exists() else ""
    total = psutil.virtual_memory().total
    return min(total, int(limit)) if limit.isdecimal() else total


def system() -> str:
    return f"{platform.system()} {platform.machine()}"


def git_commit() -> str | None:
    """The working folder's, if it is in a repository."""
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "rev-parse", "--verify", "HEAD"]
        return subprocess.run(command, capture_output=True, check=True, text=True).stdout.strip()
    return None


def library_versions() -> dict[str, str]:
    ours = {"fitbench": bench.__version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in LIBRARIES}
