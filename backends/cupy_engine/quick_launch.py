"""Importing this module makes every `cupyx.jit` launch several times cheaper on the host.

To find a compiled kernel, CuPy hashes and compares a description of each array argument by
spelling out its C++ type three times, which takes longer than the launch. Here each description
is made once, so it compares by identity and remembers its hash. The kernels are unchanged.
"""

from functools import cache
from typing import Any

from cupyx.jit._cuda_types import CArray


class _Described(CArray):
    def __init__(self, *traits: Any) -> None:
        super().__init__(*traits)
        self._hash = super().__hash__()

    def __hash__(self) -> int:
        return self._hash


_describe = cache(_Described)


def _from_ndarray(array: Any) -> CArray:
    return _describe(array.dtype, array.ndim, array._c_contiguous, array._index_32_bits)


CArray.from_ndarray = staticmethod(_from_ndarray)
