"""A file that is read in pieces gives what it gives whole."""

import gzip
import os
import threading

import numpy as np
import pandas as pd
import pytest

from bench.dataset.digests import summarise
from bench.dataset.new_rows import NewRows, features_for
from bench.errors import InputError
from bench.read import parquet, pieces
from bench.read.sources import read_source
from tests.dataset.making import table_of

ROWS = 400
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "age": RNG.integers(18, 80, ROWS),
        "note": RNG.choice(["plain", 'two\nlines, "quoted"', "Köln"], ROWS),
        "day": [f"{1 + n % 28:02}/{1 + n % 11:02}/2021" for n in range(ROWS)],
        "rate": [f"{n % 30 + 1}%" for n in range(ROWS)],
        "y": RNG.choice(["a", "b"], ROWS),
    }
)
TRAINED = table_of(TABLE)
TEXT = TABLE.to_csv(index=False, lineterminator="\n")
LATE = np.arange(ROWS) >= 300
AMERICAN = ["01/02/2021"] * (ROWS - 1) + ["01/31/2021"]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 2000)
    monkeypatch.setattr(parquet, "PIECE_CELLS", 300)


def in_pieces(path):
    parts, uses = pieces.read_pieces(path), TRAINED.info.columns
    assert len(parts) > 3
    new = NewRows(parts, uses, summarise(uses, TRAINED.features))
    return pd.concat([each.astype(object) for each in new], ignore_index=True), [
        *parts[0].notes,
        *new.notes,
    ]


def changed(**columns):
    return TABLE.assign(**columns).to_csv(index=False).encode()


FILES = {
    "plain.csv": TEXT.encode(),
    "packed.csv.gz": gzip.compress(TEXT.replace("\n", "\r\n").encode("utf-8-sig")),
    "old mac.csv": TEXT.replace("\n", "\r").encode("cp1252"),
    "wide.tsv": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "no header.csv": TABLE.to_csv(index=False, header=False).encode(),
    "joined.csv": f"Title,,,,\n{TEXT},,,,\n\n{TEXT}44,plain\n".encode(),
    "footer.csv": f"{TEXT}{TABLE['age'].sum()},Total,,,\nMade by the office,,,,\n".encode(),
    "inches.csv": TEXT.replace("plain", '5" plain', 9).encode(),
    "order shown last.csv": changed(day=AMERICAN),
    "blank at the end.csv": changed(age=TABLE["age"].astype(object).mask(LATE, "")),
    "new at the end.csv": changed(note=TABLE["note"].mask(LATE, "new")),
    "sentinels apart.csv": changed(age=[5000, "old", *TABLE["age"][2:-2], "old", 5000]),
    "a code in a trend.csv": changed(age=[999, *range(100, 100 + 3 * (ROWS - 1), 3)]),
    "typed.parquet": TABLE.to_parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_the_features_and_notes_are_those_of_the_whole(tmp_path, name):
    (path := tmp_path / name).write_bytes(FILES[name])
    features, notes = in_pieces(path)
    whole, whole_notes = features_for(source := read_source(path), TRAINED)
    pd.testing.assert_frame_equal(features, whole.astype(object))
    assert notes == [*source.notes, *whole_notes]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            TEXT.encode() + b"1,2,3,4,5,6\n",
            f"line {TEXT.count(chr(10)) + 1} of new.csv has 6 cells",
        ),
        (changed(rate=TABLE["rate"].mask(LATE, "12")), "'rate'"),
        (changed(age=""), "only blanks"),
    ],
    ids=["long row", "lost unit", "blanks"],
)
def test_a_late_fault_is_refused_before_any_row_is_given(tmp_path, content, cause):
    (tmp_path / "new.csv").write_bytes(content)
    uses = TRAINED.info.columns
    with pytest.raises(InputError, match=cause):
        NewRows(pieces.read_pieces(tmp_path / "new.csv"), uses, summarise(uses, TRAINED.features))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    threading.Thread(target=path.write_bytes, args=[TEXT.encode()], daemon=True).start()
    assert len(in_pieces(path)[0]) == ROWS
