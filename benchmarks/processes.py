"""Timing whole processes, start-up and report included."""

import os
import subprocess
import sys

from tests.harness.commands import ENVIRONMENT, ROOT

TINY = os.environ.get("FITBENCH_BENCHMARK") == "tiny"


def size(full, tiny):
    """CI runs each benchmark at a size that only shows that it works."""
    return tiny if TINY else full


def python(*arguments, cwd=None, executable=sys.executable, timeout=None):
    done = subprocess.run(
        [executable, *map(str, arguments)],
        # Another Python must not find this one's packages.
        env=ENVIRONMENT | ({} if executable == sys.executable else {"PYTHONPATH": str(ROOT)}),
        cwd=cwd,
        timeout=timeout,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def fitbench(*arguments, cwd=None):
    return python("-m", "bench", *arguments, cwd=cwd)
