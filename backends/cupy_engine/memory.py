"""How much GPU memory an estimator may work in."""

from functools import cache
from typing import Any

import cupy as cp

# The rest is for CuPy's temporaries, library workspaces and fragmentation.
WORKING_SHARE = 0.5
# Asking the driver can take longer than a predict, so needs this far from the limit do not ask.
SMALL_SHARE = 1 / 16


def working_bytes() -> int:
    """The most that one fit or predict may allocate."""
    free, _ = cp.cuda.runtime.memGetInfo()
    return int((free + cp.get_default_memory_pool().free_bytes()) * WORKING_SHARE)


def chunk_size(count: int, bytes_each: int, what: str) -> int:
    """How many of `count` items to hold at once. Raises MemoryError if not even one fits."""
    count, pool = max(count, 1), cp.get_default_memory_pool()
    if count * bytes_each <= SMALL_SHARE * (_capacity(pool) - pool.used_bytes()):
        return count
    available = working_bytes()
    if bytes_each > available:
        raise MemoryError(
            f"{what} needs {bytes_each / 2**20:,.0f} MiB of GPU memory and "
            f"{available / 2**20:,.0f} MiB may be used ({WORKING_SHARE:.0%} of what is free)"
        )
    return min(count, available // max(bytes_each, 1))


@cache
def _capacity(pool: Any) -> int:
    """How large the pool could grow when this was first asked."""
    free, _ = cp.cuda.runtime.memGetInfo()
    return int(free + pool.total_bytes())
