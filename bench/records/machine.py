"""The hardware and library versions that a run records."""

import platform
import subprocess
from contextlib import suppress
from importlib.metadata import version

import psutil

import bench

LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")


def usable_cores() -> int:
    """Physical cores, within the affinity mask and any container limit."""
    import joblib

    usable: int = joblib.cpu_count()
    return min(usable, psutil.cpu_count(logical=False) or usable)


def system() -> str:
    return f"{platform.system()} {platform.machine()}"


def git_commit() -> str | None:
    """The commit of the working folder, if that is in a git repository."""
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "rev-parse", "--verify", "HEAD"]
        return subprocess.run(command, capture_output=True, check=True, text=True).stdout.strip()
    return None


def library_versions() -> dict[str, str]:
    ours = {"fitbench": bench.__version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in LIBRARIES}
