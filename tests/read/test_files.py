import bz2
import csv
import gzip
import hashlib
import io
import lzma
import os
import sys
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest

from bench.errors import InputError
from bench.read import limits
from bench.read.sources import read_source
from tests.dataset.making import HEADER, as_csv, customers, outside_file, save, table_of, use_of

ROWS = customers()
CLEAN = as_csv([HEADER, *ROWS])
TOTAL = f"{sum(float(row[2]) for row in ROWS):.2f}"


def changed(column, change, **dialect):
    rows = [[*row[:column], change(row[column]), *row[column + 1 :]] for row in ROWS]
    return as_csv([HEADER, *rows], **dialect)


def grouped(cell, marks=",."):
    return f"{float(cell):,.2f}".translate(str.maketrans(",.", marks))


def dated(form):
    return changed(4, lambda cell: date.fromisoformat(cell).strftime(form))


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return data.getvalue()


SAVED = {
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.txt": as_csv([HEADER, *ROWS], delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "windows.csv": CLEAN.encode("cp1252"),
    "decomposed.csv": CLEAN.replace("ü", "u\u0308"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "no-last-newline.csv": CLEAN.rstrip(),
    "pipes.psv": as_csv([HEADER, *ROWS], delimiter="|"),
    "spaces.txt": as_csv([HEADER, *ROWS], delimiter=" "),
    "quoted.CSV": as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "padded.csv": as_csv([[f" {cell}  " for cell in row] for row in [HEADER, *ROWS]]),
    "comma-space.csv": as_csv([HEADER, *ROWS], delimiter="\t", quoting=1).replace("\t", ", "),
    "comma-spaces.csv": as_csv([HEADER, *ROWS], delimiter="\t", quoting=1).replace("\t", ",  "),
    "trailing-commas.csv": CLEAN.replace("\n", ",,\n"),
    "trailing-commas-below.csv": as_csv([HEADER, *[[*row, ""] for row in ROWS]]),
    "decimal-comma.csv": changed(2, lambda cell: cell.replace(".", ","), delimiter=";"),
    "thousands.csv": changed(2, grouped),
    "thousands-points.csv": changed(2, lambda cell: grouped(cell, ".,"), delimiter=";"),
    "thousands-spaces.csv": changed(2, lambda cell: grouped(cell, "\xa0,") + " €", delimiter=";"),
    "dollars.csv": changed(2, lambda cell: "$" + grouped(cell)),
    "whole-with-point.csv": changed(1, lambda cell: cell + ".0"),
    "capitals.csv": changed(5, str.upper),
    "day-first.csv": dated("%d/%m/%Y"),
    "month-first.csv": dated("%m/%d/%y"),
    "month-names.csv": dated("%B %d, %Y"),
    "midnight.csv": dated("%Y-%m-%dT00:00:00+02:00"),
    "empty-rows.csv": as_csv([[], HEADER, *ROWS[:5], [], ["  "], *ROWS[5:], [""] * 7, []]),
    "title.csv": as_csv([["Customers, March"], [], HEADER, *ROWS]),
    "wide-title.csv": as_csv([["Customers", *[""] * 6], [""] * 7, HEADER, *ROWS], delimiter=";"),
    "details.csv": as_csv([["Exported", "2024-03-01"], ["Rows", "40"], HEADER, *ROWS]),
    "sep.csv": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "groups.csv": as_csv([["Who", "Who", "Money", "Where", "When", "When", "Who"], HEADER, *ROWS]),
    "units.csv": as_csv([HEADER, ["", "years", "EUR", "", "", "", ""], *ROWS]),
    "no-units.csv": as_csv([HEADER, ["", "-", "-", "", "", "", ""], *ROWS]),
    "ruled.csv": as_csv([HEADER, ["-----"] * 7, *ROWS]),
    "total.csv": as_csv([HEADER, *ROWS, ["Total", "", TOTAL, "", "", "", "40"]]),
    "footnote.csv": as_csv([HEADER, *ROWS, [], ["Source: our shop"]]),
    "joined.csv": as_csv([HEADER, *ROWS[:20], HEADER, *ROWS[20:]]),
    "table.csv.gz": gzip.compress(CLEAN.encode()),
    "table.csv.bz2": bz2.compress(CLEAN.encode()),
    "table.csv.xz": lzma.compress(CLEAN.encode()),
    "table.zip": zipped({"d/t.csv": CLEAN, "__MACOSX/d/._t.csv": "\0", "README.txt": "Hello"}),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return table_of(save(tmp_path_factory.mktemp("clean"), CLEAN), "churn")


def assert_same(table, clean):
    pd.testing.assert_frame_equal(table.features, clean.features)
    assert table.info.digest == clean.info.digest
    assert (table.info.classes, table.info.rows_read) == (clean.info.classes, len(ROWS))


def test_the_clean_file_holds_what_was_written(clean):
    uses = ["unused", "number", "number", "category", "date", "boolean", "target"]
    assert [use.use for use in clean.info.columns] == uses
    assert clean.features["balance"].tolist() == [float(row[2]) for row in ROWS]
    assert clean.features["city"].tolist() == [row[3] for row in ROWS]
    assert [clean.info.classes[code] for code in clean.y] == [row[6] for row in ROWS]
    assert (clean.info.source, clean.info.notes) == ("table.csv", ())


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_equals_the_clean_one(tmp_path, clean, name):
    assert_same(table_of(save(tmp_path, SAVED[name], name), "churn"), clean)


@pytest.mark.parametrize("name", ["empty-rows", "title", "units", "total", "footnote", "joined"])
def test_skipped_rows_are_noted(tmp_path, name):
    assert "Skipped" in read_source(save(tmp_path, SAVED[f"{name}.csv"])).notes[0]


def test_parquet_and_frames_equal_the_clean_file(tmp_path, clean):
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["joined"]).set_axis(range(80, 0, -2))
    frame.to_parquet(tmp_path / "table.parquet", index=True)
    assert_same(table_of(tmp_path / "table.parquet", "churn"), clean)
    assert_same(table_of(frame, "churn"), clean)
    assert_same(table_of(frame.convert_dtypes(), "churn"), clean)


def test_a_workbook_equals_the_clean_file(tmp_path, clean):
    book = openpyxl.Workbook()
    book.active.append(["See the next sheet"])
    sheet = book.create_sheet("Data")
    for row in [[], [None, "Customers"], [], [None, *HEADER]]:
        sheet.append(row)
    for number, age, balance, city, joined, active, churn in ROWS:
        typed = [int(number), int(age), float(balance), city, date.fromisoformat(joined)]
        sheet.append([None, *typed, active == "true", churn])
    book.save(tmp_path / "table.xlsx")
    table = table_of(tmp_path / "table.xlsx", "churn")
    assert_same(table, clean)
    assert "'Data'" in table.info.notes[0]


def test_one_accent_deep_in_a_windows_file_is_read(tmp_path):
    text = "x,y\n" + "plain,a\nother,b\n" * 20_000 + "café,a\n"
    assert table_of(save(tmp_path, text.encode("cp1252"))).features["x"].iloc[-1] == "café"


def test_quoted_cells_keep_their_line_breaks_and_quotes(tmp_path):
    cells = ['say "hi",\nthen go', "b", "c;d"] * 4
    text = as_csv([["x", "y"], *zip(cells, "ab" * 6, strict=True)])
    assert table_of(save(tmp_path, text)).features["x"].tolist() == cells


def test_a_tsv_file_is_split_at_tabs_whatever_its_cells_hold(tmp_path):
    source = read_source(save(tmp_path, "a\tb\n" + "Doe, J\tRoe, K\n" * 40, "names.tsv"))
    assert (list(source.columns), source.rows) == (["a", "b"], 40)


def test_short_rows_end_in_missing_values(tmp_path):
    table = table_of(save(tmp_path, "y,a,b\n" + "p,1,2\nq,3\nq,4,5\n" * 3))
    np.testing.assert_array_equal(table.features["b"], [2, np.nan, 5] * 3)
    assert "fewer than 3 cells" in table.info.notes[0]


BAD = {
    "empty.csv": ("", "is empty"),
    "blank.csv": (" \n,,\n", "is empty"),
    "header.csv": (",".join(HEADER), "has no rows"),
    "long.csv": (CLEAN + "1,2,3,4,5,6,7,8\n", "line 42 of long.csv has 8 cells"),
    "open.csv": ('x,churn\n1,a\n2,"b\n3,a\n4,b\n', "line 3 of open.csv opens a quote"),
    "picture.csv": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "is not text"),
    "cut.csv.gz": (SAVED["table.csv.gz"][:-30], "is damaged"),
    "plain.csv.gz": (CLEAN, "Not a gzipped file"),
    "plain.zip": (CLEAN, "is damaged"),
    "plain.parquet": (CLEAN, "is damaged"),
    "plain.xlsx": (CLEAN, "is damaged"),
    "two.zip": (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "holds 'a.csv', 'b.csv'"),
    "rows.json": ("[]", "cannot read .json files"),
    "marks.tsv": ("x\tchurn\n1,234\ta\n5,678\tb\n", "'x', '1,234' could have a decimal mark"),
    "points.csv": ("x;churn\n1.234;a\n987;b\n", "'x', '1.234' could have a decimal mark"),
    "dates.csv": ("x,churn\n01/02/2024,a\n03/04/2024,b\n", "'01/02/2024' could have the day"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_or_ambiguous_file_gets_one_line_with_the_cause(tmp_path, name):
    content, cause = BAD[name]
    with pytest.raises(InputError, match=cause) as caught:
        table_of(save(tmp_path, content, name), "churn")
    assert "\n" not in str(caught.value)


def test_an_ambiguous_column_can_be_dropped(tmp_path):
    path = save(tmp_path, "x,z,y\n01/02/2024,1.5,a\n03/04/2024,2.5,b\n")
    assert list(table_of(path, drop=("x",)).features) == ["z"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('x,y\n"1,234",a\n987,b\n', [1234, 987]),
        ("x,y\n1.234,a\n987,b\n", [1.234, 987]),
        ("x;y\n1,234;a\n987;b\n", [1.234, 987]),
        ("x;y\n1.234;a\n2.500;b\n", [1.234, 2.5]),
        ("x;z;y\n1.234;0,5;a\n987;1,5;b\n", [1234, 987]),
        ("x\tz\ty\n1,234\t0.5\ta\n987\t1.5\tb\n", [1234, 987]),
    ],
)
def test_the_rest_of_the_file_settles_an_ambiguous_mark(tmp_path, text, expected):
    assert table_of(save(tmp_path, text)).features["x"].tolist() == expected


def test_a_wrong_name_offers_the_nearest(tmp_path):
    save(tmp_path, CLEAN, "customers.csv")
    with pytest.raises(InputError, match=r"did you mean 'customers\.csv'"):
        read_source(tmp_path / "custmers.csv")
    with pytest.raises(InputError, match="did you mean 'adult'"):
        read_source("adlut")
    with pytest.raises(InputError, match="cannot read"):
        read_source(tmp_path)


@pytest.mark.parametrize("name", ["crlf.csv", "table.csv.gz", "table.zip"])
def test_a_file_too_large_for_the_memory_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "usable_memory", lambda: 4 * len(CLEAN))
    with pytest.raises(InputError, match="GB or more and this machine has"):
        read_source(save(tmp_path, SAVED[name], name))


