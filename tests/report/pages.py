"""Reading a page as a browser would show it."""

import html
import re

from markdown_it import MarkdownIt

from bench.report.answer import answer
from bench.report.blocks import Chart
from bench.report.findings import findings_of
from bench.report.markdown import Markdown
from bench.report.plots.draw import DRAW
from bench.stats.choice import Question

render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


def visible(source):
    return html.unescape(re.sub("<[^>]*>", "", render(source))).replace("\N{NO-BREAK SPACE}", " ")


def table_rows(source):
    rows = re.findall("<tr>(.*?)</tr>", render(source), re.S)
    cells = (re.findall("<t[dh][^>]*>(.*?)</t[dh]>", row, re.S) for row in rows)
    return [
        [html.unescape(re.sub("<[^>]*>", "", c)).replace("\xa0", " ") for c in row] for row in cells
    ]


def found_in(run, **question):
    return findings_of(run, Question(**question))[0]


def markdown(blocks):
    return "\n\n".join(filter(None, map(Markdown().render, blocks)))


def answer_of(run, **question):
    return visible(markdown(answer(found_in(run, **question))))


def shown(section, run, **question):
    """A section's Markdown, and its figures by name."""
    blocks = list(section(found_in(run, **question)))
    figures = {b.name: DRAW[type(b.plot)](b.plot) for b in blocks if isinstance(b, Chart)}
    return markdown(b for b in blocks if not isinstance(b, Chart)), figures
