"""What the CuPy estimators have in common."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self, TypeAlias

DeviceArray: TypeAlias = Any  # cupy.ndarray, which ships no types


@dataclass(frozen=True)
class Csr:
    """A sparse matrix on the device: float32 values, int32 indices."""

    data: DeviceArray
    indices: DeviceArray
    indptr: DeviceArray
    shape: tuple[int, int]


@dataclass(kw_only=True)
class Estimator:
    """The fields are the scikit-learn parameters that it honours, with scikit-learn's defaults."""

    # For a parameter of which only some values are honoured: those values.
    choices: ClassVar[Mapping[str, Collection[Any]]] = {}
    takes_sparse: ClassVar[bool] = False

    @classmethod
    def unsupported_reason(cls, params: Mapping[str, Any]) -> str | None:
        """Why these settings cannot run as scikit-learn would run them, or None if they can."""
        honoured = {field.name for field in fields(cls)}
        for name, value in params.items():
            if name not in honoured or value not in cls.choices.get(name, (value,)):
                return f"the CuPy engine has no {name}={value!r}"
        return None

    def set_params(self, **params: Any) -> Self:
        vars(self).update(params)
        return self
