"""Latency in a report and in a comparison, from made-up timings."""

import pytest

from bench.errors import InputError
from bench.records.schema import Latency
from bench.report.comparison.engines import engine_answer, engine_rows
from bench.report.csv_tables import latency_rows
from bench.report.sections.latency import latency
from bench.stats.comparison.compare import compare_runs
from bench.stats.comparison.gates import Gates
from tests.report.made_up import with_baseline, wrong
from tests.report.pages import answer_of, markdown, shown, table_rows, visible


def timed(made, model, errors, samples, **rest):
    config = made.add(model, wrong(errors)).records[-1].config
    for size, seconds in samples.items():
        made.records.append(Latency(made.dataset, config, size, tuple(seconds), True, **rest))
    return made


@pytest.fixture
def made(tmp_path):
    made = with_baseline(tmp_path, batch_sizes=(1, 100))
    timed(made, "svm", 5, {1: [5e-3] * 200, 100: [0.2] * 199})
    return timed(made, "tree", 30, {1: [2e-4] * 197 + [3e-3, 4e-3, 9], 100: [1e-3] * 5})


def test_a_99th_percentile_needs_samples_enough(made):
    text, figures = shown(latency, run := made.save())
    assert table_rows(text)[1:] == [
        ["svm", "5 ms / 5 ms", "200 ms"],
        ["tree", "200 µs / 3 ms", "1 ms"],
    ]
    assert [len(ax.lines[0].get_xdata()) for ax in figures["latency"].axes] == [2, 1]
    assert [row["p99_s"] for row in latency_rows(run)] == [5e-3, None, 3e-3, None]
    assert "busy" not in text
    assert "busy: 1 of 5" in shown(latency, timed(made, "knn", 9, {1: [1]}, waited=0.5).save())[0]


def test_a_limit_for_one_row_chooses_and_says_so(made):
    words = answer_of(made.save(), max_latency=1e-3)
    assert "Best within 1 ms for one row: tree." in words
    assert "tree takes 200 µs (99th percentile 3 ms)" in words
    assert "No configuration meets the budget of 1 µs" in answer_of(made.save(), max_latency=1e-6)
    words = answer_of(made.add("knn", wrong(1)).save(), max_latency=1)
    assert "of those timed: svm." in words and "1 had no such timing" in words


def test_a_limit_needs_timings_that_include_preprocessing(tmp_path):
    run = with_baseline(tmp_path).add("tree", wrong(5), one_row_s=(1e-4,)).save()
    with pytest.raises(InputError, match="--batch-sizes 1"):
        answer_of(run, max_latency=1)
    with pytest.raises(InputError, match="--max-latency must be more than 0"):
        answer_of(run, max_latency=0)


@pytest.mark.parametrize(
    ("gpu_ms", "waited", "words", "size"),
    [
        ((9, 9, 9), 0, "sklearn wins at 1 row, and cupy wins from 10,000 rows", 10_000),
        ((9, 30, 90), 0, "sklearn wins up to 100 rows, and cupy wins from 10,000 rows", 10_000),
        ((1, 3, 9), 0, "cupy wins at every size", 1),
        ((3.1, 9.5, 950), 0, "Neither sklearn nor cupy is shown to be faster", None),
        ((9, 30, 3000), 0.8, "Neither sklearn nor cupy is shown to be faster", None),
    ],
)
def test_the_size_from_which_each_engine_wins(tmp_path, gpu_ms, waited, words, size):
    runs = []
    for backend, times in ("cpu", (3, 10, 1000)), ("gpu", gpu_ms):
        samples = {n: [ms / 1e3] * 200 for n, ms in zip((1, 100, 10_000), times, strict=True)}
        made = with_baseline(tmp_path / backend, backend=backend)
        runs.append(timed(made, "svm", 5, samples, waited=waited).save())
    comparison = compare_runs(runs, Gates())
    assert f"{words}: svm." in visible(markdown(engine_answer(comparison)))
    assert engine_rows(comparison)[1]["wins_from_batch_size"] == size
