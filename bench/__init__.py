"""fitbench: time tabular models beside their scores, on the GPU or the CPU."""

from bench.api import compare, load, run
from bench.errors import InputError

__all__ = ["InputError", "compare", "load", "run"]
__version__ = "0.1.0"
