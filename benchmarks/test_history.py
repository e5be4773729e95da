"""The history of many runs of `quick`, plots included."""

from math import exp
from random import Random

import msgspec
from msgspec.structs import replace

from bench.records.schema import AnyRecord, Case, Start
from bench.records.store import RECORDS
from benchmarks.processes import fitbench, size

SLOWED = {"tree": 0.3, "svm": 0.6, "ridge": 0.8}  # from this share of the way


def noisy_copies(run, folder, count):
    """Each with its own noise, and with some models 1.5 times slower from some run on."""
    records = msgspec.json.Decoder(AnyRecord).decode_lines((run / RECORDS).read_bytes())
    random = Random(0)

    def copy(record, number, shared):
        if isinstance(record, Start):
            versions = record.versions | {"scikit-learn": f"1.{5 + 4 * number // count}.0"}
            return replace(record, commit=f"{random.getrandbits(160):040x}", versions=versions)
        if not isinstance(record, Case):
            return record
        step = 1.5 if number >= count * SLOWED.get(record.config.model, 1) else 1
        fit, predict = (exp(random.gauss(shared, 0.05)) for _ in range(2))
        return replace(
            record,
            **timed(record, "fit", fit * step),
            **timed(record, "predict", predict),
        )

    for number in range(count):
        shared = random.gauss(0, 0.05)
        (folder / f"run{number}").mkdir(parents=True)
        lines = msgspec.json.Encoder().encode_lines([copy(r, number, shared) for r in records])
        (folder / f"run{number}" / RECORDS).write_bytes(lines)


def timed(case, step, factor):
    used = getattr(case, f"{step}_usage")
    return {
        f"{step}_s": [seconds * factor for seconds in getattr(case, f"{step}_s")],
        f"{step}_usage": [[round(us * factor) for us in msgspec.structs.astuple(u)] for u in used],
    }


def test_500_runs(benchmark, tmp_path):
    small = size([], ["--rows", 200, "--models", "tree,ridge"])
    fitbench("run", "--suite", "quick", "--backend", "cpu", "--out", tmp_path / "quick", *small)
    noisy_copies(tmp_path / "quick", tmp_path / "runs", size(500, 20))
    arguments = "history", tmp_path / "runs", "--out", tmp_path / "history"
    printed = benchmark.pedantic(fitbench, arguments, rounds=size(3, 1))
    assert "slower" in printed
