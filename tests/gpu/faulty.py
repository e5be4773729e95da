"""An estimator that leaves its CUDA context unusable."""

import cupy as cp


class Faulty:
    def fit(self, x, y):
        cp.RawKernel('extern "C" __global__ void stop() { __trap(); }', "stop")((1,), (1,), ())

    def predict(self, x):
        raise AssertionError("the fault should have shown by now")
