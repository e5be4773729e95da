"""Decision trees, forests and gradient boosting, on one histogram grower."""

from backends.cupy_engine.trees.boosting import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
)
from backends.cupy_engine.trees.forest import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]
