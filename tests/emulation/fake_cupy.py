"""A stand-in for CuPy's array API that computes with NumPy.

It refuses to mix host and device arrays, checks names and keywords against the
real package, fills `empty` arrays with rubbish and counts device-to-host syncs.
"""

import inspect
import re
from dataclasses import dataclass
from types import SimpleNamespace
from unittest.mock import patch

import cupy
import numpy as np
from cupyx._ufunc_config import get_config_linalg
from cupyx.jit._interface import _JitRawKernel
from numpy.lib.mixins import NDArrayOperatorsMixin

DEVICE_BYTES = 8 << 30
SYNCING = {"bincount", "unique", "nonzero", "flatnonzero", "argwhere", "argpartition"}
SYNCING |= {"histogram", "nanmin", "nanmax", "tolist", "item"}
TAKES_HOST_ARRAYS = {"asarray", "array"}
FAILS_SILENTLY = {"cholesky", "inv", "solve"}
ANSWERS_ON_DEVICE = {"allclose", "array_equal", "count_nonzero"}
LAUNCHES_NOTHING = {"empty", "empty_like", "reshape", "ravel", "view", "transpose", "broadcast_to"}
UFUNC_KEYWORDS = {"out", "dtype", "casting"}
UFUNC_METHODS = {
    "reduce": {"add", "multiply"},
    "accumulate": {"add", "multiply"},
    "reduceat": {"add"},
}
AT_TYPES = {"add": "iIlLqQefd", "subtract": "iI", "maximum": "iIlLqQfd", "minimum": "iIlLqQfd"}
AT_TYPES |= dict.fromkeys(("bitwise_and", "bitwise_or", "bitwise_xor"), "iIlLqQ")


@dataclass
class State:
    syncs: int = 0
    launches: int = 0
    array_calls: int = 0  # CuPy's own kernels and copies: about one launch each
    free_bytes: int = DEVICE_BYTES
    transpiling: bool = False  # kernels must see the real ufuncs


state = State()


def unwrap(x, host_ok=False):
    if isinstance(x, Array):
        return x.host
    if isinstance(x, np.ndarray) and not host_ok:
        raise TypeError("NumPy array passed to a CuPy operation")
    if isinstance(x, (tuple, list)):
        return type(x)(unwrap(v, host_ok) for v in x)
    return x


def wrap(x):
    if isinstance(x, (np.ndarray, np.generic)):  # CuPy has 0-d arrays, not scalars
        if x.dtype.kind in "OSUMm":
            raise ValueError(f"CuPy has no dtype {x.dtype}")
        return Array(np.asarray(x))
    if isinstance(x, (np.random.Generator, np.random.RandomState)):
        return Namespace(x, getattr(cupy.random, type(x).__name__))
    if isinstance(x, list):
        return list(map(wrap, x))
    return tuple(map(wrap, x)) if isinstance(x, tuple) else x


def check_arguments(name, real, bound, args, kwargs):
    try:
        inspect.signature(real).bind(*[None] * bound, *args, **kwargs)
    except ValueError:  # a compiled function has its signature in its docstring, if anywhere
        line = re.match(r"[\w.]+\((.*)\)", real.__doc__ or "")
        known = re.findall(r"\w+", line[1]) if line else kwargs.keys() - {"where", "initial"}
        if unknown := kwargs.keys() - known:
            raise TypeError(f"CuPy's {name} has no keyword {unknown}") from None
    calls_method = not bound and callable(getattr(cupy.ndarray, name, None))
    if calls_method and args and not isinstance(args[0], Array):
        raise TypeError(f"CuPy's {name} takes a CuPy array, not {type(args[0])}")


