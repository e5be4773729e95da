"""How often the ranks over many tables claim a difference, among equal models and unequal ones.

python -m benchmarks.rank_rates [--trials 200]

Each trial is a made-up run, judged as its report would be. Every setting errs at random on a fifth
of a table's 200 test rows, unless its model is the better one.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from tests.stats.made_up_tables import by_chance, ranked

FOUR = dict.fromkeys("abcd", 1)
# The number of tables, each model's number of settings, and any other rate of errors.
SCENARIOS = {
    "4 equal models, 6 tables": (6, FOUR, {}),
    "4 equal models, 20 tables": (20, FOUR, {}),
    "the same, one of them the best of 10 settings": (20, FOUR | {"a": 10}, {}),
    "one of 4 errs on 16% of rows, 20 tables": (20, FOUR, {"a": 0.16}),
}


def measure(folder, trials, tables, settings, errors):
    rng, claims, wins, rank = np.random.default_rng(0), 0, 0, 0
    for trial in range(trials):
        ranks = ranked(by_chance(folder / str(trial), rng, tables, settings, errors)).overall
        claims += any(ranks.beats(ranks.ranked[0], other) for other in ranks.ranked)
        wins += sum(model.wins for model in ranks.ranked)
        rank += next(model.mean_rank for model in ranks.ranked if model.model == "a")
    return (
        f"a difference in {claims} of {trials} runs; a win on {wins / trials / tables:.1%} of "
        f"tables; the first model's mean rank is {rank / trials:.2f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=200)
    count = parser.parse_args().trials
    for name, scenario in SCENARIOS.items():
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{name}: {measure(Path(scratch), count, *scenario)}", flush=True)
