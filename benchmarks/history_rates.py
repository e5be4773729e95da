"""How often `history` finds a planted 1.5x step among 20 runs, and how often it invents one.

python benchmarks/history_rates.py [--trials 200] [--real DIR]

Each trial is a whole history, of every configuration's fit time, predict time and score. With
--real, the noise is drawn from the runs in DIR, where 50 runs of the gate's suite are made first if
it has none.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks import gate_rates
from tests.stats.history.simulation import NOISES, Resampled, rates

REAL_RUNS = 50


def real_noise(folder):
    if not any(folder.glob("*/records.jsonl")):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "gate.toml").write_text(gate_rates.SUITE)
        for number in range(REAL_RUNS):
            gate_rates.run(folder, f"run-{number}", repeats=1)
    return {
        "shuffled": Resampled(folder, shuffled=True),
        "in order": Resampled(folder, shuffled=False),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--real", type=Path, help="a folder of runs of unchanged code")
    options = parser.parse_args()
    for name, noise in (real_noise(options.real.resolve()) if options.real else NOISES).items():
        found = rates(noise, options.trials)
        print(name, *(f"{what} {share:.1%}" for what, share in found.items()), sep="; ", flush=True)
