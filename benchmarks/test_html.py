"""What report.html adds to a run, in time and in bytes."""

import pytest

import bench
from bench.records.store import load_run
from bench.report.html import html_page
from bench.report.markdown import Markdown
from bench.report.page import page
from bench.stats.choice import Question
from benchmarks.test_interfaces import INPUTS


@pytest.mark.parametrize("name", ["quick", "10,000 configurations"])
def test_html(benchmark, tmp_path, name):
    benchmark.group = "report.html, once the Markdown has drawn the charts"
    bench.run(**INPUTS[name](tmp_path), out=tmp_path / "run", backend="cpu", quiet=True)
    blocks = page(load_run(tmp_path / "run"), Question())
    Markdown(tmp_path).render(blocks)
    benchmark.pedantic(html_page, [blocks], rounds=5)
    benchmark.extra_info["bytes"] = size = (tmp_path / "run/report.html").stat().st_size
    assert name != "quick" or size < 1_000_000
