"""Tests against the real cuML, which imports and builds estimators with no GPU."""

import os
from importlib.util import find_spec

import pytest

if not find_spec("cuml"):
    reason = 'cuML is not installed (pip install ".[rapids]" adds it)'
    if os.environ.get("FITBENCH_REQUIRE_GPU_TESTS") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)
