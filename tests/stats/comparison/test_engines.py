import csv
import io

import pytest
from rich.console import Console

from bench.report.comparison.engines import engine_rows
from bench.report.csv_tables import comparison_rows
from bench.report.publish import write_comparison
from bench.report.terminal import show_comparison
from bench.report.warnings import run_warnings
from bench.stats.comparison.compare import compare_runs
from bench.stats.comparison.gates import Gates
from tests.report.pages import table_rows, visible
from tests.stats.made_up_runs import TRUTH, MadeUpRun, mistaken

ON_CPU = {"backend": "cpu", "engine": "sklearn"}


def taking(seconds):
    return {"fit_s": (0.9 * seconds,) * 5, "predict_s": (0.1 * seconds,) * 5}


@pytest.fixture
def cpu(tmp_path):
    return MadeUpRun(tmp_path / "cpu", timeout=60)


@pytest.fixture
def intel(tmp_path):
    return MadeUpRun(tmp_path / "sklearnex", engine="sklearnex", timeout=60)


@pytest.fixture
def gpu(tmp_path):
    return MadeUpRun(tmp_path / "gpu", backend="gpu", timeout=60)


def compare(*made):
    return compare_runs([each.save() for each in made], Gates())


def fastest(comparison):
    return {each.model: [e.name for e in each.fastest()] for each in comparison.engines}


def printed(comparison):
    console = Console(file=io.StringIO(), width=80)
    show_comparison(comparison, console)
    return console.file.getvalue()


@pytest.fixture
def three(cpu, intel, gpu):
    cpu.add("svm", **taking(16)).add("knn", **taking(8)).add("tree", **taking(1))
    intel.add("svm", **taking(4)).add("knn", **taking(1)).add("tree", **taking(3))
    gpu.add("svm", mistaken(TRUTH, range(4)), **taking(1), fit_transfer_s=1.0)
    gpu.add("knn", **taking(2)).add("tree", **taking(2))
    cpu.add("mlp", **taking(9))
    intel.add("mlp", status="skipped")
    gpu.add("mlp", **taking(1), **ON_CPU)
    return cpu, intel, gpu


def test_the_summary_opens_with_each_models_fastest_engine(three, tmp_path):
    folder = write_comparison(compare(*three), tmp_path / "out").parent
    summary = (folder / "summary.md").read_text("utf-8")
    assert [[cell.split(" (")[0] for cell in row] for row in table_rows(summary)[1:5]] == [
        ["knn", "sklearnex", "8.00x", "sklearn", "0", "100%"],
        ["svm", "cupy", "8.00x", "sklearn", "-0.0200", "98.0%"],
        ["tree", "sklearn", "2.00x", "cupy", "0", "100%"],
        ["mlp", "only sklearn", "", "", "", ""],
    ]
    words = visible(summary)
    assert "cupy over sklearnex: knn 0.50x and svm 2.00x; cupy over sklearn: tree 0.50x" in words
    assert "sklearnex skipped mlp; gpu ran mlp on the CPU" in words
    with (folder / "comparison-engines.csv").open(encoding="utf-8") as file:
        rows = {(r["model"], r["engine"], r["against"]): r for r in csv.DictReader(file)}
    row = rows["svm", "cupy", "sklearnex"]
    assert (row["fastest"], row["against_fastest_cpu"], row["verdict"]) == ("yes", "True", "faster")
    assert [float(row[name]) for name in ("speedup", "predict_speedup")] == pytest.approx([2, 4])
    assert float(rows["svm", "sklearnex", "cupy"]["score_change"]) == pytest.approx(0.02)


def test_the_terminal_shows_it_on_one_screen(three):
    lines = printed(compare(*three)).splitlines()
    assert len(lines) < 20
    assert ["svm", "cupy", "8.00x", "sklearn", "-0.0200", "98.0%"] in map(str.split, lines)


@pytest.mark.parametrize("order", [(2, 1, 0), (1, 2, 0), (1, 0, 2)])
def test_the_order_of_the_runs_does_not_change_the_fastest(three, order):
    assert fastest(compare(*(three[i] for i in order))) == fastest(compare(*three))


@pytest.mark.parametrize(
    ("seconds", "words"), [(1.01, "They are about as fast for svm"), (1.15, "cannot tell which")]
)
def test_the_fastest_needs_evidence(cpu, intel, seconds, words):
    comparison = compare(cpu.add("svm", **taking(seconds)), intel.add("svm", **taking(1)))
    assert fastest(comparison) == {"svm": ["sklearnex", "sklearn"]}
    assert {row["fastest"] for row in engine_rows(comparison)} == {"perhaps"}
    assert words in printed(comparison)


def test_a_fallback_is_never_credited(intel, gpu):
    intel.add("svm", **taking(9)).add("knn", **taking(9))
    comparison = compare(intel, gpu.add("svm", **taking(1), **ON_CPU).add("knn", **taking(1)))
    assert fastest(comparison) == {"knn": ["cupy"], "svm": ["sklearnex"]}
    assert {r["model"]: r["fit_speedup"] for r in comparison_rows(comparison)}["svm"] is None


