"""Many tables, from a folder, a suite's list and Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from bench.errors import InputError
from bench.options import Options
from bench.runner import tables
from bench.runner.resolve import resolve_suite
from bench.workers.inline import InlineExecutor
from tests.harness.commands import command, results, searched, write_suite

MODELS = 'models = [{ name = "ridge" }, { name = "tree" }]\n'


def frame(seed, *, classes=True):
    x = np.random.default_rng(seed).normal(size=(120, 3)).round(3)
    y = x[:, 0] + 0.3 * x[:, 2]
    y = np.where(y > 0, "yes", "no") if classes else y
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y})


@pytest.fixture
def folder(here):
    Path("data/old-run").mkdir(parents=True)
    frame(0).to_csv("data/one.csv", index=False)
    frame(1, classes=False).to_csv("data/two.csv.gz", index=False)
    for stray in "README.txt", ".hidden.csv", "~$one.xlsx", "old-run/results.csv":
        Path("data", stray).write_text("not a table")
    return Path("data")


def experiments(**options):
    return {e.name: e for e in resolve_suite(Options(**options)).suite.experiments}


@pytest.mark.slow
def test_a_race_over_a_folder_survives_a_bad_table_and_resumes_with_it_mended(folder):
    (folder / "three.parquet").write_text("junk")
    run = "run", "--data", folder, "--target", "y", "--out", "run", "--jobs", 1, "--folds", 2
    run += "--models", "gaussian_nb,ridge,tree", "--metric", "accuracy", "--budget", "none"
    out, err = command(*run, status=1)
    assert "Passed over, as not tables: README.txt" in err and "Not run, three" in out
    assert "damaged" in results("run").query("experiment == 'three'").note.iloc[0]
    each = pd.read_csv("run/ranks-by-table.csv").set_index(["experiment", "model"])
    assert each.outcome["two", "gaussian_nb"] == "unsuited"
    assert (each.metric["one", "tree"], each.metric["two", "tree"]) == ("accuracy", "r2")
    assert set(each.query("outcome == 'ok'").splits) == {2}  # those left behind caught up

    done = [case for case in searched("run") if case["status"] == "ok"]
    frame(2).to_parquet(folder / "three.parquet")
    out, _ = command(*run)
    again = [case for case in searched("run") if case["status"] == "ok"][len(done) :]
    assert {case["dataset"]["experiment"] for case in again} == {"three"}
    assert "over 3 tables" in out and "Not run" not in Path("run/report.md").read_text("utf-8")
    out, _ = command("predict", "run", folder / "one.csv", "--experiment", "three")
    assert set(out.split()) == {"y", "yes", "no"}


def test_frames_by_name_and_the_gate_on_a_table_that_is_lost(here):
    data = {"one": frame(0), "two": frame(1).rename(columns={"y": "z"})}
    options = {"models": "ridge,tree", "pca": "none", "jobs": 1, "quiet": True, "data": data}
    before = bench.run("quick", target={"one": "y", "two": "z"}, out="before", **options)
    assert {row["tables"] for row in before.attrs["ranks"]} == {2}
    after = bench.run("quick", target="y", out="after", **options)
    tripped = bench.compare(before, after, fail_if_worse=0.01).attrs["tripped"]
    assert tripped and all("on two" in line for line in tripped)


def test_a_listed_table_has_its_own_keys(folder):
    lines = """drop = ["b"]
    budget = 9
    tables = [
        { data = "data/one.csv", target = "y", positive = "no", group = "a", keep = ["b"] },
        { data = "data/one.csv", target = "a", metric = "mae" },
        { data = "data", target = "y", name = "all" },
        "boston",
    ]
    """
    found = experiments(suite=write_suite(lines + MODELS, data=""))
    assert list(found) == ["one-y", "one-a", "all/one", "all/two", "boston"]
    first, second, *_, last = found.values()
    assert (first.positive, first.split.group, first.drop, first.budget) == ("no", "a", (), 9)
    assert (second.select.metric, second.drop, last.targets) == ("mae", ("b",), ("MEDV",))


def test_a_budget_that_was_for_one_table_is_for_each_and_the_option_for_all(folder):
    found = experiments(data="data", target="two=b,y")
    assert [(e.targets, e.budget) for e in found.values()] == [(("y",), 120), (("b",), 120)]
    assert experiments(data="data", target="y", budget=20)["one"].budget == 20


def test_each_experiment_of_a_study_gets_every_table(folder):
    assert {"rematch/one", "rematch/two"} < set(
        experiments(suite="income", data="data", target="y")
    )


def test_parquet_files_are_parts_only_if_their_columns_agree(here):
    Path("data").mkdir()
    for name in "ab":
        frame(0).to_parquet(f"data/{name}.parquet")
    assert list(experiments(data="data", target="y")) == ["auto"]
    assert list(experiments(data="data/*.parquet", target="y")) == ["a", "b"]
    frame(0).assign(c=1).to_parquet("data/c.parquet")
    assert list(experiments(data="data", target="y")) == ["a", "b", "c"]


def test_a_column_named_for_all_applies_where_it_is_and_one_table_s_own_must_exist(folder):
    def read(**options):
        return tables.read_tables(resolve_suite(Options(**options)), InlineExecutor(1), [])

    frame(0).assign(leak=np.arange(120) % 7).to_csv("data/one.csv", index=False)
    _, datasets = read(data="data", target="y", models="tree", drop="leak")
    assert [list(dataset.table.features) for dataset in datasets] == [["a", "b"]] * 2
    lines = 'tables = ["data/one.csv", { data = "data/two.csv.gz", drop = ["leak"] }]\n'
    resolved, _ = read(suite=write_suite(lines + MODELS, data=""), target="y")
    assert "unknown column to drop 'leak'" in resolved.unavailable["two"]


def test_tables_past_the_memory_are_not_run(folder, monkeypatch):
    monkeypatch.setattr(tables, "usable_memory", lambda: 40_000)
    resolved = resolve_suite(Options(data="data", target="y", models="tree"))
    resolved, datasets = tables.read_tables(resolved, InlineExecutor(1), [])
    assert len(datasets) == 1 and "use --rows" in resolved.unavailable["two"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": None}, "'one' has no target"),
        ({"target": "on=y"}, "unknown table 'on' in --target; did you mean 'one'"),
        ({"target": ["a", "y"]}, "takes one target"),
        ({"target": "z"}, "no table can be used; one: unknown target 'z'"),
        ({"data": "data/*.csv", "metric": "mae"}, "mae is a metric for regression"),
        ({"drop": "c"}, "no table has a column 'c'"),
        ({"data": "data/*.arff"}, "found no table"),
        ({"data": ["data/one.csv", "data/one.csv"]}, "two tables are called 'one'"),
        ({"out": "data"}, "--out is the folder of the tables"),
    ],
)
def test_bad_input_is_refused(folder, options, cause):
    options = Options(**{"data": "data", "target": "y", "models": "tree"} | options)
    with pytest.raises(InputError, match=cause):
        tables.read_tables(resolve_suite(options), InlineExecutor(1), [])
