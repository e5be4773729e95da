import numpy as np
import pandas as pd
import pytest

from bench.errors import InputError
from bench.read.sources import read_source
from tests.dataset.making import save
from tests.read.making import column_text

FRAME = pd.DataFrame({"x": np.arange(24) / 2, "city": ["a/b", "São Paulo", None] * 8})


def write_parts(folder, names="part.{}.parquet", frame=FRAME):
    folder.mkdir(exist_ok=True)
    for number in range(12):
        frame[2 * number : 2 * number + 2].to_parquet(folder / names.format(number))
    return folder


@pytest.mark.parametrize("names", ["part.{}.parquet", "{:06}_0"])
def test_parts_are_read_in_order_without_the_files_beside_them(tmp_path, names):
    write_parts(tmp_path, names)
    write_parts(tmp_path / "_temporary")
    for name in ("_SUCCESS", ".part.0.parquet.crc", "README.md"):
        save(tmp_path, "", name)
    source = read_source(tmp_path)
    np.testing.assert_array_equal(source.columns["x"], FRAME["x"])
    assert column_text(source, "city") == FRAME["city"].fillna("").tolist()


def test_hive_partitions_become_columns(tmp_path):
    frame = FRAME.assign(code=["01", "02"] * 12)
    frame.to_parquet(tmp_path, partition_cols=["city", "code"])
    source = read_source(tmp_path)
    rows = zip(
        source.columns["x"], *(column_text(source, n) for n in ("city", "code")), strict=True
    )
    assert sorted(rows) == list(frame.fillna("").itertuples(index=False, name=None))


def test_parts_may_differ_in_column_order_and_in_compatible_types(tmp_path):
    pd.DataFrame({"x": [1], "s": [None]}).to_parquet(tmp_path / "0.parquet")
    pd.DataFrame({"s": ["a"], "x": [2.5]}, index=[7]).to_parquet(tmp_path / "1.parquet", index=True)
    pd.DataFrame().to_parquet(tmp_path / "2.parquet")
    source = read_source(tmp_path)
    assert (source.columns["x"].tolist(), column_text(source, "s")) == ([1, 2.5], ["", "a"])


def test_the_hash_follows_contents_and_partitions_but_not_names(tmp_path):
    def hash_of(place, **settings):
        (tmp_path / place).mkdir(parents=True)
        write_parts(tmp_path / place, **settings)
        return read_source(tmp_path / place.partition("/")[0]).file_hash

    first = hash_of("a/k=1")
    assert hash_of("b/k=1", names="other-{}.parquet") == first
    assert first not in (hash_of("c/k=2"), hash_of("d/k=1", frame=FRAME.assign(x=1.0)))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: FRAME.assign(z=1).to_parquet(path), r"z\.parquet has 'z'"),
        (lambda path: FRAME.assign(x="a").to_parquet(path), "different types"),
        (lambda path: path.write_bytes(b"PAR1"), r"z\.parquet .*is damaged"),
        (lambda path: path.with_name("_delta_log").mkdir(), "old versions of its rows"),
    ],
)
def test_parts_that_are_not_one_table_are_refused(tmp_path, spoil, cause):
    spoil(write_parts(tmp_path) / "z.parquet")
    with pytest.raises(InputError, match=cause):
        read_source(tmp_path)