def test_an_engine_is_judged_only_on_the_configurations_that_it_ran(cpu, intel):
    cpu.add("svm", params={"C": 1}, **taking(1)).add("svm", params={"C": 9}, **taking(50))
    intel.add("svm", params={"C": 1}, **taking(2)).add("svm", params={"C": 9}, status="skipped")
    comparison = compare(cpu, intel)
    assert fastest(comparison) == {"svm": ["sklearn"]}
    assert "sklearnex skipped part of svm" in printed(comparison)


def test_the_configurations_in_which_the_fastest_loses_are_named(cpu, intel):
    for depth, seconds in enumerate([0.1, 0.11, 1.05, 2, 4]):
        cpu.add("tree", params={"max_depth": depth}, **taking(1 + depth / 100))
        intel.add("tree", params={"max_depth": depth}, **taking(seconds * (1 + depth / 100)))
    comparison = compare(cpu, intel)
    assert fastest(comparison) == {"tree": ["sklearnex"]}
    note = "sklearn beats sklearnex in 2 of 5 configurations of tree, led by tree (max_depth=4) at"
    assert f"{note} 4.00x" in printed(comparison)


def test_a_speed_up_from_more_threads_says_so(cpu, intel):
    cpu.add("svm", **taking(8)).add("knn", threads=4, **taking(8))
    intel.add("svm", threads=4, **taking(1)).add("knn", threads=4, **taking(1))
    assert "The threads differ: sklearnex 4 and sklearn 1, for svm." in printed(compare(cpu, intel))


def test_a_model_that_an_engine_lacks_is_named_once_and_is_not_unfinished(cpu, intel):
    cpu.add("svm", **taking(8)).add("mlp", **taking(8))
    words = printed(compare(cpu, intel.add("svm", **taking(1)).add("mlp", status="skipped")))
    assert words.count("mlp") == 1 and "Other configurations: 1 skipped in sklearnex." in words


@pytest.mark.parametrize(("last_s", "wins_from"), [(20, 1000), (58, None)])
def test_a_time_out_counts_only_well_within_the_limit(cpu, intel, last_s, wins_from):
    cpu.add("svm", rows=100, **taking(1)).add("svm", rows=1000, status="timeout")
    intel.add("svm", rows=100, **taking(2)).add("svm", rows=1000, **taking(last_s))
    (svm,) = compare(cpu, intel).engines
    assert (svm.wins_from, len(svm.fastest())) == (wins_from, 1 if wins_from else 2)
    assert svm.headline.speedup.factor == pytest.approx(2)  # the measured one


def test_finishing_just_within_the_limit_keeps_an_earlier_win(cpu, intel):
    cpu.add("svm", rows=100, **taking(6)).add("svm", rows=1000, status="timeout")
    intel.add("svm", rows=100, **taking(2)).add("svm", rows=1000, **taking(58))
    for runs in (cpu, intel), (intel, cpu):
        (svm,) = compare(*runs).engines
        assert (svm.wins_from, len(svm.fastest())) == (100, 1)


def test_it_wins_from_the_size_at_which_it_beats_every_other(cpu, intel, gpu):
    for rows in 10, 100, 1000:
        cpu.add("svm", rows=rows, **taking(rows / 20))
        intel.add("svm", rows=rows, **taking(rows / 200))
        gpu.add("svm", rows=rows, **taking(1))
    assert [each.wins_from for each in compare(cpu, gpu).engines] == [100]
    assert [each.wins_from for each in compare(cpu, intel, gpu).engines] == [1000]


@pytest.mark.parametrize(("backend", "names"), [("cpu", "sklearn sklearnex"), ("gpu", "cuml cupy")])
def test_two_engines_need_not_be_a_cpu_and_a_gpu(tmp_path, backend, names):
    first, second = (MadeUpRun(tmp_path / n, backend=backend, engine=n) for n in names.split())
    for rows in 10, 100:
        first.add("svm", rows=rows, **taking(rows / 20))
        second.add("svm", rows=rows, **taking(1))
    comparison = compare(first, second)
    page = write_comparison(comparison, tmp_path / "out").read_text("utf-8")
    assert f"{second.engine} wins from 100 rows for svm" in page
    assert "GPU" not in page + printed(comparison)


def test_a_library_on_the_gpu_counts_without_a_gpu_engine(cpu, tmp_path):
    gpu = MadeUpRun(tmp_path / "gpu", backend="gpu", engine="sklearn")
    cpu.add("xgboost", engine="xgboost", **taking(6)).add("knn", **taking(6))
    gpu.add("xgboost", engine="xgboost", **taking(1)).add("knn", **taking(1), **ON_CPU)
    words = " ".join(printed(compare(cpu, gpu)).split())
    assert "xgboost GPU 6.00x CPU 0 100% - On one engine only: knn (sklearn)." in words
    assert "asked for the GPU" not in words
    assert run_warnings(gpu.save()) == []


def test_runs_on_one_engine_have_no_such_table(cpu, tmp_path):
    assert compare(cpu.add("svm"), MadeUpRun(tmp_path / "b").add("svm", **taking(9))).engines == []
