"""scikit-learn's least squares, with the same cut of small singular values in every version.

Columns that add up to another differ from it by float32's rounding. Before 1.9 that counts as a
direction of its own, whose huge coefficient goes off in the first row that breaks the sum.
"""

from typing import Any, Self

import numpy as np
import sklearn
from scipy import linalg, sparse
from sklearn import linear_model
from sklearn.utils.fixes import parse_version

SINGULAR_SHARE = 1e-6


class LinearRegressionWithCut(linear_model.LinearRegression):
    def fit(self, x: Any, y: Any, sample_weight: Any = None) -> Self:
        if sparse.issparse(x) or self.positive:
            return super().fit(x, y, sample_weight)
        x_mean, y_mean = (np.average(a, 0, sample_weight) * self.fit_intercept for a in (x, y))
        x, y = x - x_mean, y - y_mean
        if sample_weight is not None:
            x, y = ((part.T * np.sqrt(sample_weight)).T for part in (x, y))
        self.coef_ = linalg.lstsq(x, y, cond=SINGULAR_SHARE)[0].T
        self.intercept_ = y_mean - self.coef_ @ x_mean
        return self


_HAS_CUT = parse_version(sklearn.__version__).release >= (1, 9)
LinearRegression = linear_model.LinearRegression if _HAS_CUT else LinearRegressionWithCut
