"""The contract between the harness and an engine."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

if TYPE_CHECKING:
    from backends.model_spec import Model

Task: TypeAlias = Literal["classification", "regression"]
Backend: TypeAlias = Literal["cpu", "gpu"]
Layout: TypeAlias = Literal["C", "F", "csr", "csc", "frame"]


class EngineUnavailableError(RuntimeError):
    """The engine cannot run here. The message gives the cause and the remedy."""


@dataclass(frozen=True)
class Device:
    name: str
    memory_bytes: int
    versions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Shape:
    """What an engine may know of the training data before it sees them."""

    rows: int
    columns: int
    classes: int = 0  # 0 for regression
    sparse: bool = False  # held sparse, as text is
    frame: bool = False  # held as a data frame, with its categories
    density: float = 1.0  # the share of cells that are not zero
    # Of the columns that vary, the least share of rows that differ from the column's usual value.
    rarest_share: float = 1.0
    smallest_class: int = 0  # its rows
    weighted: bool = False  # each row has a weight


@dataclass(frozen=True)
class Request:
    """An estimator to make: a model, with scikit-learn's parameters."""

    model: "Model"
    task: Task
    params: Mapping[str, Any]
    shape: Shape
    seed: int = 0  # the random_state, unless params has one
    threads: int = 1

    @property
    def name(self) -> str:
        return self.model.name

    def with_params(self, params: Mapping[str, Any]) -> "Request":
        return replace(self, params={**self.params, **params})


@dataclass(frozen=True)
class SetupCounts:
    """Running totals of the work that only a first call pays for."""

    kernels: int = 0  # compiled or loaded
    allocations: int = 0  # of memory from the driver, and not from a pool


class Engine(Protocol):
    """Constructing one raises EngineUnavailableError if it cannot run here."""

    @property
    def name(self) -> str: ...

    @property
    def backend(self) -> Backend: ...

    @property
    def warm_starts(self) -> bool:
        """Whether its estimators take warm_start, so that a warm-start path can be grown once."""

    @property
    def frames(self) -> Any:
        """The data-frame library that prepares dense tables: pandas or cuDF."""

    def describe(self) -> Device: ...

    def unsupported_reason(self, request: Request) -> str | None:
        """Why it cannot do this as scikit-learn would, or None if it can."""

    def layout(self, request: Request) -> Layout:
        """The form of input on which that estimator is fastest."""

    def estimator(self, request: Request) -> Any:
        """A fresh, unfitted estimator. Class labels are int32 codes."""

    def move_table(self, frame: Any) -> Any:
        """A pandas frame, as a frame of `frames`."""

    def to_device(self, array: Any) -> Any:
        """A NumPy array or SciPy matrix, as its estimators take it, in the same layout."""

    def to_host(self, array: Any) -> Any: ...

    def synchronise(self) -> None:
        """Return once the device has finished all that it was given."""

    def setup_counts(self) -> SetupCounts: ...

    def reset_peak_memory(self) -> None: ...

    def peak_memory(self) -> int | None:
        """The most device bytes in use since the reset; None for an engine on the host."""
