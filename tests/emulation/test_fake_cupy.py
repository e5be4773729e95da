"""The stand-in follows CuPy where CuPy and NumPy differ."""

import cupyx
import numpy as np
import pytest

from tests.emulation.fake_cupy import Namespace, state

REFUSED = {
    "v + [1, 2, 3]": "not an operand",
    "cp.sum([v[0], v[1]])": "takes a CuPy array",
    "v[:] = [1, 2, 3]": "from a list",
    "v.shape = (3, 1)": "shape",
    "list(v[0])": "unsized",
    "cp.asarray(np.array(['yes', 'no']))": "no dtype",
    "v.take(cp.arange(2), mode='clip')": "no keyword",
    "v.sum(where=v > 0)": "no keyword",
    "cp.exp(v, where=v > 0)": "no keyword",
    "cp.argsort(v, kind='mergesort')": "only kind",
    "m[:, 0].sort()": "non-contiguous",
    "cp.add.at(cp.zeros(3, cp.uint8), cp.arange(3), 1)": "no add.at",
    "cp.multiply.at(v, cp.arange(3), 2)": "no multiply.at",
    "np.maximum.accumulate(v)": "no maximum.accumulate",
    "cp.random.default_rng(0).permutation(3)": "no attribute",
    "cp.random.RandomState(0).rand(3) + np.ones(3)": "NumPy array",
    "cp.linalg.solve(0 * m, v)": "returns rubbish",
    "with cupyx.errstate(linalg='raise'): cp.linalg.cholesky(-m)": "positive definite",
    "cp.cuda.Stream().begin_capture()": "current stream",
    "with cp.cuda.Stream() as s: s.begin_capture(); v.get(); s.end_capture()": "launches alone",
}
HOLDS = [
    "first = v[0]; v += 1; assert first == 1",
    "first = v[cp.argmin(v)]; v += 1; assert first == 0",
    "assert (cp.argsort(cp.arange(200) % 2)[:100] == cp.arange(0, 200, 2)).all()",
    "assert all(a.flags.c_contiguous for a in (m.T * 2, m[:, [0, 1]], m.T.get()))",
    "assert cp.asarray(np.eye(3).T).flags.f_contiguous",
    "assert f'{v[1]:.1f} {v}' == '1.0 [0. 1. 2.]' and state.syncs == 2",
    "v[v > 0] = 1; v.tolist(); cp.where(v); bool(cp.allclose(v, v)); assert state.syncs == 4",
    "assert cp.random.rand(2, dtype=cp.float32).dtype == 'f' and cp.random.rand().get() < 1",
    "assert cp.random.default_rng(0).integers(0, 9, 3, dtype=cp.int32).get().dtype == 'i'",
    "assert cp.add.reduceat(v, cp.asarray([0, 2])).tolist() == [1, 2]",
    "n = cp.full(3, 5); cp.add.at(n, cp.arange(3), -v / 4); assert n.tolist() == [5, 5, 5]",
    "assert cp.asnumpy([1]) == 1 and cp.get_array_module(v) is cp",
    "v.set(np.ones(3)); assert v.sum() == 3",
    "assert isinstance(cp.split(v, 3)[0], cp.ndarray)",
]


def run(code):
    cp = Namespace()
    state.syncs = 0
    names = {"cp": cp, "cupyx": cupyx, "np": np, "state": state}
    exec(code, names | {"v": cp.arange(3.0), "m": cp.eye(3)})


@pytest.mark.parametrize("code", REFUSED)
def test_refuses(code):
    with pytest.raises(Exception, match=REFUSED[code]):
        run(code)


@pytest.mark.parametrize("code", HOLDS)
def test_holds(code):
    run(code)
