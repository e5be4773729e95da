"""Where the GPU tests cannot run they skip with the reason, unless CI has forbidden that."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

NEED_CUPY = {Path(__file__).with_name(name) for name in ("gpu", "emulation")}


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Parity verdicts go here, and not to the user's own cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


class Skipped(pytest.File):
    def collect(self):
        pytest.skip(f"the GPU tests need {missing_tool()}")


def missing_tool():
    if not find_spec("cupy"):
        return "CuPy, which the test extra installs on Linux only"
    return None if shutil.which("g++") else "g++"


def pytest_pycollect_makemodule(module_path, parent):
    if module_path.parent in NEED_CUPY and missing_tool():
        if os.environ.get("FITBENCH_REQUIRE_GPU_TESTS"):
            raise pytest.UsageError(f"the GPU tests are required, and need {missing_tool()}")
        return Skipped.from_parent(parent, path=module_path)
    return None
