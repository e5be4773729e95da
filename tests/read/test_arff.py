import gzip

import numpy as np
import pytest

from bench.errors import InputError
from bench.read.sources import read_source
from tests.dataset.making import save, table_of, use_of
from tests.read.making import column_text

HEADER = r"""% A comment, with @data in it
@RELATION 'shop-weka.filters.unsupervised.attribute.Remove-R1, 2'

@ATTRIBUTE	size	REAL
@attribute count integer [0, 9]
@attribute 'post code' { '01', '02 b' , 3}
@attribute grade{1,2,3} % a remark
@attribute 'owner\'s note' string
@attribute seen date "dd/MM/yyyy HH:mm"
@attribute made DATE
@attribute y {0,1,2}

@DATA
"""
ROWS = r"""1.234,1.5,01,1,'it\'s 100\%, so',"01/02/2024 10:30",2020-01-31T08:00:00,0
% between rows
?, 2, '02 b', 2, "two\nlines", ?, 2021-03-01T00:00:00, 1

987,3,?,3,?,'03/04/2024 00:00',?,2
"""


@pytest.mark.parametrize("name", ["shop.arff", "shop.ARFF.gz"])
def test_attributes_keep_their_declared_types_and_values(tmp_path, name):
    data = (HEADER + ROWS * 4).replace("\n", "\r\n").encode()
    path = save(tmp_path, gzip.compress(data) if name.endswith("gz") else data, name)
    source, table = read_source(path), table_of(path)
    np.testing.assert_array_equal(table.features["size"][:3], [1.234, np.nan, 987])
    assert table.features["count"].tolist()[:3] == [1.5, 2, 3]
    assert column_text(source, "post code")[:3] == ["01", "02 b", ""]
    assert column_text(source, "owner's note")[:3] == ["it's 100%, so", "two\nlines", ""]
    assert column_text(source, "seen")[0].startswith("2024-02-01 10:30")
    assert [use_of(table, n).use for n in ("grade", "seen", "made")] == ["category", "date", "date"]
    assert table.info.classes == ("0", "1", "2")


def test_a_sparse_row_has_zeros_and_first_levels(tmp_path):
    text = "@relation r\n@attribute x numeric\n@attribute y {b,a}\n@data\n{0 2.5}\n{1 a}\n{}\n{0 ?}"
    source = read_source(save(tmp_path, text, "sparse.arff"))
    np.testing.assert_array_equal(source.columns["x"], [2.5, 0, 0, np.nan])
    assert column_text(source, "y") == ["b", "a", "b", "b"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER, "has no rows"),
        (HEADER + "5%,2\n", "line 14 .* one value for each attribute"),
        (HEADER + ROWS.replace("987", "many"), "line 18 .* a word in a numeric"),
        (HEADER + ROWS.replace(",01,", ",04,"), "line 14 .* does not declare"),
        (HEADER.replace("string", "relational"), "line 8 .* declares a type"),
        ("@relation r\n@attribute\n", "line 2 .* not valid ARFF"),
        ("@relation r\n@attribute x {}\n@data\n1\n", "of bad.arff"),
        ("x,y\n1,2\n", "not valid ARFF"),
        ("", "is empty"),
    ],
)
def test_a_bad_file_gets_its_line_and_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_source(save(tmp_path, text, "bad.arff"))
