from types import SimpleNamespace

import cupy
import numpy as np
from cupyx.jit._cuda_types import CArray

from backends.cupy_engine import quick_launch  # noqa: F401


def test_an_array_is_described_once_and_as_cupy_would():
    traits = {"dtype": np.dtype("f"), "ndim": 2, "_c_contiguous": True, "_index_32_bits": False}
    assert all(hasattr(cupy.ndarray, name) for name in traits)
    first, second = (CArray.from_ndarray(SimpleNamespace(**traits)) for _ in range(2))
    assert first is second
    assert first in {CArray(*traits.values())}
    assert first != CArray.from_ndarray(SimpleNamespace(**traits | {"_c_contiguous": False}))
