"""Which input each entry of [[models]] gets: its PCA sizes, scale, encoding and missing values."""

from collections.abc import Mapping
from typing import Any

from backends.model_spec import Model
from backends.models import BASELINE, MODELS
from bench.errors import InputError
from bench.suite.schema import FRAME_ENCODINGS, Experiment, ModelGrid

_KEYS = ("encoding", "missing", "scale")


def pca_sizes(experiment: Experiment, grid: ModelGrid) -> list[int | None]:
    sizes = grid.pca or experiment.pca
    if grid.name == BASELINE or not _suits_pca(_asked(grid, experiment)):
        return [None]
    return [size if isinstance(size, int) else None for size in sizes]


def model_input(
    experiment: Experiment, grid: ModelGrid, pca: int | None, has_text: bool
) -> dict[str, Any]:
    """The entry's own keys, else what the model is best on, else the experiment's."""
    own = dict(MODELS[grid.name].own_input) if grid.name in MODELS and not pca else {}
    if (grid.encoding or own.get("encoding") or experiment.encoding) in FRAME_ENCODINGS:
        own |= {"missing": "keep", "scale": "none"}
    elif own and has_text:
        del own["missing"]  # sparse input with NaN is more than scikit-learn's trees take
    chosen = _asked(grid, experiment, own)
    if chosen["encoding"] == "none" and grid.name in MODELS.keys() - {BASELINE}:
        chosen["encoding"] = "native"
    if chosen["encoding"] == "native" and has_text:
        chosen["encoding"] = "onehot"  # words are a sparse matrix, which no frame holds
    return chosen


def check_input(experiment: Experiment, grid: ModelGrid, model: Model) -> None:
    """Refuses an input that the model cannot take."""
    asked = _asked(grid, experiment, model.own_input)
    if asked["encoding"] in FRAME_ENCODINGS and not model.takes_frames:
        raise InputError(
            f'{grid.title} takes only numbers, not encoding = "{asked["encoding"]}"; give it '
            'encoding = "onehot" or "ordinal"'
        )
    if asked["missing"] == "keep" and not model.takes_missing:
        raise InputError(f'{grid.title} takes no missing values; give it missing = "level"')
    if set(grid.pca or ()) - {"none"} and not _suits_pca(_asked(grid, experiment)):
        raise InputError(f"{grid.title}'s PCA needs encoded columns with no missing value")


def _asked(
    grid: ModelGrid, experiment: Experiment, own: Mapping[str, str] | None = None
) -> dict[str, Any]:
    own = own or {}
    return {key: getattr(grid, key) or own.get(key) or getattr(experiment, key) for key in _KEYS}


def _suits_pca(asked: Mapping[str, str]) -> bool:
    return asked["encoding"] not in FRAME_ENCODINGS and asked["missing"] != "keep"
