"""Gaussian mixtures with full covariances."""

from backends.cupy_engine.mixture.model import GaussianMixture

__all__ = ["GaussianMixture"]
