"""Imports follow the flow of data that docs/architecture.md draws."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Each part may import itself and those before it, lazily or not.
LAYERS = [
    "backends",
    *("bench.errors", "bench.options", "bench.resources", "bench.suite.schema", "bench.runs"),
    *("bench.scoring", "bench.tables", "bench.execute", "bench.suite", "bench.timing"),
    *(
        "bench.prepare",
        "bench.measure",
        "bench.parity",
        "bench.analysis",
        "bench.report",
        "bench.comparison",
    ),
    *("bench.publish", "bench.sweep", "bench.predict", "bench.listing", "bench.doctor"),
    *("bench.api", "bench.cli", "bench.__init__", "bench.__main__"),
]
READ_RECORDS_ONLY = ("bench.analysis", "bench.report", "bench.comparison")
RUN_MODELS = {"bench.execute", "bench.suite", "bench.timing", "bench.prepare", "bench.measure"}
SOURCES = sorted(p for package in ("bench", "backends") for p in (ROOT / package).rglob("*.py"))


def layer(module):
    inside = (name for name in LAYERS if f"{module}.".startswith(f"{name}."))
    return max(inside, key=len, default=None)


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from filter(None, (layer(prefix + alias.name) for alias in node.names))


def test_imports_go_one_way():
    wrong = []
    for path in SOURCES:
        own = layer(".".join(path.relative_to(ROOT).with_suffix("").parts))
        forbidden = set(LAYERS[LAYERS.index(own) + 1 :])
        forbidden |= RUN_MODELS if own in READ_RECORDS_ONLY else set()
        wrong += [(path, other) for other in forbidden.intersection(imported_layers(path))]
    assert wrong == []
