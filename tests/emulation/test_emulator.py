"""The emulator runs a correct kernel correctly, and notices each planted bug."""

import importlib.util
import textwrap
from pathlib import Path

import numpy as np
import pytest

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
    "no barrier after zeroing": ("jit.syncthreads()  # zeroed", "pass", WRONG),
    "no barrier after counting": ("jit.syncthreads()  # counted", "pass", WRONG),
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
def kernel(out, half, cell):
    t = cp.int32(jit.threadIdx.x)
{}

def launch(grid=(1,), block=(64,), shared=0):
    out = cp.zeros(1024)
    kernel(grid, block, (out, cp.float16(1.5), cp.asarray(7, cp.uint32)), shared)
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


def launch(body, folder, **sizes):
    module = load(SMALL.format(textwrap.indent(body, "    ")), folder)
    with emulate(module, races=True):
        return module.launch(**sizes)


@pytest.mark.parametrize("body", RESULTS)
def test_small_kernel(tmp_path, body):
    np.testing.assert_array_equal(launch(body, tmp_path), RESULTS[body])


@pytest.mark.parametrize("body", UNDEFINED)
def test_undefined_kernel(tmp_path, body):
    with pytest.raises(KernelFault, match=UNDEFINED[body]):
        launch(body, tmp_path)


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
