"""`rolled`: a `range` for kernels that counts upwards and is not unrolled.

The compiler copies a loop's body up to sixteen times, even if it runs once or twice. That costs
registers, instruction cache and compile time, and `jit.range` can forbid it only for constants.
"""

from typing import Any

from cupyx import jit
from cupyx.jit._internal_types import BuiltinFunc


class _Rolled(BuiltinFunc):
    def call(self, env: Any, *bounds: Any) -> Any:
        loop = jit.range.call(env, *bounds)
        loop.unroll, loop.step_is_positive = 1, True
        return loop


rolled: Any = _Rolled()
