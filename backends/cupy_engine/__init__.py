"""Our own GPU estimators, in CuPy array code and `cupyx.jit` kernels."""

import warnings

from backends.cupy_engine import quick_launch  # noqa: F401

warnings.filterwarnings("ignore", "cupyx.jit.rawkernel is experimental")
