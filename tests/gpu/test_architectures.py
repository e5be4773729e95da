"""Every kernel of the engine compiles unspilled, and its block fits, on each kind of GPU."""

import ast
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from backends import cupy_engine
from backends.interface import Request, Shape
from backends.models import MODELS, STEPS, catalogue_entry
from tests.emulation.engine import EmulatedEngine

pytestmark = pytest.mark.slow

# Turing, Ampere (two), Ada, Hopper and Blackwell (two).
ARCHITECTURES = (75, 80, 86, 89, 90, 100, 120)
ROWS = 600
# Columns, classes, and whether it is sparse: these choose among kernels and their variants.
TABLES = [(40, 2, False), (3, 6, False), (40, 0, False), (40, 3, True)]
SETTINGS = {"pca": [{"n_components": 2}], "svm": [{"kernel": k} for k in ("rbf", "poly", "linear")]}


def requests():
    for name, model in {**MODELS, **STEPS}.items():
        for columns, classes, is_sparse in TABLES:
            task = "classification" if classes else "regression"
            for params in SETTINGS.get(name, [{}]):
                shape = Shape(ROWS, columns, classes, is_sparse)
                yield Request(
                    catalogue_entry(name), task, {**model.warm_up_settings, **params}, shape
                )


def use(engine, request):
    """Fit it, and call each method that reads rows."""
    shape, rng = request.shape, np.random.default_rng(0)
    step = request.name in STEPS
    x = rng.random((shape.rows, shape.columns), np.float64 if step else np.float32)
    y = (x[:, 0] * shape.classes).astype(np.int32) if shape.classes else x[:, 0].astype(float)
    x = sparse.csr_matrix(x) if engine.layout(request) == "csr" else x
    model, few = engine.estimator(request), engine.to_device(x[:40])
    if hasattr(model, "fit_predict"):
        model.fit_predict(engine.to_device(x))
        return
    model.fit(*map(engine.to_device, (x,) if step else (x, y)))
    for method in ("predict", "predict_proba", "decision_function", "transform", "kneighbors"):
        if hasattr(model, method):
            getattr(model, method)(few)


@pytest.fixture(scope="module")
def launches():
    log = set()
    with closing(EmulatedEngine(log=log)) as engine:
        for request in requests():
            if not engine.unsupported_reason(request):
                with warnings.catch_warnings(action="ignore"):
                    use(engine, request)
    return log


def written_kernels():
    """From the source, since some kernels exist only once a function has made them."""
    for path in Path(cupy_engine.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            for decorator in map(ast.unparse, getattr(node, "decorator_list", ())):
                if "rawkernel" in decorator and "device=True" not in decorator:
                    yield path, node.name


def test_every_kernel_is_launched(launches):
    codes = (launch.kernel.__wrapped__.__code__ for launch in launches)
    launched = {(Path(code.co_filename), code.co_name) for code in codes}
    assert launched == set(written_kernels()), "add a table or a setting that reaches the rest"


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_kernels_fit(launches, architecture):
    assert not refusals(launches, architecture)


def test_kernels_fit_with_64_bit_indices(launches):
    assert not refusals({launch.with_64_bit_indices() for launch in launches}, 90)


def refusals(launches, architecture):
    found = set()
    for launch in launches:
        try:
            launch.check_fits(architecture)
        except RuntimeError as error:
            found.add(str(error))
    return "\n".join(sorted(found))
