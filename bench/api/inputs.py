"""What a run was given from Python and does not store, kept with its frame of results."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Inputs:
    data: Any = None  # the training frame, with its target
    estimators: Mapping[str, Any] = field(default_factory=dict)  # by `Run.model_name`


class _Folders(list[str]):
    """`attrs["folders"]`, with the inputs as a passenger that pandas never sees.

    pandas copies attrs at every step, compares them, and writes them into Parquet files and
    pickles. To all of those this is the plain list, so the user's data is never copied or written.
    """

    def __init__(self, folders: Iterable[str], inputs: Inputs) -> None:
        super().__init__(folders)
        self.inputs = inputs

    def __deepcopy__(self, _memo: object) -> "_Folders":
        return _Folders(self, self.inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def inputs_of(run: object) -> Inputs:
    """Those of the frame that `bench.run` returned, or of one made from it; otherwise empty."""
    folders = getattr(run, "attrs", {}).get("folders")
    return folders.inputs if isinstance(folders, _Folders) else Inputs()


def with_inputs(results: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
    results.attrs["folders"] = _Folders(results.attrs["folders"], inputs)
    return results
