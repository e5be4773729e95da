"""Launch many short kernels cheaply."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import cupy as cp


@cache
def _parameters(kernel: Any) -> tuple[str, ...]:
    return tuple(inspect.signature(kernel.__wrapped__).parameters)


def multiprocessors() -> int:
    runtime = cp.cuda.runtime
    return runtime.deviceGetAttribute(runtime.cudaDevAttrMultiProcessorCount, runtime.getDevice())


def launch(
    kernel: Any, blocks: int, threads: int, named: Mapping[str, Any], shared_words: int = 0
) -> None:
    """Launch a kernel with the values of `named` that its parameters are named after."""
    arguments = tuple(named[name] for name in _parameters(kernel))
    kernel((blocks,), (threads,), arguments, 4 * shared_words)


def recorded(
    launches: Callable[[], None], first: Sequence[Callable[[], None]] = ()
) -> Callable[[], None]:
    """Record launches as a CUDA graph, without running them; each call of the result runs them.

    Python takes longer to launch a short kernel than the GPU takes to run it.
    `launches` may not allocate or read from the device, and its arrays must outlive the result.
    The functions in `first` launch work that may run side by side, all of it before `launches`.
    """
    branches = [cp.cuda.Stream(non_blocking=True) for _ in first]
    with cp.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        try:
            fork = stream.record() if first else None
            for branch, launch_branch in zip(branches, first, strict=True):
                with branch:
                    branch.wait_event(fork)
                    try:
                        launch_branch()
                    finally:  # a capture cannot end with a branch left open
                        stream.wait_event(branch.record())
            launches()
        finally:
            graph = stream.end_capture()
    return graph.launch
