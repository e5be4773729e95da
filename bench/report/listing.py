"""What `list` shows."""

from backends.models import MODELS
from bench import resources
from bench.read.sources import BUILT_IN
from bench.report.blocks import Blocks, Facts, Folded
from bench.suite.load import load_suite, shipped


def listing() -> Blocks:
    suites = {name: load_suite(resources.folder("suites") / name).title for name in shipped()}
    models = {
        name: model.summary + ("" if model.regressor else " (classes only)")
        for name, model in MODELS.items()
    }
    data = {name: each.summary for name, each in BUILT_IN.items()}
    for title, entries in ("Suites", suites), ("Models", models), ("Data sets", data):
        yield Folded(title, [Facts(entries)])
