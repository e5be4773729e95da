"""The rounds of a race: who was in each, and who led."""

from bench.records.schema import Case
from bench.report import wording
from bench.report.blocks import Blocks, Cell, Table
from bench.report.findings import Findings
from bench.report.values import Value
from bench.stats import summary
from bench.stats.racing import race_ranking
from bench.stats.summary import Ranking, Result, grouped


def race(found: Findings) -> Blocks:
    if not found.experiment.select.race:
        return
    rounds: list[tuple[tuple[int, int], Result]] = []
    for result in found.ordered:
        cases: list[Case] = []
        for case in () if result.is_baseline else result.cases:
            cases = [*cases, case]
            rounds.append(((result.config.rows, len(cases)), Result(cases)))
    by_round = sorted(grouped(rounds, lambda each: each[0]).items())
    if len(by_round) > 1:
        yield "Those that fell behind, or that there was no time for, went no further."
        usual = summary.ranking(found.run, found.dataset)
        ranking = race_ranking([result for _, result in by_round[0][1]], usual)
        if ranking != usual:
            yield f"Rounds go by {wording.metric_name(ranking.metric)}, which is less noisy."
        yield Table.of(_row(found, ranking, *key, [r for _, r in same]) for key, same in by_round)


def _row(
    found: Findings, ranking: Ranking, rows: int, splits: int, results: list[Result]
) -> dict[str, Cell]:
    leader = max(results, key=ranking.score)  # the first splits may have no score
    return {
        "Rows": Value("count", rows),
        "Splits": Value("count", splits),
        "Configurations": Value("count", len(results)),
        "Leader": wording.shortened(found.label(leader, sized=False), 60),
        wording.metric_title(ranking.metric): found.score(leader, ranking.metric),
    }
