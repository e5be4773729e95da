import gzip

import numpy as np
import pytest

from bench.errors import InputError
from bench.read.header import find_layout
from bench.read.sources import read_source
from bench.resources import folder
from tests.dataset.making import as_csv, customers, save, table_of, with_target

RNG = np.random.default_rng(0)
NUMBERS = RNG.uniform(0, 9, (30, 7)).round(1).astype(str).tolist()
LABELLED = [["ab"[number % 2], *row] for number, row in enumerate(NUMBERS)]
WORDS = RNG.choice(["red", "green", "blue"], (30, 3)).tolist()
POSTS = [[f"this is what post {n} says about it", ["spam", "ham"][n % 2]] for n in range(30)]

HEADED = {
    "numbers": (list("abcdefg"), NUMBERS),
    "pandas' own names": (list("0123456"), NUMBERS),
    "numbered but for one": ([*"012345", "label"], NUMBERS),
    "years": (["kind", *map(str, range(2001, 2008))], LABELLED),
    "wavelengths": (["kind", *(f"{400 + 2.5 * n}" for n in range(7))], LABELLED),
    "an unnamed index": (["", *"abcdefg"], [[str(n), *row] for n, row in enumerate(NUMBERS)]),
    "words": (["hat", "coat", "shoes"], WORDS),
    "a name that is a level": (["red", "coat", "shoes"], WORDS),
    "a target named as its class": (["text", "spam"], POSTS),
    "a slip in the first row": (["x", "y"], [["oops", "c"], *[r[1::-1] for r in LABELLED]]),
    "long questions": (["What do you think?", "And what else?", "y"], [[p[0], *p] for p in POSTS]),
    "one row": (["a", "b"], [["1", "x"]]),
}
HEADLESS = {
    "numbers": NUMBERS,
    "labelled": LABELLED,
    "a rare first label": [["z", *NUMBERS[0]], *LABELLED],
    "missing values in the first row": [["a", "?", "", "NA", "", "", "", "3"], *LABELLED],
    "words": WORDS,
    "posts": POSTS,
    "one row": [["5", "17", "15"]],
    "customers": customers(),
}


@pytest.mark.parametrize("title", [[], [["Our data"], []]])
@pytest.mark.parametrize("case", HEADED)
def test_a_header_is_found(case, title):
    names, rows = HEADED[case]
    layout = find_layout([*title, names, *rows])
    assert (layout.names, layout.first_row) == (names, len(title) + 1)


@pytest.mark.parametrize("title", [[], [["Our data"], []]])
@pytest.mark.parametrize("case", HEADLESS)
def test_no_data_row_is_taken_for_a_header(case, title):
    layout = find_layout([*title, *HEADLESS[case]])
    assert (layout.names, layout.first_row) == (None, len(title))


def test_without_a_header_columns_go_by_number(tmp_path):
    path = save(tmp_path, as_csv(customers()))
    table = table_of(path, "7", drop=("5",))
    assert (table.info.dataset.target, table.info.rows) == ("column 7", 40)
    assert list(table.features) == ["column 2", "column 3", "column 4", "column 6"]
    for target in ("churn", "0", "8"):
        with pytest.raises(InputError, match=r"no header row.*from 1 to 7"):
            table_of(path, target)


def test_the_raw_adult_file_equals_the_built_in_set(tmp_path):
    own, built_in = (
        table_of(folder("data") / "adult.data.gz", "15"),
        table_of("adult-train", "income"),
    )
    assert own.features.set_axis(built_in.features.columns, axis=1).equals(built_in.features)
    junk_first = gzip.decompress((folder("data") / "adult.test.gz").read_bytes())
    assert read_source(save(tmp_path, junk_first, "adult.test")).rows == 16_281


def test_odd_names_work(tmp_path):
    names = [" size [m] ", "a,b|c", "x", "x", "", "x (2)", "two\nlines", " Has Churned"]
    rows = [[*row[1:], row[0]] for row in LABELLED]
    table = table_of(save(tmp_path, as_csv([names, *rows])), "has_churned")
    assert table.info.dataset.target == "Has Churned"
    expected = ["size [m]", "a,b|c", "x", "x (3)", "column 5", "x (2)", "two lines"]
    assert list(table.features) == expected


def test_names_match_exactly_first_and_never_by_guess():
    source = read_source(with_target(Age=[1, 2], AGE=[3, 4], income=[5, 6]))
    assert source.resolve("AGE") == "AGE"
    assert source.matches(" INCOME ")
    assert not source.matches("1")
    with pytest.raises(InputError, match="could be 'Age' or 'AGE'"):
        source.resolve("age")
    with pytest.raises(InputError, match=r"unknown target 'incme'.*did you mean 'income'"):
        source.resolve("incme", "target")
