import csv

import numpy as np
import pytest

from bench.errors import InputError
from bench.read.quotes import has_padded_quote
from bench.read.sources import read_source
from tests.dataset.making import as_csv, save
from tests.read.making import column_text

# The text of some rows, by position.
STRAYS = {
    "closed by inches": {9: '"it came today', 49: 'the box is 12"'},
    "closed on the next line": {9: '"it came today', 10: 'the box is 12"'},
    "closed within a cell": {9: '"so', 30: 'a "big" one'},
    "never closed": {9: '"so'},
    "in the first row": {0: '"so', 59: 'it ends"'},
    "past the head": {250: '"so', 260: 'it ends"'},
    "ditto marks": {9: '"', 10: '"'},
    "two pairs": {9: '"a', 12: 'b"', 40: '"c', 44: 'd"'},
}


def reviews(changes, position):
    texts = [changes.get(number, f"review number {number}") for number in range(300)]
    rows = [[f"{n % 7}.5", ["yes", "no"][n % 3 % 2]] for n in range(300)]
    rows = [["score", "liked"], *rows]
    for row, text in zip(rows, ["text", *texts], strict=True):
        row.insert(position, text)
    return texts, rows


@pytest.mark.parametrize("position", range(3))
@pytest.mark.parametrize("case", STRAYS)
def test_a_stray_quote_between_tabs_is_an_ordinary_character(tmp_path, case, position):
    texts, rows = reviews(STRAYS[case], position)
    source = read_source(save(tmp_path, "\r\n".join(map("\t".join, rows)), "table.tsv"))
    assert (column_text(source, "text"), source.notes) == (texts, ())


@pytest.mark.parametrize("delimiter", ",;|")
@pytest.mark.parametrize("position", range(3))
@pytest.mark.parametrize("case", STRAYS)
def test_a_stray_quote_between_other_delimiters_is_named(tmp_path, case, position, delimiter):
    _, rows = reviews(STRAYS[case], position)
    with pytest.raises(InputError, match=f"line {min(STRAYS[case]) + 2} of .* opens a quote"):
        read_source(save(tmp_path, "\n".join(map(delimiter.join, rows))))


def test_between_tabs_quotes_within_a_row_are_kept_and_real_cells_still_span_lines(tmp_path):
    text = 'a\tb\ty\n"Great" film\tx\t1\n"\t"\t2\n"two\nlines"\t"tab\there"\t3\n"open\t"x"\t4\n'
    source = read_source(save(tmp_path, text, "table.tsv"))
    assert column_text(source, "a") == ['"Great" film', '"', "two\nlines", '"open']
    assert column_text(source, "b") == ["x", '"', "tab\there", "x"]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("seed", range(12))
def test_what_a_csv_writer_quoted_comes_back(tmp_path, seed, delimiter):
    rng = np.random.default_rng(seed)
    lines = [
        "12 Main St, Apt 3",
        "Springfield, IL",
        "Dear all,",
        'a "big" one',
        "x\ty",
        "a; b",
        "1,2",
    ]
    texts = ["\n".join(rng.choice(lines, rng.integers(1, 6))) + f" {n}" for n in range(100)]
    columns = {"text": texts, "y": rng.choice(["yes", "no"], 100), "n": map(str, range(100))}
    names = rng.permutation(list(columns)[: 2 + seed % 2]).tolist()
    rows = zip(*(columns[name] for name in names), strict=True)
    quoting = csv.QUOTE_ALL if seed % 3 else csv.QUOTE_MINIMAL
    text = as_csv([names, *rows], delimiter=delimiter, quoting=quoting)
    assert column_text(read_source(save(tmp_path, text)), "text") == texts


@pytest.mark.parametrize("name", ["table.csv", "table.txt"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("lines", [8, 3000])  # the longer cells outrun the sniffed sample
def test_prose_of_many_lines_does_not_decide_the_delimiter(tmp_path, name, delimiter, lines):
    said = ["Well, it works", "it's fine, I'd say", 'he said, "no"', "thanks, Ann"]
    texts = ["\n".join(said[(n + k) % 4] for k in range(lines + n % 3)) for n in range(12)]
    rows = [["text", "y"], *([text, n % 2] for n, text in enumerate(texts))]
    source = read_source(save(tmp_path, as_csv(rows, delimiter=delimiter), name))
    assert column_text(source, "text") == texts


@pytest.mark.parametrize(
    ("row", "is_padded"),
    [('1, "a"', True), (' "a",1', True), ('"a\n", "b"', True), ('"so, ""no"", ",1', False)],
)
def test_padding_counts_only_outside_a_cell(row, is_padded):
    assert has_padded_quote(f"x,y\n{row}\n".encode(), ",") == is_padded