def checked(name, host_function, real_function, bound=0, random=False):
    def call(*args, **kwargs):
        check_arguments(name, real_function, bound, args, kwargs)
        state.syncs += name in SYNCING or (name == "where" and len(args) == 1)
        state.array_calls += name not in LAUNCHES_NOTHING
        host_ok = name in TAKES_HOST_ARRAYS
        upload = host_ok and not isinstance(args[0], Array)
        args, kwargs = unwrap(args, host_ok), {k: unwrap(v, host_ok) for k, v in kwargs.items()}
        if name in ("sort", "argsort"):
            if kwargs.get("kind") not in (None, "stable"):
                raise ValueError("CuPy's only kind of sort is 'stable'")
            kwargs["kind"] = "stable"
        dtype = kwargs.pop("dtype", None) if random else None
        try:
            result = host_function(*args, **kwargs)
        except np.linalg.LinAlgError:
            if name not in FAILS_SILENTLY or get_config_linalg() == "raise":
                raise
            raise RuntimeError(f"CuPy's {name} returns rubbish here: use cupyx.errstate") from None
        if upload:
            result = result.copy("K")  # never aliases host memory
        if name in ("empty", "empty_like"):
            result[...] = np.nan if result.dtype.kind == "f" else 101
        if name in ANSWERS_ON_DEVICE or (random and isinstance(result, (int, float, np.ndarray))):
            result = np.asarray(result, dtype)
        return wrap(result)

    return call


def syncing(convert):
    def method(self, *args, **kwargs):
        state.syncs += 1
        return convert(self.host, *args, **kwargs)

    return method


def host_index(index):
    """The index as a tuple for NumPy, and whether it holds arrays. A mask costs a sync."""
    parts = unwrap(index if isinstance(index, tuple) else (index,), host_ok=True)
    arrays = [np.asarray(p) for p in parts if isinstance(p, (np.ndarray, list, tuple))]
    state.syncs += any(a.dtype == bool for a in arrays)
    return parts, bool(arrays)


class Ufunc:
    def __init__(self, host):
        self.host = host

    def __call__(self, *args, **kwargs):
        if any(isinstance(arg, (list, tuple)) for arg in args):
            raise TypeError("a list is not an operand in CuPy")
        if not self.host.signature and (unknown := kwargs.keys() - UFUNC_KEYWORDS):
            raise TypeError(f"CuPy's ufuncs have no keyword {unknown}")
        state.array_calls += 1
        kwargs = {"order": "C"} | {k: unwrap(v) for k, v in kwargs.items()}
        return wrap(self.host(*unwrap(args), **kwargs))

    def __getattr__(self, method):
        real = getattr(cupy.add, method)
        if method != "outer" and self.host.__name__ not in UFUNC_METHODS.get(method, ()):
            raise NotImplementedError(f"CuPy has no {self.host.__name__}.{method}")
        return checked(method, getattr(self.host, method), real)

    def at(self, array, index, values):
        if array.dtype.char not in AT_TYPES.get(self.host.__name__, ""):
            raise TypeError(f"CuPy has no {self.host.__name__}.at for {array.dtype}")
        values = np.asarray(unwrap(values)).astype(array.dtype)  # cast first, as CuPy does
        self.host.at(unwrap(array), host_index(index)[0], values)


