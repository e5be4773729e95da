"""Run CuPy code, `cupyx.jit` kernels included, on a machine with no GPU.

A launch transpiles the kernel with CuPy's own transpiler, compiles the result for
the H100 with NVRTC, then builds the same source with g++ and runs that.
"""

import ctypes
import inspect
import math
import operator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from unittest.mock import patch

import cupy
import numpy as np
from cupyx.jit import _cuda_typerules, _cuda_types, _interface
from numpy.lib.array_utils import byte_bounds

from tests.emulation.compilers import cpu_library, gpu_resources
from tests.emulation.fake_cupy import Array, Namespace, state

H100 = 90
RACES = {1: "threads of a block race", 2: "blocks race"}
# Kernels that may read a count while atomics still add to it, and why an old value will do.
READS_RUNNING_COUNT = {"find_edges": "the count only rises, and is read only to give up early"}
FAULTS = {
    1: "a barrier that only some threads of the block reach",
    2: "a shuffle that is not over one whole warp",
    3: "an array index out of bounds",
    4: "a write outside shared memory",
    5: "a shift or a float-to-integer cast out of range",
}
# What the emulated GPU says of itself. Grids sized by its multiprocessors stay small.
ATTRIBUTES = {cupy.cuda.runtime.cudaDevAttrMultiProcessorCount: 1}
DEVICE_QUERIES = {
    "cudaDevAttrMultiProcessorCount": cupy.cuda.runtime.cudaDevAttrMultiProcessorCount,
    "deviceGetAttribute": lambda attribute, device: ATTRIBUTES[attribute],
    "getDevice": lambda: 0,
}


class KernelFault(RuntimeError):
    """A kernel did something that is undefined on a GPU."""


@dataclass(frozen=True)
class Launch:
    """What decides whether a GPU accepts a launch, its grid apart."""

    kernel: _interface._JitRawKernel
    types: tuple
    threads: int
    shared_bytes: int

    def check_fits(self, architecture=H100):
        """Compile the kernel for this compute capability, and raise unless a block fits."""
        static_shared, registers = gpu_resources(self.kernel, self.types, architecture)
        refuses = f"{self.kernel.__name__}: sm_{architecture} refuses"
        if -(-registers // 8) * 8 * -(-self.threads // 128) * 128 > 65536:  # as a GPU rounds them
            raise KernelFault(f"{refuses} {self.threads} threads of {registers} registers")
        if self.shared_bytes + static_shared > 48 * 1024:
            raise KernelFault(f"{refuses} more than 48 KiB of shared memory")

    def with_64_bit_indices(self):
        """As CuPy would compile it if every array took 2 GiB or more."""
        types = (
            _cuda_types.CArray(t.dtype, t._ndim, t._c_contiguous, False)
            if isinstance(t, _cuda_types.CArray)
            else t
            for t in self.types
        )
        return replace(self, types=tuple(types))


@contextmanager
def emulate(*modules, order=2, races=False, log=None):
    """Swap CuPy for the stand-in in `modules`; yield the sync and launch counters.

    `order` schedules blocks, warps and lanes: 0 up, 1 down, else a shuffle's seed.
    `races` looks for unsynchronised accesses, within a block and between blocks, and is slow.
    `log` is a set that collects each kind of Launch.
    """

    def launch(kernel, grid, block, args, shared_mem=0, stream=None):
        done = _launch(kernel, grid, block, args, shared_mem, order, races)
        if log is not None:
            log.add(done)

    with ExitStack() as stack:
        stack.enter_context(patch.object(_interface._JitRawKernel, "__call__", launch))
        stack.enter_context(patch.multiple(Namespace.cuda.runtime, create=True, **DEVICE_QUERIES))
        for module in modules:
            for name in [n for n, v in vars(module).items() if v is cupy]:
                stack.enter_context(patch.object(module, name, Namespace()))
        state.syncs = state.launches = state.array_calls = 0
        yield state


def _launch(kernel, grid, block, args, shared_mem, order, races):
    if not isinstance(grid, tuple) or not isinstance(block, tuple):
        raise TypeError("CuPy takes a grid and a block as tuples")
    grid, block = (tuple(map(operator.index, (*sizes, 1, 1)))[:3] for sizes in (grid, block))
    shared_mem = operator.index(shared_mem)
    if min(grid + block) < 1 or max(grid[1:]) > 65535 or np.prod(block) > 1024 or block[2] > 64:
        raise KernelFault(f"a GPU refuses grid {grid} with block {block}")
    types = tuple(_type_of(kernel, arg) for arg in args)
    launch = Launch(kernel, types, math.prod(block), shared_mem)
    launch.check_fits()
    library = cpu_library(kernel, types, races)
    cells = [_cell(arg, t) for arg, t in zip(args, types, strict=True)]
    argv = (ctypes.c_void_p * len(cells))(*(cell.ctypes.data for cell in cells))
    if races:
        hints = ctypes.c_bool.in_dll(library, "race_counts_are_hints")
        hints.value = kernel.__name__ in READS_RUNNING_COUNT
    state.launches += 1
    fault = library.emu_launch(argv, (ctypes.c_uint * 6)(*grid, *block), shared_mem, order)
    if fault:
        raise KernelFault(f"{kernel.__name__}: {FAULTS[fault]}")
    if races and (scope := ctypes.c_int.in_dll(library, "race_scope").value):
        address = ctypes.c_void_p.in_dll(library, "race_address").value
        raise KernelFault(f"{kernel.__name__}: {RACES[scope]} on {_owner(address, kernel, args)}")
    return launch


def _owner(address, kernel, args):
    """The name of the argument that holds this address."""
    for name, arg in zip(inspect.signature(kernel._func).parameters, args, strict=True):
        if isinstance(arg, Array) and address in range(*byte_bounds(arg.host)):
            return f"`{name}`"
    return "shared memory"


def _type_of(kernel, arg):
    if isinstance(arg, Array):
        return _cuda_types.CArray(arg.dtype, arg.ndim, arg.host.flags.c_contiguous, True)
    if np.isscalar(arg):
        return _cuda_typerules.get_ctype_from_scalar(kernel._mode, arg)
    raise TypeError(f"{type(arg)} is not a kernel argument")


def _cell(arg, ctype):
    if isinstance(arg, Array):
        return np.array([arg.host.ctypes.data, *arg.host.shape, *arg.host.strides], "i8")
    return np.array(arg, np.float32 if ctype.dtype == np.float16 else ctype.dtype)
