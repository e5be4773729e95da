"""Decision trees, random forests and gradient boosting, on one histogram grower."""

from backends.cupy_engine.trees.boosting import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
)
from backends.cupy_engine.trees.forest import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]
