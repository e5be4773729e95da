"""The report of a run over many tables."""

import numpy as np

from benchmarks.processes import fitbench, size
from tests.stats.made_up_tables import by_chance, saved


def test_report_of_many_tables(benchmark, tmp_path):
    settings = {f"model_{number}": 3 for number in range(size(16, 3))}
    saved(by_chance(tmp_path, np.random.default_rng(0), size(50, 6), settings))
    benchmark.pedantic(fitbench, ("report", tmp_path), rounds=size(3, 1))
    assert sum(file.stat().st_size for file in tmp_path.glob("report.*")) < 2e6
