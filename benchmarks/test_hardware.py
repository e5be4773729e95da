"""`.ci/gpu`, at a tiny size through the emulator, and the parts of it that judge and protect."""

import subprocess
import sys
import tarfile

import psutil
import pytest

from benchmarks.hardware import archive, requirements, runner, targets
from benchmarks.hardware.steps import Step
from tests.harness.commands import ROOT


def test_both_stages_leave_one_archive(tmp_path):
    pytest.importorskip("cupy")
    for stage in "12":
        done = subprocess.run(
            [ROOT / ".ci/gpu", tmp_path, "--emulated", "--stage", stage],
            capture_output=True,
            text=True,
        )
        logs = "".join(path.read_text()[-2000:] for path in tmp_path.glob("logs/*"))
        assert done.returncode == 0, done.stdout + done.stderr + logs
    with tarfile.open(tmp_path / archive.NAME) as packed:
        names = set(packed.getnames())
        summary = packed.extractfile("summary.md").read().decode()
    for suite in ("speed", "full", "census"):
        assert {f"reference/{suite}/comparison.md", f"reference/{suite}/gpu/report.md"} <= names
    assert not any("predictions" in name for name in names)
    verdicts = {line.split("|")[1].strip(): line for line in summary.splitlines() if "|" in line}
    for title in ("Tree fit, Adult", "Linear fit, 1M", "PCA, 1M", "DBSCAN, Adult"):
        assert verdicts[title].endswith("| emulated |")
    assert verdicts["SVM fit, two classes"].endswith("| not measured |")
    assert "DISAGREES" not in (tmp_path / "logs/doctor.log").read_text()


def test_a_step_that_hangs_is_ended_with_its_children(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "GRACE_S", 0.5)
    step = Step("hang", 1, ["bash", "-c", "trap '' TERM; sleep 600 & echo $!; wait"])
    assert runner.run(step, tmp_path, left_s=60).status == "timeout"
    child = int((tmp_path / "logs/hang.log").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie"


def test_a_step_that_crashes_or_has_no_time_left_says_so(tmp_path):
    step = Step("crash", 60, [sys.executable, "-c", "import os; os.abort()"])
    assert runner.run(step, tmp_path, left_s=60).status == "failed"
    assert runner.run(step, tmp_path, left_s=0).status == "cut"


def test_missing_wheels_are_named():
    assert requirements.missing(["numpy>=2", "no-such-wheel>=1"]) == ["no-such-wheel>=1"]


@pytest.mark.parametrize(
    ("gpu_s", "transfer_s", "change", "shown"),
    [
        (0.125, 0.075, -0.004, ["80.0x", "50.0x", "met"]),
        (0.125, 0.375, 0, ["80.0x", "20.0x", "met without transfer"]),
        (0.25, 0.25, 0, ["40.0x", "20.0x", "missed"]),
        (0.125, 0.075, -0.006, ["80.0x", "50.0x", "missed: accuracy"]),
    ],
)
def test_a_target_needs_both_speed_and_accuracy(gpu_s, transfer_s, change, shown):
    cells = targets.row("work", "peer", targets.Measured(10, gpu_s, transfer_s, change), 50)
    assert [*map(str, cells[4:6]), cells[-1]] == shown
