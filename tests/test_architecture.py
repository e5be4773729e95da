"""Imports follow the layers that docs/architecture.md draws."""

import ast
import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASE = {"backends", "errors", "options", "resources"}
DESCRIBING = BASE | {"read", "metrics", "splits", "suite", "records"}
RUNNING = DESCRIBING | {"dataset", "workers", "measure", "preprocess"}
# What each package or module of bench may import, lazily or not.
MAY_IMPORT = {
    "backends": set(),
    "errors": set(),
    "options": set(),
    "resources": {"errors"},
    "workers": {"backends", "errors"},
    "read": BASE,
    "metrics": BASE,
    "splits": BASE | {"read"},
    "suite": BASE | {"read", "metrics", "splits"},
    "records": BASE | {"splits", "suite"},
    "dataset": DESCRIBING,
    "measure": DESCRIBING | {"workers"},
    "preprocess": RUNNING,
    "parity": RUNNING,
    "stats": DESCRIBING,
    "report": DESCRIBING | {"stats"},
    "runner": RUNNING | {"parity", "stats"},
    "refit": RUNNING | {"stats", "runner"},
}
INTERFACES = {"api", "cli", "doctor", "startup", "__init__", "__main__"}
PRESENTATION = {"rich", "matplotlib", "typer", "csv"}
SOURCES = sorted(p for package in ("bench", "backends") for p in (ROOT / package).rglob("*.py"))


def layer(module):
    top, _, rest = module.partition(".")
    return rest.partition(".")[0] if top == "bench" else top


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)


def each_import():
    for path in SOURCES:
        own = layer(".".join(path.relative_to(ROOT).with_suffix("").parts))
        for module in imports(path):
            if layer(module) != own and own not in INTERFACES:
                yield path.relative_to(ROOT).as_posix(), own, module


def test_imports_go_one_way():
    ours = (entry for entry in each_import() if re.match(r"(bench|backends)\.", entry[2]))
    assert [entry for entry in ours if layer(entry[2]) not in MAY_IMPORT[entry[1]]] == []


def test_only_the_report_and_the_interfaces_present_anything():
    drawing = (entry for entry in each_import() if layer(entry[2]) in PRESENTATION)
    assert [entry for entry in drawing if entry[1] not in ("report", "read")] == []


@pytest.mark.parametrize("part", [*sorted(MAY_IMPORT.keys() - BASE), "backends"])
def test_the_manual_names_each_part(part):
    assert re.search(rf"`(bench/)?{part}(/|\.py)`", (ROOT / "docs/architecture.md").read_text())


def test_every_folder_of_code_is_a_declared_package():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    folders = {".".join(path.parent.relative_to(ROOT).parts) for path in SOURCES}
    assert set(settings["packages"]) - settings["package-dir"].keys() == folders
    assert [path for path in SOURCES if not path.with_name("__init__.py").exists()] == []
