"""Tuples as arguments of device functions, which is how a thread passes a few registers around.

`cupyx.jit` compiles them, but keys its functions by argument types and gives this type no hash.
"""

from typing import Any, TypeAlias

from cupyx.jit._cuda_types import Tuple

Values: TypeAlias = tuple[Any, ...]  # a tuple inside a kernel

Tuple.__hash__ = lambda self: hash(tuple(self.types))
