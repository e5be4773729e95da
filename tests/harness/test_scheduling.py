"""Which cases share the machine, and which folds stay in the cache."""

import json
import os
import tempfile
from contextlib import closing
from itertools import combinations
from pathlib import Path

import pytest
from rich.console import Console

import bench
from backends.engines import REFERENCE
from bench.dataset.build import build_table
from bench.options import Options
from bench.read.sources import read_source
from bench.records import machine
from bench.records.schema import Fold, Prepared
from bench.report.progress import TerminalProgress
from bench.runner import datasets, fold_cache, scheduler
from bench.runner.datasets import Dataset
from bench.runner.pool import worker_pool
from bench.runner.run import run_suite
from bench.suite.load import convert
from bench.workers import process
from bench.workers.local import LocalExecutor
from bench.workers.tasks import Ended, Task
from tests.harness.commands import write_suite

CORES = 3
SPY = """
import json
from sklearn.dummy import DummyClassifier
from threadpoolctl import threadpool_info

class Spy(DummyClassifier):
    def __init__(self, n_jobs=None):
        super().__init__()
        self.n_jobs = n_jobs

    def fit(self, x, y):
        pools = [p["num_threads"] for p in threadpool_info() if p["user_api"] == "openmp"]
        open("seen.json", "w").write(json.dumps([self.n_jobs, sorted(set(pools))]))
        return super().fit(x, y)
"""


def test_a_threaded_model_gets_every_core_and_runs_alone(here, monkeypatch):
    monkeypatch.setattr(machine, "usable_cores", lambda: CORES)
    busy_with, dispatch = [], LocalExecutor._dispatch

    def watched(executor, task):
        if started := dispatch(executor, task):
            jobs = [getattr(each.job, "setup", None) for each in executor._busy()]
            busy_with.append([setup.model.name for setup in jobs if setup])
        return started

    monkeypatch.setattr(LocalExecutor, "_dispatch", watched)
    Path("spy.py").write_text(SPY)
    models = (
        '[[models]]\nname = "random_forest"\ngrid = { n_estimators = 20, max_depth = [2, 3] }\n'
        '[[models]]\nname = "spy:Spy"\n[[models]]\nname = "svm"\ngrid = { C = [1, 2, 3, 4] }'
    )
    suite = write_suite(models, data='data = "adult-train"\ntarget = "income"\nrows = 3000\n')
    rows = bench.run(suite, backend="cpu", quiet=True)
    threads = rows.groupby("model")["threads"].unique().map(list).to_dict()
    assert threads == {"dummy": [1], "svm": [1], "random_forest": [CORES], "spy:Spy": [CORES]}
    assert json.loads(Path("seen.json").read_text()) == [CORES, [CORES]]
    together = {pair for names in busy_with for pair in combinations(sorted(names), 2)}
    assert ("svm", "svm") in together
    assert {name for pair in together for name in pair} <= {"svm", "dummy"}


def test_nothing_starts_beside_a_threaded_task():
    def report(_shared, name, threads):
        yield name, threads

    with closing(LocalExecutor(2, CORES, ())) as executor:
        names = ["single", "threaded", "single", "single"]
        tasks = [Task(report, None, name, threaded=name == "threaded") for name in names]
        events = [(tasks.index(task), event) for task, event in executor.run(tasks)]
    assert events[:4] == [(0, ("single", 1)), (0, Ended()), (1, ("threaded", CORES)), (1, Ended())]


def test_a_dead_worker_s_temporary_files_go_at_once():
    def litter(*_):
        yield Path(tempfile.mkdtemp())
        os._exit(1)

    with closing(LocalExecutor(1, 1, ())) as executor:
        folder, ended = (event for _, event in executor.run([Task(litter, None, None)]))
        assert ended.failure and not folder.exists()


@pytest.mark.parametrize(("needed", "setting"), [(0, "1"), (1 << 62, "0")])
def test_headers_are_precompiled_only_if_there_is_room(monkeypatch, needed, setting):
    def report(*_):
        yield [os.environ["CUPY_NVRTC_USE_PCH"]]

    monkeypatch.delenv("CUPY_NVRTC_USE_PCH", raising=False)
    monkeypatch.setattr(process, "HEADERS_BYTES", needed)
    with closing(LocalExecutor(1, 1, ())) as executor:
        assert next(executor.run([Task(report, None, None)]))[1] == [setting]


@pytest.fixture
def folds():
    experiment = convert({"data": "boston", "target": "MEDV", "models": [{"name": "tree"}]}, "test")
    dataset = Dataset(experiment, build_table(read_source("boston"), experiment, "MEDV"))
    settings = experiment.preprocessing()
    return [fold_cache.FoldKey(dataset, 506, Fold(seed=seed), settings) for seed in range(5)]


def test_the_fold_cache_evicts_only_to_stay_within_its_size(folds, monkeypatch):
    monkeypatch.setattr(fold_cache, "CACHE_BYTES", 2 * folds[0].size_bytes)
    assert list(fold_cache.batches(folds)) == [folds[:2], folds[2:4], folds[4:]]
    events = []
    with closing(LocalExecutor(1, 1, ())) as executor:
        cache = fold_cache.FoldCache(executor, [REFERENCE])

        def held_after(*wanted):
            assert cache.fill([folds[n] for n in wanted], events.append) == {}
            return {key.fold.seed: Path(handle) for key, handle in cache.handles.items()}

        assert held_after(0).keys() == {0}
        first = held_after(1)
        assert first.keys() == {0, 1}
        second = held_after(1, 2)
        assert second.keys() == {1, 2} and second[1] == first[1]
        assert not first[0].exists() and second[1].exists()
        assert held_after(0).keys() == {0}
    assert [event.fold.seed for event in events if isinstance(event, Prepared)] == [0, 1, 2, 0]


class Counting(TerminalProgress):
    def cases_done(self, count):
        self.totals = getattr(self, "totals", [])
        self.totals.append(self._total)
        super().cases_done(count)


def test_a_large_grid_starts_before_all_of_it_is_planned(here, monkeypatch):
    monkeypatch.setattr(scheduler, "PLANNED_AT_ONCE", 5)
    recorded_at, plan = [], scheduler.Scheduler._plan

    def watched(self, dataset, cases):
        recorded_at.append(len(self.writer.run.cases(dataset.key)))
        return plan(self, dataset, cases)

    monkeypatch.setattr(scheduler.Scheduler, "_plan", watched)
    grid = '[[models]]\nname = "tree"\ngrid = { max_depth = [1, 2, 3, 4, 5, 6, 6] }'
    suite = write_suite(f"diagnostics = false\nsplit.folds = 2\n{grid}")
    options = Options(suite=suite, backend="cpu", jobs=1)
    with worker_pool(options) as executor:
        run_suite(options, executor, progress := Counting(Console(quiet=True)), 0)
    assert recorded_at == [0, 5, 10]
    assert (progress.totals[0], progress.totals[-1], progress._done) == (16, 14, 14)


def test_a_grid_whose_records_would_not_fit_in_memory_is_refused(here, monkeypatch):
    monkeypatch.setattr(datasets, "usable_memory", lambda: 2 << 30)
    grid = "{ max_depth = { from = 1, to = 300 }, min_samples_leaf = { from = 1, to = 100 } }"
    suite = write_suite(f'split.folds = 10\n[[models]]\nname = "tree"\ngrid = {grid}')
    with pytest.raises(bench.InputError, match=r"300,010 cases need about 2\.4 GB"):
        bench.run(suite, backend="cpu", quiet=True)
