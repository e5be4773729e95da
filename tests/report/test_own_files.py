"""A run, a report or a comparison touches no file that fitbench did not write."""

from pathlib import Path

import pytest
from PIL import Image

from bench.errors import InputError
from bench.records.ownership import COMPARISON_FILES, RUN_FILES, check_replaceable
from bench.records.writer import open_run
from bench.report.publish import write_comparison, write_report
from bench.stats.comparison.compare import compare_runs
from bench.stats.comparison.gates import Gates
from tests.report.made_up import with_baseline, wrong

ROOT = Path(__file__).parents[2]
MINE = ['{"id": 1}', '{"id": 1}\n{"id": 2}', "# Notes\n\n## Hardware and software\n\nA laptop\n"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def run(tmp_path):
    return with_baseline(tmp_path / "run").add("tree", wrong(9)).save()


@pytest.mark.parametrize("text", MINE)
@pytest.mark.parametrize("name", RUN_FILES)
def test_a_run_refuses_a_folder_with_a_user_s_file_of_its_names(tmp_path, run, name, text):
    (fresh := tmp_path / "fresh").mkdir()
    for folder in (fresh, run.folder):
        for file in (name, ".lock"):
            (folder / file).write_text(text)
        before = contents(folder)
        with pytest.raises(InputError, match=f"already has a {name}"), open_run(folder):
            pass
        assert contents(folder) == before


def test_a_run_killed_within_its_first_record_starts_again(run):
    (run.folder / "predictions.jsonl").unlink(missing_ok=True)
    records = run.folder / "records.jsonl"
    records.write_bytes(records.read_bytes()[:60])
    with open_run(run.folder) as writer:
        assert not writer.run.starts


@pytest.mark.parametrize("name", ["report.md", "results.csv"])
def test_a_report_is_not_rendered_over_a_user_s_file(run, name):
    (run.folder / name).write_text("mine")
    before = contents(run.folder)
    with pytest.raises(InputError, match=f"already has a {name}"):
        write_report(run)
    assert contents(run.folder) == before


def test_a_picture_takes_another_name_than_a_user_s(run):
    mine = {}
    for name in ("plot-frontier.png", "plot-frontier-2.png"):  # the second replaces one of ours
        Image.new("RGB", (2, 2)).save(run.folder / name)
        mine[name] = (run.folder / name).read_bytes()
        write_report(run)
    assert mine.items() <= contents(run.folder).items()
    assert "(plot-frontier-3.png)" in (run.folder / "report.md").read_text("utf-8")
    (run.folder / "report.md").unlink()
    write_report(run)
    assert len(list(run.folder.glob("*.png"))) == 3


@pytest.mark.parametrize("name", COMPARISON_FILES)
def test_a_comparison_replaces_only_an_earlier_one(tmp_path, run, name):
    comparison, folder = compare_runs([run, run], Gates()), tmp_path / "out"
    write_comparison(comparison, folder)
    check_replaceable(folder, COMPARISON_FILES)
    (folder / name).write_text("### Mine\n")
    before = contents(folder)
    with pytest.raises(InputError, match=f"already has a {name}"):
        write_comparison(comparison, folder)
    assert contents(folder) == before


def test_the_files_of_earlier_releases_are_known():
    for folder in (*ROOT.glob("tests/stored_runs/[0-9]*"), *ROOT.glob("reports/reference/*")):
        check_replaceable(folder, RUN_FILES)
