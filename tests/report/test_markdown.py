import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.report import wording
from bench.report.blocks import FOLD_ROWS, Bold, Bullets, Facts, Folded, Notice, Section, Table
from bench.report.markdown import Markdown, escape
from bench.report.values import Value
from tests.report.pages import render, table_rows, visible

markdown = Markdown(level=2).render

PIECES = [*"\\`*_[]()<>&|~$#!-+=:.a1 \n", "<b>", "&amp;", "1. ", "---", "    ", "é"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(texts)
def test_any_text_stays_text(text):
    plain = wording.one_line(text)
    for block, tags, shown in (
        (text, {"p"}, plain),
        ((text, text), {"p"}, f"{plain} {plain}"),
        (Bullets([text]), {"ul", "li"}, plain),
        (Notice([text]), {"blockquote", "p"}, plain),
        (Section(text, ["x"]), {"h2", "p"}, f"{plain}\nx"),
        (Bold(text), {"p", "strong"}, plain),
        (Facts({text: text}), {"ul", "li", "strong"}, f"{wording.one_line(text + ':')} {plain}"),
        (Folded(text, ["x"]), {"details", "summary", "p"}, f"{plain}\nx"),
    ):
        assert set(re.findall(r"<(\w+)", render(markdown(block)))) == tags
        assert visible(markdown(block)).strip() == shown
    assert table_rows(markdown(Table([text, "b"], [[text, 1]]))) == [[plain, "b"], [plain, "1"]]


def test_ordinary_names_and_figures_are_left_readable():
    assert escape("max_depth=4, -0.5 ± 1") == "max_depth=4, -0.5 ± 1"


def test_only_long_tables_are_folded():
    rows = [[row] for row in range(FOLD_ROWS + 1)]
    assert "<details>" not in markdown(Table(["a"], rows[1:], "Rows"))
    folded = markdown(Table(["a"], rows, "Rows"))
    assert "<details>" in folded
    assert len(table_rows(folded)) == len(rows) + 1


def test_headings_nest_and_what_is_empty_is_left_out():
    empty = ["", ("", Bold("")), Bullets([""]), Notice([]), Table(["a"], []), Folded("b", [])]
    page = Section("A", [Section("B", empty), Section("C", ["c"])])
    assert markdown(page) == "## A\n\n### C\n\nc"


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
    assert str(Value("seconds", value)) == words


def test_a_timing_has_its_median_spread_and_count():
    assert str(Value("timing", [0.1, 0.2, 0.5])) == "200 ms ±50% (3)"
    assert str(Value("timing", [2])) == "2 s (1)"


def test_a_long_list_counts_what_it_leaves_out():
    assert wording.listed("abc") == "a, b and c"
    assert wording.listed("abcde", 3) == "a, b and 3 more"
