"""The boosters' own GPU code: when a row says GPU, and what happens when it cannot."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

import bench
from backends import engines
from backends.boosters import gpu
from backends.interface import Device, EngineUnavailableError, Request, Shape
from backends.models import MODELS
from backends.sklearn_engine import SklearnEngine
from bench.runner.platform import Platform
from tests.harness.commands import write_suite

pytestmark = pytest.mark.skipif(
    not all(map(find_spec, engines.MODEL_ENGINES)), reason="it needs the boosters extra"
)
SUITE = "".join(
    f'[[models]]\nname = "{name}"\ngrid = {{ n_estimators = 10 }}\n'
    for name in ("xgboost", "lightgbm", "extra_trees")
)


def has_gpu():
    try:
        return bool(gpu.first_gpu())
    except EngineUnavailableError:
        return False


class Planted(gpu.BoosterGpuEngine):
    """The real library on the CPU, posing as its GPU code."""

    def __init__(self, name):
        self.name, self._device = name, Device("a planted GPU", 1 << 30)

    estimator = SklearnEngine.estimator


class Wrong(Planted):
    def estimator(self, request):
        return SklearnEngine.estimator(self, request.with_params({"min_child_weight": 1e6}))


class FallsBackLater(Planted):
    """Past its parity check, XGBoost really is asked for a GPU."""

    def estimator(self, request):
        kind = SklearnEngine if request.shape.rows > 1_000 else gpu.BoosterGpuEngine
        return kind.estimator(self, request)


def rows_with(engine, monkeypatch):
    """A run with no CuPy."""
    spec = replace(engines.MODEL_ENGINES["xgboost"], path=f"{__name__}:{engine.__name__}")
    monkeypatch.setitem(engines.MODEL_ENGINES, "xgboost", spec)
    for name in ("cupy", "cuml"):
        monkeypatch.setitem(engines.ENGINES, name, replace(engines.ENGINES[name], package="absent"))
    return bench.run(write_suite(SUITE), backend="gpu", jobs=1, quiet=True).set_index("model")


def test_it_runs_on_the_gpu_without_cupy_and_the_other_rows_say_why_they_do_not(here, monkeypatch):
    rows = rows_with(Planted, monkeypatch)
    assert (rows["status"] == "ok").all()
    assert rows["backend"].to_dict() == dict.fromkeys(rows.index, "cpu") | {"xgboost": "gpu"}
    assert rows.loc["xgboost", ["engine", "device"]].tolist() == ["xgboost", "a planted GPU"]
    assert "absent is not installed" in rows.loc["extra_trees", "note"]


@pytest.mark.slow
def test_one_that_disagrees_with_its_own_cpu_result_runs_on_the_cpu(here, monkeypatch):
    row = rows_with(Wrong, monkeypatch).loc["xgboost"]
    assert (row["status"], row["backend"]) == ("ok", "cpu") and row["f1"] > 0.6
    assert "xgboost on xgboost disagrees" in row["note"]


def test_a_run_with_no_gpu_engine_gives_a_boosters_own_reason():
    reasons = {"cupy": "no CuPy", "xgboost": "xgboost cannot run", "catboost": "no NVIDIA driver"}
    platform = Platform("gpu", (engines.REFERENCE,), None, {}, reasons)
    assert platform.fallback == "no CuPy; xgboost cannot run"


def test_a_linear_booster_is_left_to_the_cpu():
    request = Request(MODELS["xgboost"], "regression", {"booster": "gblinear"}, Shape(40, 1))
    assert "on the CPU" in Planted("xgboost").unsupported_reason(request)


@pytest.mark.skipif(has_gpu(), reason="here the libraries do find a GPU")
class TestWithNoGpu:
    @pytest.mark.parametrize("name", engines.MODEL_ENGINES)
    def test_a_driver_is_not_enough(self, name, monkeypatch):
        monkeypatch.setattr(gpu, "first_gpu", lambda: Device("a planted GPU", 1))
        with pytest.raises(EngineUnavailableError, match=f"{name} cannot run on the GPU"):
            gpu.BoosterGpuEngine(name)

    @pytest.mark.slow
    def test_xgboosts_quiet_fallback_is_a_cpu_row(self, here, monkeypatch):
        row = rows_with(FallsBackLater, monkeypatch).loc["xgboost"]
        assert (row["status"], row["backend"]) == ("ok", "cpu")
        assert "did not use the GPU" in row["note"]


@pytest.mark.hardware
@pytest.mark.skipif(not has_gpu(), reason="it needs a GPU")
@pytest.mark.parametrize("name", engines.MODEL_ENGINES)
def test_the_library_confirms_a_real_gpu(name):
    x = np.random.default_rng(0).normal(size=(2_000, 3))
    request = Request(MODELS[name], "regression", {"n_estimators": 100}, Shape(*x.shape))
    fitted = gpu.BoosterGpuEngine(name).estimator(request).fit(x, x[:, 0])
    assert np.corrcoef(fitted.predict(x), x[:, 0])[0, 1] > 0.95
