"""The wheels that a machine lacks. Only the standard library may be used to find out."""

import re
import sys
import tomllib
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOR_TESTS = ("pytest", "pytest-xdist", "hypothesis")


def report_missing():
    """Prints them, with how to carry them here. False if the product cannot run without them."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    needed = missing(project["dependencies"]) + ([] if find_spec("cupy") else ["cupy-cuda13x[ctk]"])
    optional = missing(FOR_TESTS) + ([] if find_spec("xgboost") else ["xgboost"])
    for names, words in (needed, "Missing wheels"), (optional, "Steps are cut for want of"):
        if names:
            print(f"{words}: {' '.join(names)}")
    if names := " ".join(f'"{name}"' for name in needed + optional):
        version = "{}.{}".format(*sys.version_info)
        print(
            f"With a network: pip download --only-binary=:all: --python-version {version} "
            f"-d wheels {names}\nThen here: pip install --no-index --find-links wheels {names}",
            flush=True,
        )
    return not needed


def missing(requirements):
    absent = []
    for requirement in requirements:
        try:
            metadata.version(re.match(r"[\w.-]+", requirement)[0])
        except metadata.PackageNotFoundError:
            absent.append(requirement)
    return absent
