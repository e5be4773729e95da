import pytest

from bench.records.schema import Usage
from bench.report.comparison.answer import answer
from bench.report.csv_tables import comparison_rows
from bench.stats.comparison.compare import compare_runs
from bench.stats.comparison.gates import Gates
from tests.stats.made_up_runs import MadeUpRun


def timed(wall, cpu, own=None, waited=0.0):
    usage = Usage(*(round(s * 1e6) for s in (cpu, cpu if own is None else own, waited)))
    return {"fit_s": (wall,) * 3, "fit_usage": (usage,) * 3}


ALONE, KEPT_WAITING = timed(1.0, 1.0), timed(3.0, 1.0, waited=2.0)
THREADED = timed(1.0, 2.0, own=0.1)


@pytest.mark.parametrize(
    ("before", "after", "neighbour", "basis", "speedup"),
    [
        (ALONE, KEPT_WAITING, ALONE, "time less waiting", 1),
        (KEPT_WAITING, timed(2.0, 2.0), ALONE, "time less waiting", 0.5),
        (ALONE, timed(4.0, 1.0, waited=2.0), ALONE, "time less waiting", 0.5),  # it sleeps
        (ALONE, timed(2.0, 1.0), ALONE, "wall time", 0.5),  # it sleeps
        (THREADED, timed(3.0, 2.0, own=0.1), KEPT_WAITING, "CPU time", 1),
        (THREADED, timed(6.0, 4.0, own=0.1), KEPT_WAITING, "CPU time", 0.5),
        (THREADED, timed(2.0, 2.0), ALONE, "wall time", 0.5),  # it lost its threads
        ({"fit_s": (1.5,) * 3}, KEPT_WAITING, ALONE, "wall time", 0.5),
    ],
)
def test_waiting_for_a_core_is_not_a_slow_down(tmp_path, before, after, neighbour, basis, speedup):
    old = MadeUpRun(tmp_path / "old").add("knn", **before).add("svm", **ALONE)
    new = MadeUpRun(tmp_path / "new").add("knn", **after).add("svm", **neighbour)
    comparison = compare_runs([old.save(), new.save()], Gates(slower=1.3))
    row = comparison_rows(comparison)[0]
    assert (row["fit_speedup_of"], row["fit_speedup"]) == (basis, speedup)
    assert len(comparison.tripped) == (speedup < 1)


def test_threads_that_spin_on_a_busy_machine_prove_nothing(tmp_path):
    old = MadeUpRun(tmp_path / "old").add("knn", threads=2, **timed(1.0, 2.0, own=1.0))
    new = MadeUpRun(tmp_path / "new").add("knn", threads=2, **timed(9.0, 6.0, own=3.0, waited=6.0))
    comparison = compare_runs([old.save(), new.save()], Gates(slower=1.3))
    assert comparison_rows(comparison)[0]["fit_verdict"] == "inconclusive"


def test_backends_are_compared_by_wall_time_with_a_warning(tmp_path):
    cpu = MadeUpRun(tmp_path / "cpu").add("knn", **KEPT_WAITING)
    gpu = MadeUpRun(tmp_path / "gpu", backend="gpu").add("knn", **ALONE)
    comparison = compare_runs([cpu.save(), gpu.save()], Gates())
    assert comparison_rows(comparison)[0]["fit_speedup"] == 3
    assert answer(comparison.contrasts[0])[0].items == [
        "The machine was busy: models waited for a core 67% of the time in cpu."
    ]
