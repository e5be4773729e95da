import subprocess
import sys
from pathlib import Path

import cuml
import cupy
import pytest

from backends.engines import ENGINES, load_engine
from backends.interface import Engine, EngineUnavailableError
from backends.rapids.engine import RapidsEngine

no_driver = pytest.mark.skipif(
    cupy.cuda.runtime.driverGetVersion() > 0, reason="this machine has an NVIDIA driver"
)


def test_it_has_every_member_of_an_engine():
    members = {name for name in vars(Engine) if not name.startswith("_")}
    assert "estimator" in members
    assert members - {"frames"} <= set(dir(RapidsEngine))


@no_driver
def test_a_missing_driver_is_named_although_cuml_imports():
    assert cuml.SVC().get_params()
    with pytest.raises(EngineUnavailableError, match="no NVIDIA driver"):
        load_engine(ENGINES["cuml"])


@no_driver
def test_pinning_cuml_with_no_driver_exits_with_status_3(tmp_path):
    command = [sys.executable, "-m", "bench", "run", "--backend", "cuml", "--out", tmp_path / "run"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 3
    assert "no NVIDIA driver" in done.stderr
    assert "Traceback" not in done.stderr
