"""Multi-layer perceptrons trained by Adam."""

from backends.cupy_engine.mlp.models import MLPClassifier, MLPRegressor

__all__ = ["MLPClassifier", "MLPRegressor"]
