import gzip
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from bench.errors import InputError
from bench.read import blocks, files, limits
from bench.read.cells import to_strings
from bench.read.sources import read_source
from tests.dataset.making import save

TOO_LARGE = "GB or more and this machine has"


@pytest.fixture
def memory_of_20_mb(monkeypatch):
    monkeypatch.setattr(limits, "usable_memory", lambda: 20_000_000)


def short_rows(path):
    path.write_text((",".join("x" * 100) + "\n") * 300 + "1\n" * 20_000)


def sparse_rows(path):
    attributes = "".join(f"@attribute a{number} numeric\n" for number in range(100))
    path.write_text(f"@relation r\n{attributes}@data\n" + "{}\n" * 20_000)


def many_columns(path):
    path.write_text("a," * 5000 + "y\n" + "1," * 5000 + "0\n")


def constant_cells(path):
    pd.DataFrame({"x": np.zeros(1_000_000)}).to_parquet(path)


def repeated_text(path):
    text = pa.DictionaryArray.from_arrays(np.zeros(1000, np.int32), ["word " * 1000])
    parquet.write_table(pa.table({"text": text}), path, store_schema=False)


def far_cell(path, place="CV5000"):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[place] = "x"
    book.save(path)


def large_sheet(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 10_000_000)


SMALL_BUT_COSTLY = {
    "short.csv": short_rows,
    "wide.csv": many_columns,
    "sparse.arff": sparse_rows,
    "constant.parquet": constant_cells,
    "repeated.parquet": repeated_text,
    "far.xlsx": far_cell,
    "large.xlsx": large_sheet,
}


@pytest.mark.parametrize("name", SMALL_BUT_COSTLY)
def test_a_small_file_of_a_large_table_is_refused(tmp_path, memory_of_20_mb, name):
    SMALL_BUT_COSTLY[name](tmp_path / name)
    assert (tmp_path / name).stat().st_size < 200_000
    with pytest.raises(InputError, match=TOO_LARGE):
        read_source(tmp_path / name)


def test_a_cell_in_the_far_corner_of_a_sheet_is_refused(tmp_path):
    far_cell(tmp_path / "far.xlsx", "XFD1048576")
    with pytest.raises(InputError, match="a cell far from the rest"):
        read_source(tmp_path / "far.xlsx")


def test_a_long_stream_is_measured_before_it_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_UNMEASURED_BYTES", 1000)
    monkeypatch.setattr(limits, "usable_memory", lambda: 8 * 60_000_000)
    block = gzip.compress(b"1,0\n" * 250_000)
    assert read_source(save(tmp_path, block, "fits.csv.gz")).rows == 250_000
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=TOO_LARGE):
            read_source(save(tmp_path, block * 100, "large.csv.gz"))
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_a_stream_past_the_limit_is_refused_within_a_gigabyte(tmp_path):
    path = save(tmp_path, gzip.compress(b"1,0\n" * 2**22) * 130, "large.csv.gz")
    code = (
        "import resource, sys; from bench.read.files import read_file; from pathlib import Path; "
        "from bench.read import limits; limits.usable_memory = lambda: 16 * 10**9; "
        "import psutil; cap = psutil.Process().memory_info().vms + 10**9; "
        "resource.setrlimit(resource.RLIMIT_AS, (cap, cap)); read_file(Path(sys.argv[1]))"
    )
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    assert TOO_LARGE in done.stderr


@pytest.mark.parametrize(
    ("before", "repeated", "cause"),
    [("", "word ", "line 3 of"), ('"', "word " * 200 + "\n", "the cell at line 3 of")],
)
def test_a_cell_past_the_limit_is_named(tmp_path, before, repeated, cause):
    cell = before + repeated * (limits.MAX_ROW_BYTES // len(repeated) + 1) + before
    with pytest.raises(InputError, match=f"{cause} table.csv is over the limit of 10 MB"):
        read_source(save(tmp_path, f"text,y\nshort,1\n{cell},0\n"))
    with pytest.raises(InputError, match="a cell in the column 'text'"):
        read_source(pd.DataFrame({"text": [cell]}))


def test_a_cell_longer_than_a_block_is_read(tmp_path):
    assert (
        read_source(save(tmp_path, "x,y\n" + "a,1\n" * 300 + "b" * 5_000_000 + ",0\n")).rows == 301
    )


@pytest.mark.parametrize("distinct", [3, 127, 128, 2000])
@pytest.mark.parametrize("in_groups", [False, True])
def test_a_column_built_in_blocks_equals_one_built_whole(monkeypatch, distinct, in_groups):
    if in_groups:
        monkeypatch.setattr(blocks, "_GROUP_SPELLINGS", 0)
    rng = np.random.default_rng(distinct)
    words = ["", " é", "e\u0301", *map(str, range(distinct - 3)), None, "7 "]
    cells = pa.array(words).take(rng.integers(0, len(words), 5000))
    column = blocks.TextColumn()
    for start in range(0, 6000, 1000):
        column.add(cells[start : start + 1000])
    built, whole = column.finish(), to_strings(cells)
    assert built.spellings == whole.spellings
    np.testing.assert_array_equal(built.codes, whole.codes)
