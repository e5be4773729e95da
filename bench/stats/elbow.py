"""The elbow of a curve of scores."""

from collections.abc import Sequence


def elbow(sizes: Sequence[int], scores: Sequence[float]) -> int | None:
    """The size furthest above the chord from the first point to the last; None if none is."""
    slope = (scores[-1] - scores[0]) / (sizes[-1] - sizes[0])
    gains = {
        size: score - scores[0] - slope * (size - sizes[0])
        for size, score in zip(sizes[1:-1], scores[1:-1], strict=True)
    }
    size = max(gains, key=gains.__getitem__)
    return size if gains[size] > 1e-9 else None