def test_flights_agree_with_pandas():
    path = outside_file("flights.csv.zip")
    table = table_of(path, "origin")
    expected = pd.read_csv(path, usecols=["dep_delay", "flight", "distance"]).astype(float)
    pd.testing.assert_frame_equal(table.features[list(expected)], expected)
    assert use_of(table, "year").note == "constant"
    assert (use_of(table, "time_hour").use, use_of(table, "tailnum").use) == ("date", "category")
    np.testing.assert_array_equal(table.info.class_counts, [120835, 111279, 104662])


@pytest.mark.parametrize("name", ["table.csv", "table.csv.gz"])
def test_the_file_hash_is_of_the_bytes_on_disk(tmp_path, name):
    path = save(tmp_path, SAVED.get(name, CLEAN), name)
    assert table_of(path, "churn").info.file_hash == hashlib.sha256(path.read_bytes()).hexdigest()


def test_frames_and_built_in_sets_have_no_file_hash():
    assert read_source(pd.DataFrame({"x": [1]})).file_hash == read_source("boston").file_hash == ""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_spelt_so_that_it_can_be_stored_and_found(tmp_path):
    path = save(tmp_path, CLEAN, os.fsdecode(b"caf\xe9.csv"))
    assert read_source(path).name == read_source(tmp_path / "caf%E9.csv").name == "caf%E9.csv"
    assert read_source(save(tmp_path, "x,y\n1,a\n", "caf%E9.csv")).rows == 1
    with pytest.raises(InputError, match=r"no folder .*th%E9"):
        read_source(tmp_path / os.fsdecode(b"th\xe9/a.csv"))
