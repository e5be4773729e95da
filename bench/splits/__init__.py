"""Every kind of split. A new one is a key of `Split` and a `Splitter`; docs/splits.md has them."""

from bench.splits.grouped import numbered
from bench.splits.split import CHECK_FOLDS, Seeds, Share, Split
from bench.splits.splitter import Clusters, Rows, Splitter

__all__ = ["CHECK_FOLDS", "Clusters", "Rows", "Seeds", "Share", "Split", "Splitter", "numbered"]
