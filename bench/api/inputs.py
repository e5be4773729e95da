"""What travels in a frame's attrs: further tables, and inputs that its run does not store."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Inputs:
    data: Any = None  # the training frame, with its target; or many, by name
    estimators: Mapping[str, Any] = field(default_factory=dict)  # by `Run.model_name`


class _Rows(list[Any]):
    """A table in attrs. pandas would copy its every cell at every step; frames share its rows."""

    def __deepcopy__(self, _memo: object) -> "_Rows":
        return _Rows(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class _Folders(_Rows):
    """`attrs["folders"]`, with the inputs as a passenger that pandas never sees.

    pandas copies attrs at every step, compares them, and writes them into Parquet files and
    pickles. To all of those this is the plain list, so the user's data is never copied or written.
    """

    def __init__(self, folders: Iterable[str], inputs: Inputs) -> None:
        super().__init__(folders)
        self.inputs = inputs

    def __deepcopy__(self, _memo: object) -> "_Folders":
        return _Folders(self, self.inputs)


def with_shared_rows(frame: pd.DataFrame) -> pd.DataFrame:
    frame.attrs = {name: _Rows(rows) for name, rows in frame.attrs.items()}
    return frame


def inputs_of(run: object) -> Inputs:
    """Those of the frame that `bench.run` returned, or of one made from it; otherwise empty."""
    folders = getattr(run, "attrs", {}).get("folders")
    return folders.inputs if isinstance(folders, _Folders) else Inputs()


def with_inputs(results: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
    results = with_shared_rows(results)
    results.attrs["folders"] = _Folders(results.attrs["folders"], inputs)
    return results
