"""Our own GPU estimators, in CuPy array code and `cupyx.jit` kernels."""

import warnings

warnings.filterwarnings("ignore", "cupyx.jit.rawkernel is experimental")
