"""A GPU counts as usable only if it runs a kernel. CuPy's own calls stand in for broken cards."""

import cupy
import numpy as np
import pytest

from backends import cuda
from backends.cupy_engine.engine import CupyEngine
from backends.interface import EngineUnavailableError

NVRTC_REFUSAL = "nvrtc: error: invalid value for --gpu-architecture (-arch)\nmore lines"


@pytest.fixture
def card(monkeypatch):
    def card(capability, nvrtc, run_kernel):
        properties = dict(zip(("major", "minor"), capability, strict=True))
        monkeypatch.setattr(cupy.cuda.runtime, "getDeviceCount", lambda: 1)
        monkeypatch.setattr(cupy.cuda.runtime, "getDeviceProperties", lambda _: properties)
        monkeypatch.setattr(cupy.cuda.nvrtc, "getVersion", lambda: (nvrtc, 0))
        monkeypatch.setattr(cupy, "arange", run_kernel)

    return card


def refuse(*_, **__):
    raise RuntimeError(NVRTC_REFUSAL)


def answering(values):
    return lambda *_, **__: type("OnDevice", (), {"get": lambda _: np.array(values)})()


def test_a_card_too_old_for_cuda_13_is_told_the_cuda_12_extra(card):
    card((7, 0), 13, refuse)
    with pytest.raises(EngineUnavailableError, match=r"\(-arch\)\).*capability 7.0.*cupy-cu12"):
        cuda.require_gpu()


@pytest.mark.parametrize(("capability", "nvrtc"), [((7, 0), 12), ((9, 0), 13)])
def test_another_failure_is_not_blamed_on_the_card_s_age(card, capability, nvrtc):
    card(capability, nvrtc, refuse)
    with pytest.raises(EngineUnavailableError, match="nvidia-smi") as raised:
        cuda.require_gpu()
    assert "capability" not in str(raised.value)


def test_the_kernel_must_give_the_right_answer(card):
    card((9, 0), 13, answering([0, 1, 2]))
    cuda.require_gpu()
    card((9, 0), 13, answering([0, 0, 0]))
    with pytest.raises(EngineUnavailableError, match="wrong answer"):
        cuda.require_gpu()


def test_allocations_are_counted_before_any_model_is_fitted(card, monkeypatch):
    """Preparation steps are timed first."""
    card((9, 0), 13, answering([0, 1, 2]))
    installed = []
    monkeypatch.setattr(cuda._allocator, "install", lambda: installed.append(True))
    CupyEngine()
    assert installed
