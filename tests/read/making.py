"""A way to see what the reader made of a file."""


def column_text(source, name):
    cells = source.columns[name]
    return cells.spellings.take(cells.codes).to_pylist()
