"""Intel's scikit-learn-intelex, for the work that its oneDAL library really does."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, Self

from joblib import parallel_config
from sklearnex import ensemble, linear_model, neighbors, svm

from backends.engines import UnsupportedError
from backends.interface import Device, Request
from backends.models import MODELS
from backends.sklearn_engine import SklearnEngine

_MODULES = (ensemble, linear_model, neighbors, svm)
_TIMED_METHODS = ("fit", "predict", "kneighbors")
# With liblinear its log says "accelerated", though scikit-learn does the fit.
_LOGISTIC_SOLVERS = ("lbfgs", "newton-cg")


class SklearnexEngine(SklearnEngine):
    name = "sklearnex"
    warm_starts = False

    def describe(self) -> Device:
        host = super().describe()
        return Device(host.name, host.memory_bytes, {self.name: version("scikit-learn-intelex")})

    def unsupported_reason(self, request: Request) -> str | None:
        if request.name not in MODELS or _class_for(request) is None:
            return f"{self.name} has no {request.name}"
        solver = request.params.get("solver", "lbfgs")
        if request.name == "logistic" and solver not in _LOGISTIC_SOLVERS:
            return _handed_over(request.name, [f"solver {solver!r}"])
        return None

    def _build(self, request: Request) -> Any:
        made = request.model.build(request, _class_for(request))
        # It gives every class this parameter. Unset, oneDAL would take every core.
        made.n_jobs = request.params.get("n_jobs", request.threads)
        return OneDalOnly(made, request.name)


def _class_for(request: Request) -> type | None:
    name = (request.model.class_path(request.task) or "").partition(":")[2]
    return next((getattr(module, name) for module in _MODULES if hasattr(module, name)), None)


class OneDalOnly:
    """Raises UnsupportedError where the estimator is about to hand its work to scikit-learn.

    It decides by the settings and the data, and tells only its log.
    """

    def __init__(self, estimator: Any, name: str) -> None:
        self.estimator, self._name = estimator, name

    def fit(self, x: Any, y: Any) -> Self:
        # Before 1.8, scikit-learn takes a logistic fit's n_jobs as a number of processes. They are
        # slow to start, and their logs are not seen here.
        with _refusing_fallback(self._name), parallel_config("sequential"):
            self.estimator.fit(x, y)
        return self

    def predict(self, x: Any) -> Any:
        with _refusing_fallback(self._name):
            return self.estimator.predict(x)

    @property
    def predict_proba(self) -> Any:
        return self.estimator.predict_proba

    @property
    def decision_function(self) -> Any:
        return self.estimator.decision_function


def _handed_over(name: str, causes: list[str]) -> str:
    why = f" ({'; '.join(causes)})" if causes else ""
    return f"sklearnex would hand this {name} to scikit-learn{why}"


@contextmanager
def _refusing_fallback(name: str) -> Iterator[None]:
    causes: list[str] = []

    def refuse(record: logging.LogRecord) -> bool:
        scope, _, message = record.getMessage().partition(": ")
        if scope.rpartition(".")[2] in _TIMED_METHODS:
            if cause := message.partition("cause - ")[2]:
                causes.append(cause.rstrip(". "))
            elif "fallback to original" in message:
                raise UnsupportedError(_handed_over(name, causes))
        return False

    logger = logging.getLogger("sklearnex")
    level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addFilter(refuse)
    try:
        yield
    finally:
        logger.removeFilter(refuse)
        logger.setLevel(level)
