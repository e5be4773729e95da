"""Keeping out the libraries that put their own code behind scikit-learn's and pandas' names."""

import os
import sys

from bench.errors import InputError

# Each turns one on in every Python process that inherits it.
_SWITCHES = ("CUML_ACCEL_ENABLED", "USE_DAAL4PY_SKLEARN")


def switched_on() -> bool:
    return any(os.environ.get(name, "").lower() in ("1", "true", "yes", "y") for name in _SWITCHES)


def plain_environment() -> dict[str, str]:
    """This process's, for one that must start with no accelerator."""
    return {**os.environ, **{name: "0" for name in _SWITCHES if name in os.environ}}


def active_accelerator() -> str | None:
    """The one at work in this process, if any. This imports none of them."""
    if (cuml := sys.modules.get("cuml.accel")) and cuml.enabled():
        return "cuml.accel"
    if getattr(sys.modules.get("cudf.pandas"), "LOADED", False):
        return "cudf.pandas"
    intel = sys.modules.get("sklearnex")
    if intel and any(intel.sklearn_is_patched(return_map=True).values()):
        return "sklearnex"
    return None


def remove_accelerators() -> None:
    """For one that start-up code turned on. Only Intel's can be turned off again."""
    import sklearn  # noqa: F401 - Intel's global patch is applied by this import

    if active_accelerator() == "sklearnex":
        sys.modules["sklearnex"].unpatch_sklearn()
    if name := active_accelerator():
        raise InputError(
            f"{name} is turned on as Python starts, so CPU results would be the GPU's; "
            "start without it, and use --backend gpu"
        )
