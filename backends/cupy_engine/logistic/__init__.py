"""Logistic regression with an L2 penalty, binary and multinomial."""

from backends.cupy_engine.logistic.model import LogisticRegression

__all__ = ["LogisticRegression"]
