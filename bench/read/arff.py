"""ARFF, the format of Weka and OpenML."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

# scikit-learn keeps up this copy of liac-arff, which has no wheel. SciPy's reader takes no text.
from sklearn.externals import _arff as arff

from bench.errors import InputError
from bench.read.blocks import TextColumn, row_batches
from bench.read.cells import Cells, Strings, to_strings
from bench.read.encoding import encoding_notes, to_utf8
from bench.read.limits import BYTES_PER_TYPED_CELL, MAX_ROW_BYTES, require_cells, too_long
from bench.read.names import unique_names
from bench.read.records import LINE
from bench.read.source import Source

_VALUE = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{%]+"""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_VALUE})\s*(\{{.*\}}|[a-z]+)\s*({_VALUE})?")
_NUMERIC = ("numeric", "real", "integer")
_CAUSES = {
    arff.BadAttributeType: "declares a type that is not numeric, nominal, string or date",
    arff.BadDataFormat: "does not have one value for each attribute",
    arff.BadNominalValue: "has a value that its attribute does not declare",
    arff.BadNumericalValue: "has a word in a numeric attribute",
}
# Java's date fields, for strptime.
_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_DATE_FIELDS |= {"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p"}
_DATE_FIELDS |= {"mm": "%M", "ss": "%S", "SSS": "%f", "EEE": "%a", "EEEE": "%A"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str  # "numeric", "string", or the levels in braces
    date_format: str = ""


def read_arff(file: BytesIO, name: str) -> Source:
    """Numeric attributes are numbers and nominal ones categories. Closes `file` to free it."""
    with file:
        data, encoding = to_utf8(file.getvalue(), name)
    notes = encoding_notes(encoding)
    if not data:
        raise InputError(f"{name} is empty")
    lines = _Lines(data, name)
    try:
        rows = arff.load(lines, return_type=arff.DENSE_GEN)["data"]
        columns, count = _columns(rows, lines.attributes, name)
    except InputError:
        raise
    except (arff.ArffException, ValueError, IndexError) as error:
        cause = _CAUSES.get(type(error), "is not valid ARFF")
        raise InputError(f"line {lines.number:,} of {name} {cause}: {lines.last[:60]!r}") from None
    names = unique_names(attribute.name for attribute in lines.attributes)
    return Source(name, dict(zip(names, columns, strict=True)), count, delimiter=",", notes=notes)


class _Lines:
    """A file's lines, with declarations that liac-arff takes.

    It knows no dates, rounds an `integer`, and stumbles on tabs and on some quoted names.
    """

    def __init__(self, data: bytes, name: str) -> None:
        self.data, self.name = data, name
        self.attributes: list[_Attribute] = []
        self.number, self.last = 0, ""

    def __iter__(self) -> Iterator[str]:
        in_header = True
        for line in LINE.finditer(self.data):
            self.number += 1
            if line.end() - line.start() > MAX_ROW_BYTES:
                raise too_long(f"line {self.number:,} of {self.name}")
            self.last = line[0].decode().strip()
            in_header = in_header and not self.last.lower().startswith("@data")
            yield self._declaration(self.last) if in_header else self.last

    def _declaration(self, line: str) -> str:
        if line.lower().startswith("@relation"):
            return "@relation table"
        if not (found := _ATTRIBUTE.match(line)):
            return line
        name, kind, date_format = _unquoted(found[1]), found[2], ""
        if kind.lower() == "date":
            kind, date_format = "string", _unquoted(found[3] or "")
        elif kind.lower() in _NUMERIC:
            kind = "numeric"
        self.attributes.append(_Attribute(name, kind, date_format))
        return f"@attribute a{len(self.attributes)} {kind}"


def _columns(
    rows: Iterator[list[Any]], attributes: list[_Attribute], name: str
) -> tuple[list[Cells], int]:
    numbers = {i: array("d") for i, each in enumerate(attributes) if each.kind == "numeric"}
    text = {i: TextColumn() for i in range(len(attributes)) if i not in numbers}
    count = 0
    for batch in row_batches(rows, len(attributes)):
        count += len(batch)
        require_cells(count, len(attributes), name, BYTES_PER_TYPED_CELL)  # rows may be sparse
        for index, cells in enumerate(zip(*batch, strict=True)):
            if index in numbers:
                numbers[index].frombytes(np.array(cells, np.float64).tobytes())
            else:
                text[index].add(pa.array(cells, pa.string()))
    return [
        np.frombuffer(numbers[index]) if index in numbers else _typed(text[index].finish(), each)
        for index, each in enumerate(attributes)
    ], count


def _typed(strings: Strings, attribute: _Attribute) -> Strings:
    if attribute.date_format:
        return _in_iso_form(strings, attribute.date_format)
    return replace(strings, is_category=attribute.kind.startswith("{"))


def _in_iso_form(strings: Strings, java_format: str) -> Strings:
    """Dates by their declared format. If it does not fit them all, they are typed as any text."""
    form = re.sub(
        r"'([^']*)'|([A-Za-z])\2*",
        lambda part: part[1] or _DATE_FIELDS.get(part[0], part[0]),
        java_format,
    )
    try:
        dates = pd.to_datetime(strings.spellings.to_pandas(), format=form)
    except (ValueError, re.error):
        return strings
    iso = to_strings(pa.array(dates))
    return replace(iso, codes=iso.codes[strings.codes])


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value.startswith(("'", '"')) else value
