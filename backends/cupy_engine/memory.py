"""How much GPU memory an estimator may work in."""

import cupy as cp

# The rest is for CuPy's temporaries, library workspaces and fragmentation.
WORKING_SHARE = 0.5


def working_bytes() -> int:
    """The most that one fit or predict may allocate."""
    free, _ = cp.cuda.runtime.memGetInfo()
    return int((free + cp.get_default_memory_pool().free_bytes()) * WORKING_SHARE)


def chunk_size(count: int, bytes_each: int, what: str) -> int:
    """How many of `count` items to hold at once. Raises MemoryError if not even one fits."""
    available = working_bytes()
    if bytes_each > available:
        raise MemoryError(
            f"{what} needs {bytes_each / 2**20:,.0f} MiB of GPU memory and "
            f"{available / 2**20:,.0f} MiB may be used ({WORKING_SHARE:.0%} of what is free)"
        )
    return max(1, min(count, available // max(bytes_each, 1)))
