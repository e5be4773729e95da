"""Run CuPy code, `cupyx.jit` kernels included, on a machine with no GPU.

A launch transpiles the kernel with CuPy's own transpiler, compiles the result for
the H100 with NVRTC, then builds the same source with g++ and runs that.
"""

import ctypes
import functools
import hashlib
import inspect
import json
import operator
import os
import re
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import cupy
import numpy as np
from cuda.pathfinder import find_nvidia_header_directory
from cupy.cuda import nvrtc
from cupyx.jit import _compile, _cuda_typerules, _cuda_types, _interface

from tests.emulation.fake_cupy import Array, Namespace, state

HERE = Path(__file__).parent
BUILDS = HERE.parents[1] / ".pytest_cache" / "kernels"
CUPY_INCLUDE = Path(cupy.__file__).parent / "_core" / "include"
CUPY_HEADERS = ("complex.cuh", "carray.cuh", "atomics.cuh", "math_constants.h")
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
FOR_CPU = {  # edits to the transpiled source; see cuda_on_cpu.h
    r'#include "cupy/float16.cuh"': "",
    r"asm \(.*%%laneid.*": "ret = emu::self % 32;",
    r"extern .*__shared__ (.+) (\w+)\[\];": r"\1 *\2 = (\1 *)emu::dynamic.data();",
    r"__shared__ (.+) (\w+)\[(\d+)\];": r"\1 *\2 = (\1 *)emu::fixed<__COUNTER__, sizeof(\1[\3])>;",
    r"(?m)^( +((un)?signed |long )*(char|short|int|long|float|double|ptrdiff_t) \w+);$": (
        r"\1 = emu::Rubbish();"
    ),
    r"(?ms)^__device__ [^\n(]* (\w+_\d+)\(.*?^}$": (
        r"\g<0>\n#define \1(...) EMU_CALL(\1(__VA_ARGS__))"
    ),
}


class KernelFault(RuntimeError):
    """A kernel did something that is undefined on a GPU."""


class KernelBuildError(RuntimeError):
    """NVRTC refused a kernel, or it spills registers."""


@contextmanager
def emulate(*modules, order=2, races=False):
    """Swap CuPy for the stand-in in `modules`; yield the sync and launch counters.

    `order` schedules blocks, warps and lanes: 0 up, 1 down, else a shuffle's seed.
    `races` looks for unsynchronised accesses within a block, and is slow.
    """

    def launch(kernel, grid, block, args, shared_mem=0, stream=None):
        _launch(kernel, grid, block, args, shared_mem, order, races)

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
    library, (static_shared, registers) = _build(kernel, types, races)
    if -(-registers // 8) * 8 * -(-np.prod(block) // 128) * 128 > 65536:  # as a GPU rounds them
        raise KernelFault(f"a GPU refuses block {block} at {registers} registers a thread")
    if shared_mem + static_shared > 48 * 1024:
        raise KernelFault("a GPU refuses more than 48 KiB of shared memory")
    cells = [_cell(arg, t) for arg, t in zip(args, types, strict=True)]
    argv = (ctypes.c_void_p * len(cells))(*(cell.ctypes.data for cell in cells))
    state.launches += 1
    fault = library.emu_launch(argv, (ctypes.c_uint * 6)(*grid, *block), shared_mem, order)
    if fault:
        raise KernelFault(f"{kernel.__name__}: {FAULTS[fault]}")
    if races and (found := ctypes.c_long.in_dll(library, "races")).value:
        found.value = 0
        raise KernelFault(f"{kernel.__name__}: threads of a block race on one address")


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


@functools.cache
def _build(kernel, types, races):
    with (
        patch.object(cupy._core, "_full_mask", lambda: 0xFFFFFFFF),  # both ask the driver
        patch.object(cupy._core, "_get_warpsize", lambda: 32),
        patch.object(state, "transpiling", True),
    ):
        attributes = ['extern "C"', "__global__"]
        result = _compile.transpile(kernel._func, attributes, kernel._mode, types, _cuda_types.void)
    resources = _cached(
        ".json", result, lambda to: to.write_text(json.dumps(_compile_for_gpu(result)))
    )
    suffix = ".races.so" if races else ".so"
    library = _cached(suffix, result, lambda to: _build_for_cpu(result, races, to))
    return ctypes.CDLL(library), json.loads(resources.read_text())


def _cached(suffix, result, make):
    """Build once for each source and toolchain: a kernel takes seconds to compile."""
    tools = [(HERE / name).read_text() for name in ("cuda_on_cpu.h", "race.cpp")]
    tools += [FOR_CPU, *map(inspect.getsource, (_compile_for_gpu, _build_for_cpu))]
    key = hashlib.sha256(repr((result.code, result.options, cupy.__version__, tools)).encode())
    path = BUILDS / (key.hexdigest() + suffix)
    if not path.exists():
        BUILDS.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}")
        make(unfinished)
        unfinished.replace(path)
    return path


def _compile_for_gpu(result):
    """Raise unless NVRTC accepts the kernel unspilled; return static shared bytes and registers."""
    source = "".join(f"#include <cupy/{name}>\n" for name in CUPY_HEADERS) + result.code
    folders = [CUPY_INCLUDE, *(CUPY_INCLUDE / "cupy" / "_cccl").glob("*/")]
    folders.append(find_nvidia_header_directory("cudart"))
    options = [
        *result.options,
        *(f"-I{folder}" for folder in folders),
        *("-arch=sm_90", "--device-as-default-execution-space", "--ptxas-options=-v"),
    ]
    program = nvrtc.createProgram(source, "kernel.cu", [], [])
    try:
        nvrtc.compileProgram(program, options)
        log = nvrtc.getProgramLog(program)
    except nvrtc.NVRTCError:
        raise KernelBuildError(nvrtc.getProgramLog(program)) from None
    finally:
        nvrtc.destroyProgram(program)
    if re.search(r"\b[1-9]\d* bytes spill", log):
        raise KernelBuildError(f"{result.func_name} spills registers:\n{log}")
    return [
        sum(map(int, re.findall(rf"(\d+) {unit}", log))) for unit in ("bytes smem", "registers")
    ]


def _build_for_cpu(result, races, library):
    source = result.code
    for pattern, replacement in FOR_CPU.items():
        source = re.sub(pattern, replacement, source)
    source += f"\nEMU_EXPORT({result.func_name})\n"
    gxx = ["g++", "-std=c++17", "-O1", "-w", "-fPIC", "-U_FORTIFY_SOURCE", "-fno-gnu-unique"]
    gxx += ["-fno-strict-aliasing", "-fwrapv"]
    hooks = ["-fsanitize=shift-exponent,float-cast-overflow"]
    hooks += ["-fsanitize=thread", "-DEMU_RACE"] if races else []
    with tempfile.TemporaryDirectory() as folder:
        unit = f"{folder}/kernel.o"
        compile_ = [
            *gxx,
            *hooks,
            "-include",
            HERE / "cuda_on_cpu.h",
            "-xc++",
            "-c",
            "-",
            "-o",
            unit,
        ]
        subprocess.run(compile_, input=source.encode(), check=True)
        finder = [HERE / "race.cpp"] if races else []
        subprocess.run(
            [*gxx, "-shared", "-Wl,-Bsymbolic", *finder, unit, "-o", library], check=True
        )
