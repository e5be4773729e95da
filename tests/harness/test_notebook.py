"""The Python interface in a real Jupyter kernel."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

from tests.harness.commands import ENVIRONMENT, ROOT, results, searched, unruly_suite, wait_for

SET_UP = """
import bench
from sklearn.datasets import load_iris

X, y = load_iris(return_X_y=True)
suite = {"models": ["tree", "logistic"], "diagnostics": False}
options = dict(X=X, y=y, backend="cpu", jobs=1, out="run")
"""
CELLS = {
    "set up": SET_UP,
    "run": "bench.run(suite, **options)",
    "quiet": "results = bench.run(suite, **options, quiet=True)",
    "results": "results",
    "slice": "results[:2]",
    "load": "bench.load('run')",
    "load a slice": "bench.load(results[:2])",
    "compare": "bench.compare(results, 'run')",
    "history": "bench.history('run')",
    "render": "page = bench.render(results, max_fit=100)",
    "changed": "results['mine'] = 1\nresults",
    "bad input": "bench.run(suite, **options, metric='nonsense')",
}


def executed(notebook, **settings):
    """Each code cell's outputs."""
    NotebookClient(notebook, timeout=300, **settings).execute(env=ENVIRONMENT)
    return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]


def notebook_of(*cells):
    return nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))


def kind(output):
    if output.output_type in ("stream", "error"):
        return output.get("name") or output.ename
    html = output.data.get("text/html", "")
    kinds = {"<progress": "bar", 'class="fitbench"': "view", 'class="dataframe"': "frame"}
    return next((name for mark, name in kinds.items() if mark in html), output.data["text/plain"])


@pytest.mark.slow
def test_a_cell_shows_one_bar_and_the_answer_once(here):
    shown = dict(zip(CELLS, executed(notebook_of(*CELLS.values()), allow_errors=True), strict=True))
    assert {name: list(map(kind, outputs)) for name, outputs in shown.items()} == {
        "set up": [],
        "run": ["bar", "view"],
        "quiet": [],
        "results": ["view"],
        "slice": ["frame"],
        "load": ["view"],
        "load a slice": ["frame"],
        "compare": ["view"],
        "history": ["view"],
        "render": ["view"],
        "changed": ["frame"],
        "bad input": ["", "InputError"],
    }
    bar, answer = (output.data for output in shown["run"])
    assert re.fullmatch(r"(\d+) of \1 cases in .*", bar["text/plain"])
    assert re.search("Best: .*<table.*logistic.*<img", answer["text/html"], re.DOTALL)
    assert re.search("Best: .*Verdict.*logistic", answer["text/plain"], re.DOTALL)
    assert shown["results"][0].data == shown["load"][0].data == answer
    assert "Budget: 100" in shown["render"][0].data["text/plain"]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_an_interrupted_kernel_leaves_no_worker_and_the_run_resumes(here):
    suite = unruly_suite("depth = [1, 2, 3, 4, 5, 6], pause = 0.3")
    call = f"bench.run({suite!r}, backend='cpu', jobs=1, out='run')"
    notebook = notebook_of(
        "import bench, os, psutil\nopen('kernel.pid', 'w').write(str(os.getpid()))",
        call,
        "psutil.Process().children(recursive=True)",
        call,
    )

    def interrupt():
        wait_for(lambda: searched("run"))
        kernel = psutil.Process(int(Path("kernel.pid").read_text()))
        workers = kernel.children(recursive=True)
        kernel.send_signal(signal.SIGINT)
        return workers

    updates = []

    class Watching(NotebookClient):
        def process_message(self, message, *others):
            if message["msg_type"] == "update_display_data":
                updates.append(message["content"]["data"]["text/plain"])
            return super().process_message(message, *others)

    with ThreadPoolExecutor() as pool:
        workers = pool.submit(interrupt)
        Watching(notebook, timeout=300, allow_errors=True).execute(env=ENVIRONMENT)
    _, stopped, left, resumed = (cell.outputs for cell in notebook.cells)
    assert list(map(kind, stopped)) == ["bar", "view", "KeyboardInterrupt"]
    assert "out='run' resumes" in stopped[-1].evalue
    assert "was interrupted" in stopped[1].data["text/plain"]
    assert (bool(workers.result()), kind(left[0])) == (True, "[]")
    assert list(map(kind, resumed)) == ["bar", "view"]
    assert results("run")["status"].tolist() == ["ok"] * 7
    assert any(re.match(r"\d of \d cases, .* so far", text) for text in updates)


@pytest.mark.slow
def test_the_tour_is_stored_without_outputs_and_runs(here):
    tour = nbformat.read(ROOT / "examples/tour.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in tour.cells)
    kinds = [kind(output) for outputs in executed(tour) for output in outputs]
    assert (kinds.count("bar"), kinds.count("view"), "stderr" in kinds) == (1, 2, False)
    assert Path("model/model.joblib").is_file()
