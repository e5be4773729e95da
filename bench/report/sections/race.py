"""The rounds of a race: who was in each, and who led."""

from bench.records.schema import Case
from bench.report import wording
from bench.report.blocks import Blocks, Cell, Table
from bench.report.findings import Findings
from bench.report.values import Value
from bench.stats.summary import Result, grouped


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
        yield Table.of(_row(found, *key, [r for _, r in same]) for key, same in by_round)


def _row(found: Findings, rows: int, splits: int, results: list[Result]) -> dict[str, Cell]:
    leader = max(results, key=found.ranking.score)  # the first splits may have no score
    return {
        "Rows": Value("count", rows),
        "Splits": Value("count", splits),
        "Configurations": Value("count", len(results)),
        "Leader": wording.shortened(found.label(leader, sized=False), 60),
        found.metric_title: found.score(leader),
    }
