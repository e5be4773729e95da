"""Least squares, ridge and lasso, for one target or several at once."""

from backends.cupy_engine.linear.models import Lasso, LinearRegression, Ridge

__all__ = ["Lasso", "LinearRegression", "Ridge"]
