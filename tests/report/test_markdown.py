import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.report import markdown, wording
from tests.report.pages import render, table_rows, visible

PIECES = [*"\\`*_[]()<>&|~$#!-+=:.a1 \n", "<b>", "&amp;", "1. ", "---", "    ", "é"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(texts)
def test_any_text_stays_text(text):
    plain = markdown.one_line(text)
    for block, tags in (
        (markdown.document([text]), {"p"}),
        (markdown.bullets([text]), {"ul", "li"}),
        (markdown.notice([text]), {"blockquote", "p"}),
        (markdown.heading(2, text), {"h2"}),
        (markdown.bold(text), {"p", "strong"}),
    ):
        assert set(re.findall(r"<(\w+)", render(block))) == tags
        assert visible(block).strip() == plain
    assert table_rows(markdown.table([text, "b"], [[text, 1]])) == [[plain, "b"], [plain, "1"]]
    assert visible(markdown.folded(text)).strip() == plain


def test_ordinary_names_and_figures_are_left_readable():
    assert markdown.escape("max_depth=4, -0.5 ± 1") == "max_depth=4, -0.5 ± 1"


def test_only_long_tables_are_folded():
    rows = [[row] for row in range(markdown.FOLD_ROWS + 1)]
    assert "<details>" not in markdown.long_table("Rows", ["a"], rows[1:])
    folded = markdown.long_table("Rows", ["a"], rows)
    assert "<details>" in folded
    assert len(table_rows(folded)) == len(rows) + 1


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (None, "n/a"),
        (0, "0 s"),
        (4.2e-5, "42 µs"),
        (0.00099999, "1 ms"),
        (0.99999, "1 s"),
        (0.01234, "12.3 ms"),
        (999.7, "1,000 s"),
    ],
)
def test_seconds(value, words):
    assert wording.seconds(value) == words


def test_a_timing_has_its_median_spread_and_count():
    assert wording.timing([0.1, 0.2, 0.5]) == "200 ms ±50% (3)"
    assert wording.timing([2]) == "2 s (1)"


def test_a_long_list_counts_what_it_leaves_out():
    assert wording.listed("abc") == "a, b and c"
    assert wording.listed("abcde", 3) == "a, b and 3 more"
