"""What a run was given from Python and does not store, kept with its frame of results."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from bench.api.arrays import as_frame
from bench.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Inputs:
    data: Any = None  # the training frame, with its target
    estimators: Mapping[str, Any] = field(default_factory=dict)  # by `Run.model_name`
    x_columns: "pd.Index | None" = None  # if the run was given X

    def new_rows(self, rows: Any) -> Any:
        """An array or a list as a frame with the columns of X; a path or a frame as it is."""
        if isinstance(rows, str) or hasattr(rows, "__fspath__") or hasattr(rows, "columns"):
            return rows
        frame, has_names = as_frame(rows, "the new rows")
        if has_names or self.x_columns is None:
            return frame
        if frame.shape[1] != len(self.x_columns):
            raise InputError(
                f"X had {len(self.x_columns):,} columns, but the new rows have "
                f"{frame.shape[1]:,}; give a table, even of one row, such as X[:1]"
            )
        return frame.set_axis(self.x_columns, axis=1)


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
    folders = run.attrs.get("folders") if isinstance(run, pd.DataFrame) else None
    return folders.inputs if isinstance(folders, _Folders) else Inputs()


def with_inputs(results: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
    results.attrs["folders"] = _Folders(results.attrs["folders"], inputs)
    return results
