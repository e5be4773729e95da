"""The rules of measurement, on a fake clock and a fake device that finishes late."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backends.engines import REFERENCE
from backends.interface import Request, SetupCounts, Shape
from backends.models import MODELS, catalogue_entry
from backends.sklearn_engine import SklearnEngine
from bench.measure import trial, warm_up
from bench.measure.clock import Clock, RepeatBudget, Repeats
from bench.measure.fit import FitJob, Spent, run_fit
from bench.records.schema import Case, Config, Fold
from tests.harness.inputs import adult_inputs


class LateDevice(SklearnEngine):
    """Calls return at once; time passes only when the queued work is waited for."""

    backend = "gpu"

    def __init__(self):
        super().__init__()
        self.time = self.queued = 0.0
        self.compiled, self.made, self.allocations = False, [], 0

    def synchronise(self):
        self.time, self.queued = self.time + self.queued, 0.0

    def setup_counts(self):
        return SetupCounts(int(self.compiled), self.allocations)

    def to_device(self, array):
        self.queued += 1000
        return array

    def estimator(self, request):
        self.made.append(LateForest(self, request.params.get("n_estimators", 100)))
        return self.made[-1]


class LateForest:
    """A second for each tree, half a second to predict, and an hour to compile."""

    def __init__(self, device, n_estimators):
        self.device, self.n_estimators, self.grown, self.fits = device, n_estimators, 0, 0

    def set_params(self, **params):
        vars(self).update(params)
        return self

    def fit(self, x, y):
        self.device.queued += self.n_estimators - self.grown + 3600 * (not self.device.compiled)
        self.device.compiled, self.grown, self.fits = True, self.n_estimators, self.fits + 1

    def predict(self, x):
        self.device.queued += 0.5
        return np.zeros(len(x), np.int32)


@pytest.fixture
def device(monkeypatch):
    late = LateDevice()
    monkeypatch.setattr("backends.engines.load_engine", lambda _: late)
    monkeypatch.setattr(warm_up, "_warmed", set())
    for module in (trial, warm_up):
        monkeypatch.setattr(module, "Clock", partial(Clock, now=lambda: late.time))
    return late


def measure(inputs, sizes, repeats=None):
    forest = {"model": "random_forest", "pca": None, "scale": "standard", "rows": 1}
    path = [[Config(params={"n_estimators": n}, **forest)] for n in sizes]
    job = FitJob(
        path,
        Fold(),
        trial.ModelSetup(MODELS["random_forest"], [REFERENCE]),
        60,
        repeats or Repeats(),
    )
    events = list(run_fit(inputs, job, 1))
    cases = {e.config.params["n_estimators"]: e for e in events if isinstance(e, Case)}
    return cases, next(e for e in events if isinstance(e, Spent))


@pytest.fixture(scope="module")
def inputs():
    return adult_inputs()


def test_earlier_work_is_kept_out_and_own_work_is_waited_for():
    late = LateDevice()
    late.queued = 50
    assert Clock(late.synchronise, lambda: late.time).time(late.to_device, "x") == ("x", 1000)


def test_compiling_transfer_fit_and_predict_are_timed_apart(inputs, device):
    case = measure(inputs, [10])[0][10]
    assert (case.fit_s, case.predict_s) == ((10,), (0.5,))
    assert (case.fit_transfer_s, case.predict_transfer_s) == (2000, 1000)
    assert case.warm_up_s > 3600
    assert measure(inputs, [20])[0][20].warm_up_s == 0


def test_a_sample_that_compiled_is_taken_again(inputs, device):
    measure(inputs, [10])
    device.compiled = False
    case = measure(inputs, [10])[0][10]
    assert case.fit_s == (10,)
    assert case.warm_up_s > 3600


@pytest.mark.parametrize(("trees", "fits"), [(1, 2), (10, 1)])
def test_a_short_sample_that_grew_the_memory_pool_is_taken_again(
    inputs, device, monkeypatch, trees, fits
):
    def allocate_once(array):
        device.queued += 0.25 * (not device.allocations)
        device.allocations = 1
        return array

    measure(inputs, [trees])
    monkeypatch.setattr(device, "to_device", allocate_once)
    device.made.clear()
    case = measure(inputs, [trees])[0][trees]
    assert len(device.made) == fits
    assert case.fit_transfer_s == (0 if fits == 2 else 0.25)


def test_a_gpu_is_warmed_up_for_each_distance(device):
    rehearsed = []
    for p in (1, 2, 1.5, 1):
        request = Request(catalogue_entry("knn"), "classification", {"p": p}, Shape(100, 3, 2))
        warm_up.warm_up(device, request, lambda _, p=p: rehearsed.append(p))
    assert rehearsed == [1, 2, 1.5]


def test_each_sample_has_a_fresh_estimator(inputs, device):
    assert measure(inputs, [10], Repeats(min_samples=3))[0][10].fit_s == (10, 10, 10)
    assert [estimator.fits for estimator in device.made[1:]] == [1, 1, 1]


def test_a_checkpoint_shows_its_running_total_and_says_so(inputs, device):
    cases, spent = measure(inputs, [200, 400, 600], Repeats(min_samples=2))
    assert [case.fit_s for case in cases.values()] == [(200, 200), (400, 400), (600, 600)]
    assert [any("warm start" in n for n in case.notes) for case in cases.values()] == [0, 1, 1]
    assert spent.measured_s == 600 + 1.5 + 3000


def test_an_engine_with_no_warm_start_fits_each_checkpoint(inputs, device):
    device.warm_starts = False
    cases, spent = measure(inputs, [200, 400])
    assert [(case.fit_s, case.notes) for case in cases.values()] == [((200,), ()), ((400,), ())]
    assert spent.measured_s == 600 + 1 + 3000


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(1e-4, 30), min_size=1, max_size=60), st.integers(1, 6))
def test_repeats_add_at_most_five_percent_or_a_second(costs, folds):
    allowance, extra_s = RepeatBudget(), 0
    for done, cost in enumerate(costs):
        repeats, samples = allowance.reserve(folds, len(costs) - done), 1
        while repeats.wants_another(samples, cost):
            samples += 1
        allowance.charge(repeats, cost, (samples - 1) * cost)
        extra_s += (samples - 1) * cost
    assert extra_s <= max(1, 0.05 * sum(costs)) + 1e-9


def test_short_cases_repeat_only_when_splits_are_few():
    assert RepeatBudget().reserve(folds=1, jobs_left=10).wants_another(4, 0.001)
    assert not RepeatBudget().reserve(folds=1, jobs_left=10).wants_another(5, 0.001)
    assert not RepeatBudget().reserve(folds=5, jobs_left=10).wants_another(1, 0.001)
