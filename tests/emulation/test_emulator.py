"""The emulator runs a correct kernel correctly, and notices each planted bug."""

import importlib.util
import textwrap
from pathlib import Path
from unittest.mock import Mock, patch

import cupy
import numpy as np
import pytest
from cupy.cuda import compiler

from tests.emulation import compilers, emulator
from tests.emulation.emulator import KernelFault, emulate

pytestmark = pytest.mark.filterwarnings("ignore:cupyx.jit.rawkernel is experimental")
SOURCE = (Path(__file__).parent / "example.py").read_text()
N_BINS, N_CLASSES = 128, 4
RNG = np.random.default_rng(0)
BINS = RNG.integers(0, N_BINS, (3, 2000), dtype=np.uint8)
LABELS = ((BINS[0] // 40 + RNG.integers(0, 2, 2000)) % N_CLASSES).astype(np.int32)
STARTS = np.array([0, 700, 1500, 2000], np.int32)
COUNT = "jit.atomic_add(counts, bins[feature, row] * n_classes + labels[row], 1)"
WRONG = "wrong result"

# name: (text to replace, replacement, how the bug shows)
BUGS = {
    "no barrier after zeroing": ("jit.syncthreads()  # zeroed", "pass", "race"),
    "no barrier after counting": ("jit.syncthreads()  # counted", "pass", "race"),
    "no barrier after summing": ("jit.syncthreads()  # summed", "pass", "race"),
    "no barrier after gathering": ("jit.syncthreads()  # gathered", "pass", "race"),
    "shared memory not zeroed": ("counts[i] = 0", "pass", WRONG),
    "barrier in a branch": (
        "jit.syncthreads()  # counted",
        "if thread < 64: jit.syncthreads()",
        "a barrier",
    ),
    "shuffle in a branch": ("if thread < WARP:", "if thread < 4:", "a shuffle"),
    "add not atomic": (COUNT, "counts[bins[feature, row] * n_classes + labels[row]] += 1", "race"),
    "array overrun": ("starts[node + 1],", "starts[node + 1] + 1,", "out of bounds"),
    "shared overrun": (
        "thread, n_bins * n_classes,",
        "thread, n_bins * n_classes + 1,",
        "outside shared",
    ),
    "output never written": ("cuts[node, feature] = best", "pass", WRONG),
    "host array to a kernel": ("cp.asarray(labels)", "labels", "not a kernel argument"),
    "float into an integer": ("score = cp.float64(-1)\n", "score = -1\n", "Cannot cast"),
    "not in CuPy": ("return cuts.get()", "return cp.asmatrix(cuts).get()", "no attribute"),
}


def expected_cuts():
    cuts = np.zeros((len(STARTS) - 1, len(BINS)), int)
    for node, feature in np.ndindex(cuts.shape):
        rows = slice(STARTS[node], STARTS[node + 1])
        counts = np.zeros((N_BINS, N_CLASSES))
        np.add.at(counts, (BINS[feature, rows], LABELS[rows]), 1)
        left = counts.cumsum(0)[:-1]
        right = counts.sum(0) - left
        with np.errstate(all="ignore"):
            score = (left**2).sum(1) / left.sum(1) + (right**2).sum(1) / right.sum(1)
        cuts[node, feature] = np.nan_to_num(score, nan=-1).argmax()
    return cuts


def load(source, folder):
    path = folder / "subject.py"
    path.write_text(source)
    spec = importlib.util.spec_from_file_location("subject", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def run(source, folder, **options):
    module = load(source, folder)
    with emulate(module, **options) as counters:
        return module.best_cuts(BINS, LABELS, STARTS, N_BINS, N_CLASSES), counters


@pytest.mark.parametrize(("order", "races"), [(0, False), (1, False), (2, True)])
def test_correct_kernel(tmp_path, order, races):
    cuts, counters = run(SOURCE, tmp_path, order=order, races=races)
    np.testing.assert_array_equal(cuts, expected_cuts())
    assert (counters.launches, counters.syncs) == (1, 1)


@pytest.mark.parametrize("bug", BUGS)
def test_planted_bug_is_noticed(tmp_path, bug):
    old, new, symptom = BUGS[bug]
    assert SOURCE.count(old) == 1
    source = SOURCE.replace(old, new)
    if symptom == WRONG:
        cuts, _ = run(source, tmp_path, races=True)
        assert not np.array_equal(cuts, expected_cuts())
    else:
        with pytest.raises((KernelFault, TypeError, AttributeError), match=symptom):
            run(source, tmp_path, races=True)


SMALL = """
import cupy as cp
from cupyx import jit
ALL = 0xFFFFFFFF

@jit.rawkernel(device=True)
def swap(v):
    return jit.shfl_xor_sync(ALL, v, 1)

@jit.rawkernel(device=True)
def barrier():
    jit.syncthreads()

@jit.rawkernel()
def kernel(out, half, cell, marks):
    t = cp.int32(jit.threadIdx.x)
    b = cp.int32(jit.blockIdx.x)
{}

def launch(grid=(1,), block=(64,), shared=0):
    out, marks = cp.zeros(1024), cp.zeros(1, cp.int32)
    kernel(grid, block, (out, cp.float16(1.5), cp.asarray(7, cp.uint32), marks), shared)
    return out[:64].get()
"""
T = np.arange(64)
RESULTS = {
    "out[t] = swap(swap(t) + 100) + swap(t)": T + 100 + (T ^ 1),
    "out[t] = jit.shfl_sync(ALL, t, t % 32 - 1)": T // 32 * 32 + (T - 1) % 32,
    "out[t] = jit.shfl_down_sync(ALL, t, 3, width=8)": np.where(T % 8 < 5, T + 3, T),
    "out[t] = jit.shfl_up_sync(ALL, t, 3, width=8)": np.where(T % 8 < 3, T, T - 3),
    "out[t] = len(out) + jit.laneid() + jit.warpsize + out.strides[0]": T % 32 + 32 + 1024 + 8,
    "out[t] = half + cell[()]": 8.5,
    "s = jit.shared_memory(cp.uint32, 64)\ns[t] = cp.uint32(t)\n"
    "jit.atomic_inc(s, t, 9)\nout[t] = s[t]": np.where(T < 9, T + 1, 0),
    "s = jit.shared_memory(cp.uint8, 64)\nout[t] = s[t]": 0xCD,  # rubbish, not zero
    "if t > 99:\n    v = cp.uint8(3)\nout[t] = v": 0xCD,  # likewise
}
UNDEFINED = {
    "if t < 32:\n    barrier()\nelse:\n    barrier()": "a barrier",
    "out[t] = swap(t) if t % 2 else swap(-t)": "a shuffle",
    "out[t] = jit.shfl_down_sync(0xFFFF, t, 1)": "a shuffle",
    "s = jit.shared_memory(cp.float64, 32)\ns[t] = 1\nout[t] = s[t]": "outside shared",
    "out[t] = 1 << t": "out of range",
    "out[t] = cp.int32(t * 1e20)": "out of range",
}


# Each runs in two blocks of one thread, so that only blocks can race.
RACES_BETWEEN_BLOCKS = {
    "different values stored": "out[0] = b",
    "add not atomic": "out[0] += 1",
    "reading the next block's result": "out[b] = out[b + 1] + 1",
    "one slot as scratch for all": "out[9] = 5\njit.syncthreads()\nout[b] = out[9]\nout[9] = 0",
    "zeroing a total in the launch": "if b == 0:\n    out[0] = 0\njit.atomic_add(out, 0, 1)",
    "reading an unfinished total": "jit.atomic_add(out, 9, 1)\nout[b] = out[9]",
    "storing over a maximum": "if b:\n    marks[0] = 1\nelse:\n    jit.atomic_max(marks, 0, 1)",
}
SAFE_BETWEEN_BLOCKS = {
    "a slot each": "out[b] = out[b] + out[9]",
    "atomics alone": "jit.atomic_add(out, 0, 1)",
    "one value stored": "out[0] = 1",
    "a read that spares an atomic": "if marks[0] <= b:\n    jit.atomic_max(marks, 0, b + 1)",
    "shared memory": "s = jit.shared_memory(cp.int32, 1)\ns[0] = b\nbarrier()\nout[b] = s[0]",
}


def launch(body, folder, order=2, log=None, **sizes):
    module = load(SMALL.format(textwrap.indent(body, "    ")), folder)
    with emulate(module, order=order, races=True, log=log):
        return module.launch(**sizes)


@pytest.mark.parametrize("body", RESULTS)
def test_small_kernel(tmp_path, body):
    np.testing.assert_array_equal(launch(body, tmp_path), RESULTS[body])


@pytest.mark.parametrize("body", UNDEFINED)
def test_undefined_kernel(tmp_path, body):
    with pytest.raises(KernelFault, match=UNDEFINED[body]):
        launch(body, tmp_path)


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("bug", RACES_BETWEEN_BLOCKS)
def test_race_between_blocks_is_noticed(tmp_path, bug, order):
    body = RACES_BETWEEN_BLOCKS[bug]
    array = "marks" if "marks" in body else "out"
    with pytest.raises(KernelFault, match=f"blocks race on `{array}`"):
        launch(body, tmp_path, order, grid=(2,), block=(1,))


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("pattern", SAFE_BETWEEN_BLOCKS)
def test_safe_sharing_between_blocks_is_no_race(tmp_path, pattern, order):
    launch(SAFE_BETWEEN_BLOCKS[pattern], tmp_path, order, grid=(2,), block=(1,))


def test_leave_to_read_a_running_count_excuses_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setitem(emulator.READS_RUNNING_COUNT, "kernel", "a test")
    launch(RACES_BETWEEN_BLOCKS["reading an unfinished total"], tmp_path, grid=(2,), block=(1,))
    with pytest.raises(KernelFault, match="blocks race"):
        launch(
            RACES_BETWEEN_BLOCKS["zeroing a total in the launch"], tmp_path, grid=(2,), block=(1,)
        )


@pytest.mark.parametrize("sizes", [{"grid": [1]}, {"block": (1, 1, 128)}, {"shared": 8.0}])
def test_bad_launch(tmp_path, sizes):
    with pytest.raises((TypeError, KernelFault)):
        launch("pass", tmp_path, **sizes)


def test_block_needs_too_many_registers(tmp_path):
    loads = [f"v{i} = out[t + {i}]" for i in range(40)]
    stores = [f"out[t] += v{i} * v{i}" for i in range(40)]
    body = "\n".join([*loads, "jit.syncthreads()", *stores])
    with pytest.raises(KernelFault, match="registers"):
        launch(body, tmp_path, block=(1024,))


@pytest.fixture
def empty_launch(tmp_path):
    log = set()
    launch("pass", tmp_path, log=log)
    return log.pop()


def test_the_architecture_reaches_the_compiler(empty_launch):
    empty_launch.check_fits(75)
    with pytest.raises(compilers.KernelBuildError, match="arch"):
        empty_launch.check_fits(20)


def test_64_bit_indices_reach_the_compiler(empty_launch):
    for each, flag in ((empty_launch, "true"), (empty_launch.with_64_bit_indices(), "false")):
        assert f"<double, 1, true, {flag}>" in compilers.transpiled(each.kernel, each.types).code


def test_nvrtc_gets_what_cupy_would_give_it(empty_launch):
    result = compilers.transpiled(empty_launch.kernel, empty_launch.types)
    program = Mock(**{"return_value.compile.side_effect": InterruptedError})
    with (
        patch.multiple(
            compiler,
            _get_arch=lambda: "75",
            _get_arch_for_options_for_nvrtc=lambda arch: (f"-arch=sm_{arch}", "cubin"),
            _preprocess=lambda *_: "",
            _empty_file_preprocess_cache={},
            _use_pch=False,
            _NVRTCProgram=program,
        ),
        pytest.raises(InterruptedError),
    ):
        cupy._core.core.compile_with_cache(result.code, result.options)
    source, options = compilers.nvrtc_input(result, 75)
    assert source == program.call_args.args[0]
    assert set(options) == set(program.return_value.compile.call_args.args[0])