class Array(NDArrayOperatorsMixin):
    __slots__ = ("host",)

    def __init__(self, host):
        self.host = host

    def __array__(self, *args, **kwargs):
        raise TypeError("implicit conversion to NumPy; use .get()")

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        return getattr(Ufunc(ufunc), method)(*args, **kwargs)

    def __getattr__(self, name):
        real, value = getattr(cupy.ndarray, name), getattr(self.host, name)
        if name in ("sort", "partition") and not self.host.flags.c_contiguous:
            raise NotImplementedError("CuPy cannot sort a non-contiguous array in place")
        return checked(name, value, real, 1) if callable(value) else wrap(value)

    def __getitem__(self, index):
        parts, fancy = host_index(index)
        if fancy:
            state.array_calls += 1
            return wrap(np.asarray(self.host[parts], order="C"))
        if not any(p is ... for p in parts):
            parts += (...,)  # even one element is a view
        return wrap(self.host[parts])

    def __setitem__(self, index, value):
        parts, fancy = host_index(index)
        if isinstance(value, (list, tuple)) and not fancy:
            raise TypeError("CuPy cannot fill a slice from a list")
        state.array_calls += 1
        self.host[parts] = unwrap(value)

    def __len__(self):
        return len(self.host)

    def __iter__(self):
        return (self[i] for i in range(len(self)))

    def set(self, host):
        if (host.shape, host.dtype) != (self.shape, self.dtype) or not self.flags.forc:
            raise ValueError("set needs a contiguous array of the same shape and dtype")
        self.host[...] = host

    get = syncing(lambda host, order="C": host.copy(order))
    __bool__ = syncing(bool)
    __int__ = syncing(int)
    __float__ = syncing(float)
    __format__ = syncing(format)
    __str__ = syncing(str)
    __repr__ = syncing(repr)


class Stream:
    """Records `cupyx.jit` launches as a CUDA graph, whose replay counts as one launch."""

    def __init__(self, non_blocking=False):
        self.current = False

    def __enter__(self):
        self.current = True
        return self

    def __exit__(self, *error):
        self.current = False

    def record(self):
        """An event. Launches run in the order they were made, which honours every wait."""
        return object()

    def wait_event(self, event):
        if event is None:
            raise TypeError("a stream waits for an event that another has recorded")

    def begin_capture(self):
        if not self.current:
            raise RuntimeError("launches go to the current stream: capture inside `with stream`")
        self.calls, self.before = [], (state.syncs, state.array_calls)
        self.recording = patch.object(
            _JitRawKernel, "__call__", lambda *args, **kwargs: self.calls.append((args, kwargs))
        )
        self.recording.start()

    def end_capture(self):
        self.recording.stop()
        if (state.syncs, state.array_calls) != self.before:
            raise RuntimeError("the stand-in captures cupyx.jit launches alone")
        calls = self.calls

        def launch():
            launches = state.launches
            for args, kwargs in calls:
                _JitRawKernel.__call__(*args, **kwargs)
            state.launches = launches + 1

        return SimpleNamespace(launch=launch)


class Event:
    """Emulated work is done at once, so there is nothing to wait for."""

    def __init__(self, disable_timing=False):
        pass

    def record(self):
        pass

    def synchronize(self):
        state.syncs += 1


class Pool:
    """CuPy's memory pool, as if its arrays held all the memory that is not free."""

    free_bytes = staticmethod(lambda: 0)
    used_bytes = total_bytes = staticmethod(lambda: DEVICE_BYTES - state.free_bytes)


class Namespace:
    """Takes the place of the `cupy` module, of a submodule or of a random generator."""

    ndarray = Array
    cuda = SimpleNamespace(
        Stream=Stream,
        Event=Event,
        alloc_pinned_memory=bytearray,
        runtime=SimpleNamespace(
            memGetInfo=lambda: (state.free_bytes, DEVICE_BYTES),
            deviceSynchronize=lambda: None,
            setDevice=lambda device: None,
        ),
    )

    def get_default_memory_pool(self):
        return Pool

    def __init__(self, host=np, real=cupy):
        self._host, self._real = host, real

    def asnumpy(self, a, order="C"):
        return a.get(order) if isinstance(a, Array) else np.asarray(a, order=order)

    def get_array_module(self, *args):
        return self if any(isinstance(arg, Array) for arg in args) else np

    def __getattr__(self, name):
        real = getattr(self._real, name)
        if state.transpiling:
            return real
        value = getattr(self._host, name)
        if inspect.ismodule(value):
            return Namespace(value, real)
        if isinstance(value, np.ufunc):
            return Ufunc(value)
        if not callable(value) or (isinstance(value, type) and name != "RandomState"):
            return value
        generator = isinstance(self._real, type)
        return checked(name, value, real, generator, generator or self._host is np.random)
