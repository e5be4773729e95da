"""Reading a page as a browser would show it."""

import html
import re

from markdown_it import MarkdownIt

from bench.report.answer import answer
from bench.report.findings import findings_of
from bench.report.markdown import document
from bench.report.pictures import Pictures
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


def answer_of(run, **question):
    return " ".join(" ".join(statement) for statement in answer(found_in(run, **question)))


class Figures(Pictures):
    """Keeps each figure to be looked into, which is quicker than saving it."""

    def __init__(self, folder):
        super().__init__(folder)
        self.drawn = {}

    def add(self, stem, description, draw):
        self.drawn[stem] = draw()
        return description


def shown(section, run, **question):
    """A section's Markdown and figures."""
    figures = Figures(run.folder)
    return document(section.section(found_in(run, **question), figures)), figures.drawn
