"""The code that an exported model needs, gathered from our own source into one module.

Each definition is copied with those that it uses, so that nothing is written twice.
"""

import __future__

import ast
import dis
import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType

PACKAGES = ("bench", "backends")
_ROOTS = {
    "bench.records.schema": "ColumnUse",
    "bench.suite.schema": "Preprocessing",
    "bench.preprocess.imputing": "ModeImputer",
    "bench.preprocess.encoding": "MatrixEncoder",
    "bench.preprocess.frames": "FrameEncoder CategoryAdapter",
    "bench.preprocess.pca": "ExactPCA",
    "backends.categories": "for_histogram_boosting for_xgboost for_catboost",
    "backends.boosters.booster": "EarlyStopping",
    "backends.least_squares": "LinearRegressionWithCut",
    "backends.one_hot_targets": "OneHotTargets",
    "bench.refit.pickling": "restored",
    "bench.refit.model": "TableClassifier TableRegressor",
}
_RECORDS = ("ColumnUse", "Preprocessing")  # msgspec's, which become dataclasses
# In place of what cannot travel.
_STAND_INS = {
    "available_memory": 'def available_memory():\n    return float("inf")',
    "bundled_source": (
        'def bundled_source():\n    return globals().get("SOURCE") or '
        'Path(__file__).read_text("utf-8")'
    ),
}
_HEADER = '''"""The cleaning and preprocessing of an exported model. Start at TableModel.

Generated: these are the definitions that the model was benchmarked with. model.joblib holds its own
copy, so only train.py needs this file.
"""

# ruff: noqa
# mypy: ignore-errors
from __future__ import annotations
'''


@cache
def bundled_source() -> str:
    bundle = _Bundle()
    for module, names in _ROOTS.items():
        for name in names.split():
            bundle.add(module, name)
    imports = "\n".join(sorted(bundle.imports, key=lambda line: (line[0] == "f", line)))
    return "\n\n\n".join([f"{_HEADER}\n{imports}", *bundle.definitions]) + "\n"


class _Module:
    """Where each of a module's top-level names comes from."""

    def __init__(self, name: str) -> None:
        spec = find_spec(name)
        assert spec and spec.origin
        text = Path(spec.origin).read_text("utf-8")
        self.lines = text.split("\n")
        self.imported: dict[str, tuple[str, str]] = {}  # the module, and the statement
        self.defined: dict[str, list[ast.stmt]] = {}
        for node in ast.parse(text).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", "")
                for alias in node.names:
                    statement = f"from {module} import " if module else "import "
                    self.imported[alias.asname or alias.name] = (
                        module,
                        statement + ast.unparse(alias),
                    )
            else:
                for defined in _names(node, "STORE_NAME"):
                    self.defined.setdefault(defined, []).append(node)

    def text(self, node: ast.stmt) -> str:
        """With its decorators, and the comment above it."""
        start = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
        while self.lines[start - 1].startswith("#"):
            start -= 1
        return "\n".join(self.lines[start : node.end_lineno])


class _Bundle:
    def __init__(self) -> None:
        self.imports = {"from dataclasses import dataclass", "from pathlib import Path"}
        self.definitions: list[str] = []  # each after those that it uses
        self._module = cache(_Module)
        self._owners: dict[str, str] = {}  # by name: its module, or the statement that imports it
        self._added: dict[tuple[str, str], str] = {}
        self._copied: set[ast.stmt] = set()

    def add(self, module: str, name: str) -> str:
        """Adds what `name` means in `module`, and gives its name in the bundle."""
        found = self._module(module)
        if name in found.imported:
            origin, statement = found.imported[name]
            if origin.partition(".")[0] in PACKAGES:
                return self.add(origin, name)
            self.imports.add(statement)
            return self._claim(name, statement)
        if name in found.defined and (module, name) not in self._added:
            self._added[module, name] = self._claim(name, module)
            for node in found.defined[name]:
                if node not in self._copied:
                    self._copied.add(node)
                    self.definitions.append(_STAND_INS.get(name) or self._copy(module, name, node))
        return self._added.get((module, name), name)  # or it is built in

    def _copy(self, module: str, name: str, node: ast.stmt) -> str:
        text = self._module(module).text(node)
        if name in _RECORDS:
            return re.sub(r"class (\w+)\(.*\):", r"@dataclass(frozen=True)\nclass \1:", text)
        for used in _names(node, "STORE_NAME", "LOAD_NAME", "LOAD_GLOBAL"):
            if (renamed := self.add(module, used)) != used:
                text = re.sub(rf"(?<![\w.]){used}\b", renamed, text)
        return text

    def _claim(self, name: str, owner: str) -> str:
        """Two modules may have a private name in common. A pickle needs the public ones."""
        if self._owners.setdefault(name, owner) == owner:
            return name
        if not name.startswith("_"):
            raise NameError(f"{name} is in both {owner} and {self._owners[name]}; rename one")
        return self._claim(f"{name}_", owner)


def _names(node: ast.stmt, *operations: str) -> list[str]:
    """The top-level names that a statement stores or loads, apart from those in annotations."""

    def within(code: CodeType, wanted: set[str]) -> Iterator[str]:
        yield from (step.argval for step in dis.get_instructions(code) if step.opname in wanted)
        if inner_wanted := wanted - {"STORE_NAME"}:  # a class's own names are not top-level
            for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
                yield from within(inner, inner_wanted)

    code = compile(ast.Module([node], []), "", "exec", __future__.annotations.compiler_flag)
    return [name for name in dict.fromkeys(within(code, set(operations))) if name[:2] != "__"]
