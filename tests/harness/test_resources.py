"""Memory limits, and the remedy for a missing extra."""

import sys

import psutil
import pytest
from scipy import sparse

from backends import installing
from bench import resources
from bench.measure.layout import arrange

SLURM_1 = {
    "memory/memory.limit_in_bytes": 9223372036854771712,
    "memory/slurm/job/memory.limit_in_bytes": 5000,
    "memory/slurm/job/memory.usage_in_bytes": 3000,
    "memory/slurm/job/memory.stat": "inactive_file 1\ntotal_inactive_file 1000\n",
    "memory/slurm/job/step/memory.limit_in_bytes": 9223372036854771712,
}
SLURM_2 = {
    "slurm/job/memory.max": 5000,
    "slurm/job/memory.current": 3000,
    "slurm/job/memory.stat": "anon 2000\nactive_file 400\ninactive_file 600\n",
    "slurm/job/step/memory.max": "max",
}
DOCKER_1 = {"memory/memory.limit_in_bytes": 5000, "memory/memory.usage_in_bytes": 2000}


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("5:cpu,cpuacct:/\n4:memory:/slurm/job/step\n0::/\n", SLURM_1),
        ("0::/slurm/job/step\n", SLURM_2),
        ("4:memory:/docker/f00d\n", DOCKER_1),
        ("0::/\n", {"memory.max": 5000, "memory.current": 2000}),
    ],
)
def test_the_tightest_control_group_limits_memory(tmp_path, monkeypatch, membership, files):
    for name, content in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(content))
    monkeypatch.setattr(resources, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    assert (resources.usable_memory(), resources.available_memory()) == (5000, 3000)
    assert arrange(sparse.eye(10, format="csr"), "C").shape == (10, 10)
    with pytest.raises(MemoryError, match="dense input"):
        arrange(sparse.eye(2000, format="csr"), "C")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces it")
def test_ulimit_limits_memory(monkeypatch):
    monkeypatch.setattr(psutil.Process, "rlimit", lambda *_: (5000, -1))
    assert resources.usable_memory() == 5000


def test_a_remedy_names_the_extra_s_own_requirements(monkeypatch):
    declared = [
        "numpy>=2.0",
        'cupy-cuda13x[ctk]>=14.2; sys_platform != "darwin" and extra == "cupy"',
        'cupy-cuda12x[ctk]>=14.2; extra == "cupy-cu12"',
        "cuml-cu13>=26.10 ; extra == 'rapids'",
        "numba>=0.64 ; extra == 'rapids'",
    ]
    remedy = installing.install_command.__wrapped__
    monkeypatch.setattr(installing, "requires", lambda _: declared)
    assert remedy("cupy") == 'pip install "cupy-cuda13x[ctk]>=14.2"'
    assert remedy("rapids") == 'pip install "cuml-cu13>=26.10" "numba>=0.64"'
