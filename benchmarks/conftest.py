import os
from pathlib import Path

import pytest

TARGETS_TABLE = pytest.StashKey()


def pytest_addoption(parser):
    group = parser.getgroup("GPU targets")
    group.addoption(
        "--table",
        type=Path,
        default=os.environ.get("FITBENCH_BENCHMARK_TABLE"),
        help="write the table here as Markdown, after each job",
    )
    group.addoption("--no-cpu-baselines", action="store_true", help="time the GPU sides only")
    group.addoption(
        "--uncut", action="store_true", help="run whole jobs, on which the CPU takes many minutes"
    )


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    if table := config.stash.get(TARGETS_TABLE, None):
        terminalreporter.section("GPU targets")
        terminalreporter.write(table.markdown())
