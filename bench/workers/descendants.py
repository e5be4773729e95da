"""Ending a worker together with every process that its models started."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress

import psutil


def kill_with_descendants(pid: int) -> None:
    """Its process group has the orphans, and its descendants those that left the group."""
    descendants = []
    with suppress(psutil.Error):
        descendants = psutil.Process(pid).children(recursive=True)
    for process in descendants:
        with suppress(psutil.Error):
            process.kill()
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def start_watchdog(pid: int, environment: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    """A shell that waits for this process to die, and then kills `pid` with its descendants.

    The worker cannot see to that itself while a model keeps its interpreter locked. POSIX only.
    """
    command = [sys.executable, "-P", "-m", __name__, str(pid)]
    return subprocess.Popen(
        ["/bin/sh", "-c", 'read -r _; exec "$@"', "watchdog", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,
    )


if __name__ == "__main__":
    kill_with_descendants(int(sys.argv[1]))
