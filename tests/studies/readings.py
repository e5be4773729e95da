"""Ways to read one number from a run. Each gives None if the run does not hold it."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd

from bench.records.store import load_run
from bench.refit import predict
from bench.stats import summary
from bench.stats.choice import choose
from bench.stats.elbow import elbow
from tests.harness.commands import QUIET

HOMES = pd.DataFrame({"RM": [5, 4, 8], "LSTAT": [17, 32, 3], "PTRATIO": [15, 22, 12]})


@dataclass(frozen=True)
class Score:
    """The mean, by the suite's metric, of a model's best configuration with these settings."""

    model: str
    params: dict = field(default_factory=dict)
    pca: int | None = None
    factor: float = 1

    def matches(self, model, params, pca):
        return (model, pca) == (self.model, self.pca) and self.params.items() <= params.items()

    def result(self, run, dataset):
        ranked = summary.ranking(run, dataset).order(summary.results(run, dataset))
        fitting = (r for r in ranked if self.matches(r.config.model, r.config.params, r.config.pca))
        return next(fitting, None)

    def __call__(self, run, dataset):
        result = self.result(run, dataset)
        return result and self.factor * result.mean(summary.ranking(run, dataset).metric)


def rows(run, dataset):
    return run.datasets[dataset].rows


def outliers(run, dataset):
    return run.datasets[dataset].outliers.outliers


def clusters(run, dataset):
    return run.datasets[dataset].outliers.clusters


def mixture_components(run, dataset):
    return next((1 + int(np.argmin(shared.bic)) for shared in run.prepared(dataset)), None)


def one_hot_columns(run, dataset):
    numbers = sum(column.use == "number" for column in run.datasets[dataset].columns)
    return max((shared.width - numbers for shared in run.prepared(dataset)), default=None)


def pca_elbow(run, dataset):
    ranking = summary.ranking(run, dataset)
    rising = reversed(ranking.order(summary.results(run, dataset)))
    best = {r.config.pca: ranking.score(r) for r in rising if r.config.pca}
    sizes = sorted(best)
    return elbow(sizes, [best[size] for size in sizes]) if len(sizes) > 2 else None


def recall(score, label):
    def read(run, dataset):
        result, code = score.result(run, dataset), run.datasets[dataset].classes.index(label)
        counts = result and result.cases[0].confusion[code]
        return counts and counts[code] / sum(counts)

    return read


def configurations(run, dataset):
    return sum(r.config.model != summary.BASELINE for r in summary.results(run, dataset))


def tied_models(run, dataset):
    choice = choose(run, dataset)
    return choice and len({result.config.model for result in choice.tied})


def seeds_won_by(model):
    """On how many seeds of the last stage the winner, if it is that model, beat all the others."""

    def read(run, dataset):
        winner = summary.winner(run, dataset, None)
        if winner is None or winner.config.model != model:
            return winner and 0
        last = (r for r in summary.results(run, dataset) if r.stage == winner.stage)
        rivals = [r.scores("accuracy") for r in last if r.config.model != model]
        return int((np.array(winner.scores("accuracy")) > np.max(rivals, axis=0)).sum())

    return read


def target_mean(run, dataset):
    return run.datasets[dataset].profile.numbers[-1].mean


def target_median(run, dataset):
    return run.datasets[dataset].profile.numbers[-1].quartiles[2]


def winning_depth(run, dataset):
    winner = summary.winner(run, dataset, run.experiment(dataset).holdout_seeds[0])
    return winner and winner.config.params["max_depth"]


def hold_out_r2(run, dataset):
    finals = summary.phase_results(run, dataset, "final", run.experiment(dataset).holdout_seeds[0])
    return next((r.mean("r2") for r in finals if r.config.model != summary.BASELINE), None)


def price(home, column="MEDV"):
    """As `predict --spread` gives it."""
    return lambda run, _: _prices(run.folder)[column][home]


@cache
def _prices(folder):
    return predict.predict(load_run(folder), HOMES, predict.PredictOptions(spread=True), QUIET)
