"""Estimators that compare rows with rows: neighbours, support vector machines and DBSCAN."""

from backends.cupy_engine.distance.dbscan import DBSCAN
from backends.cupy_engine.distance.neighbors import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    NearestNeighbors,
)
from backends.cupy_engine.distance.svm import SVC, SVR

__all__ = [
    "DBSCAN",
    "SVC",
    "SVR",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "NearestNeighbors",
]
