"""Changes to type inference, such as a later release might make."""

from bench.dataset import selection, target
from bench.read.columns import infer_column, read_category


def numbers_become_categories(monkeypatch):
    def infer(cells, usual_mark):
        column = infer_column(cells, usual_mark)
        is_few = column.kind == "number" and len(set(column.values[~column.missing])) < 10
        return read_category(cells) if is_few else column

    for module in (selection, target):
        monkeypatch.setattr(module, "infer_column", infer)


def identifiers_become_features(monkeypatch):
    monkeypatch.setattr(selection, "identifier_reason", lambda *_: "")


def booleans_are_dropped(monkeypatch):
    usual = selection.identifier_reason

    def reason(name, column, orders_classes):
        return "a flag" if column.kind == "boolean" else usual(name, column, orders_classes)

    monkeypatch.setattr(selection, "identifier_reason", reason)


# What each does to tests/stored_runs/houses.csv.
RETYPINGS = {
    numbers_become_categories: {"rooms": ("number", "category")},
    identifiers_become_features: {"customer_id": ("unused", "category")},
    booleans_are_dropped: {"garden": ("boolean", "unused")},
}
