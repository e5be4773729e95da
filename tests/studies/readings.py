"""Ways to read one number from a run. Each gives None if the run does not hold it."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd

from bench import predict
from bench.analysis.choice import choose
from bench.report.sections.pca import elbow
from bench.runs import summary
from bench.runs.files import load_run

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

    def result(self, run, problem):
        ranked = summary.ranking(run, problem).order(summary.results(run, problem))
        fitting = (r for r in ranked if self.matches(r.config.model, r.config.params, r.config.pca))
        return next(fitting, None)

    def __call__(self, run, problem):
        result = self.result(run, problem)
        return result and self.factor * result.mean(summary.ranking(run, problem).metric)


def rows(run, problem):
    return run.tables[problem].rows


def outliers(run, problem):
    return run.tables[problem].outliers.outliers


def clusters(run, problem):
    return run.tables[problem].outliers.clusters


def mixture_components(run, problem):
    return next((1 + int(np.argmin(shared.bic)) for shared in run.prepared(problem)), None)


def one_hot_columns(run, problem):
    numbers = sum(column.use == "number" for column in run.tables[problem].columns)
    return max((shared.width - numbers for shared in run.prepared(problem)), default=None)


def pca_elbow(run, problem):
    ranking = summary.ranking(run, problem)
    rising = reversed(ranking.order(summary.results(run, problem)))
    best = {r.config.pca: ranking.merit(r) for r in rising if r.config.pca}
    sizes = sorted(best)
    return elbow(sizes, [best[size] for size in sizes]) if len(sizes) > 2 else None


def recall(score, label):
    def read(run, problem):
        result, code = score.result(run, problem), run.tables[problem].classes.index(label)
        counts = result and result.cases[0].confusion[code]
        return counts and counts[code] / sum(counts)

    return read


def configurations(run, problem):
    return sum(r.config.model != summary.BASELINE for r in summary.results(run, problem))


def tied_models(run, problem):
    choice = choose(run, problem)
    return choice and len({result.config.model for result in choice.tied})


def seeds_won_by(model):
    """On how many seeds of the last stage the winner, if it is that model, beat all the others."""

    def read(run, problem):
        winner = summary.winner(run, problem, None)
        if winner is None or winner.config.model != model:
            return winner and 0
        last = (r for r in summary.results(run, problem) if r.stage == winner.stage)
        rivals = [r.scores("accuracy") for r in last if r.config.model != model]
        return int((np.array(winner.scores("accuracy")) > np.max(rivals, axis=0)).sum())

    return read


def target_mean(run, problem):
    return run.tables[problem].profile.numbers[-1].mean


def target_median(run, problem):
    return run.tables[problem].profile.numbers[-1].quartiles[2]


def winning_depth(run, problem):
    winner = summary.winner(run, problem, summary.holdout_seeds(run, problem)[0])
    return winner and winner.config.params["max_depth"]


def hold_out_r2(run, problem):
    finals = summary.phase_results(run, problem, "final", summary.holdout_seeds(run, problem)[0])
    return next((r.mean("r2") for r in finals if r.config.model != summary.BASELINE), None)


def price(home, column="MEDV"):
    """As `predict --spread` gives it."""
    return lambda run, _: _prices(run.folder)[column][home]


@cache
def _prices(folder):
    return predict.predict(load_run(folder), HOMES, predict.Choice(spread=True))
