"""Building a `cupyx.jit` kernel: for any GPU with NVRTC, and for this CPU with g++."""

import ctypes
import hashlib
import json
import os
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from unittest.mock import patch

import cupy
from cuda.pathfinder import find_nvidia_header_directory
from cupy.cuda import nvrtc
from cupyx.jit import _compile, _cuda_types

from tests.emulation.fake_cupy import state

HERE = Path(__file__).parent
BUILDS = HERE.parents[1] / ".pytest_cache" / "kernels"
HEADER, RACE_FINDER = HERE / "cuda_on_cpu.h", HERE / "race.cpp"
TOOLCHAIN = (
    *(path.read_text() for path in (Path(__file__), HEADER, RACE_FINDER)),
    *(cupy.__version__, nvrtc.getVersion()),
)
CUPY_INCLUDE = Path(cupy.__file__).parent / "_core" / "include"
CUPY_HEADERS = ("complex.cuh", "carray.cuh", "atomics.cuh", "math_constants.h")
GXX = ("g++", "-std=c++17", "-O1", "-w", "-fPIC", "-U_FORTIFY_SOURCE", "-fno-gnu-unique")
GXX += ("-fno-strict-aliasing", "-fwrapv")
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


class KernelBuildError(RuntimeError):
    """NVRTC refused a kernel, or it spills registers."""


@cache
def transpiled(kernel, types):
    with (
        patch.object(cupy._core, "_full_mask", lambda: 0xFFFFFFFF),  # both ask the driver
        patch.object(cupy._core, "_get_warpsize", lambda: 32),
        patch.object(state, "transpiling", True),
    ):
        attributes = ['extern "C"', "__global__"]
        return _compile.transpile(kernel._func, attributes, kernel._mode, types, _cuda_types.void)


@cache
def gpu_resources(kernel, types, architecture):
    """Static shared bytes and registers a thread. Raises unless NVRTC builds it unspilled."""
    result = transpiled(kernel, types)

    def write(path):
        path.write_text(json.dumps(_compile_for_gpu(result, architecture)))

    return json.loads(_cached(f".sm_{architecture}.json", result.code, write).read_text())


@cache
def cpu_library(kernel, types, races):
    result = transpiled(kernel, types)
    suffix = ".races.so" if races else ".so"
    return ctypes.CDLL(_cached(suffix, result.code, lambda to: _build_for_cpu(result, races, to)))


def nvrtc_input(result, architecture):
    """The source and the options that CuPy would hand to NVRTC."""
    source = "".join(f"#include <cupy/{name}>\n" for name in CUPY_HEADERS) + result.code
    folders = [CUPY_INCLUDE, *(CUPY_INCLUDE / "cupy" / "_cccl").glob("*/")]
    folders.append(find_nvidia_header_directory("cudart"))
    return source, [
        *result.options,
        *(f"-I{folder}" for folder in folders),
        *("-ftz=true", f"-arch=sm_{architecture}", "--device-as-default-execution-space"),
    ]


def _cached(suffix, code, make):
    """Build once for each source and toolchain."""
    path = BUILDS / (hashlib.sha256(repr((code, TOOLCHAIN)).encode()).hexdigest() + suffix)
    if not path.exists():
        BUILDS.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}")
        make(unfinished)
        unfinished.replace(path)
    return path


@cache
def _scratch():
    """A folder for precompiled headers, which goes when this process ends."""
    return tempfile.TemporaryDirectory(prefix="kernels-")


def _compile_for_gpu(result, architecture):
    source, options = nvrtc_input(result, architecture)
    # Parsing CuPy's headers is most of a small kernel's compilation.
    options += ["--pch", f"--pch-dir={_scratch().name}", "--pch-messages=false"]
    program = nvrtc.createProgram(source, "kernel.cu", [], [])
    try:
        nvrtc.compileProgram(program, [*options, "--ptxas-options=-v"])
        log = nvrtc.getProgramLog(program)
    except nvrtc.NVRTCError:
        raise KernelBuildError(nvrtc.getProgramLog(program)) from None
    finally:
        nvrtc.destroyProgram(program)
    if spills := re.search(r".*\b[1-9]\d* bytes spill.*", log):
        raise KernelBuildError(f"{result.func_name} spills on sm_{architecture}: {spills[0]}")
    return [
        sum(map(int, re.findall(rf"(\d+) {unit}", log))) for unit in ("bytes smem", "registers")
    ]


def _build_for_cpu(result, races, library):
    source = result.code
    for pattern, replacement in FOR_CPU.items():
        source = re.sub(pattern, replacement, source)
    source += f"\nEMU_EXPORT({result.func_name})\n"
    hooks = ("-fsanitize=shift-exponent,float-cast-overflow",)
    hooks += ("-fsanitize=thread", "-DEMU_RACE") if races else ()
    unit = Path(_scratch().name) / "kernel.o"
    _gxx(*hooks, "-include", _precompiled(hooks), "-xc++", "-c", "-", "-o", unit, source=source)
    finder = [_cached(".o", "", lambda to: _gxx("-c", RACE_FINDER, "-o", to))] if races else []
    _gxx("-shared", "-Wl,-Bsymbolic", *finder, unit, "-o", library)


@cache
def _precompiled(hooks):
    """The name under which g++ finds the header, precompiled with these options."""
    name = Path(tempfile.mkdtemp(dir=_scratch().name)) / HEADER.name
    _gxx(*hooks, "-xc++-header", HEADER, "-o", f"{name}.gch")
    return name


def _gxx(*arguments, source=""):
    subprocess.run([*GXX, *arguments], input=source.encode(), check=True)
