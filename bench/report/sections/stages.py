"""Selection in stages, and each model's finalists."""

from collections.abc import Iterator

from bench.report import wording
from bench.report.blocks import Block, Cell, Table
from bench.report.findings import Findings
from bench.report.values import Value
from bench.stats.summary import Result, by_model, grouped


def stages(found: Findings) -> Iterator[Block]:
    select = found.experiment.select
    if found.families and select.stages:
        reached = grouped((r for r in found.searched if not r.is_baseline), lambda r: r.stage)
        yield Table.of(_stage(found, stage, reached[stage]) for stage in sorted(reached))
    if select.finalists:
        titles = found.metric_title, wording.capital(wording.ranked_by(found.ranking))
        rows = [_finalist(found, result) for result in found.finalists]
        yield Table(["Finalist", *titles, "Splits won or drawn"], rows)


def _stage(found: Findings, stage: int, results: list[Result]) -> dict[str, Cell]:
    entering = [
        "all",
        *(f"best {s.keep:.0%} of each model" for s in found.experiment.select.stages),
    ]
    counts = (f"{model} {len(same):,}" for model, same in by_model(results).items())
    ranked = found.ranking.order(results)
    return {
        "Stage": f"{stage + 1}: {entering[stage]}" if stage < len(entering) else str(stage + 1),
        "Seeds": wording.listed(sorted({case.fold.seed for r in results for case in r.cases}), 10),
        "Configurations": ", ".join(counts),
        "Best": found.label(ranked[0]) if ranked else "",
        found.metric_title: found.spread(ranked[0]) if ranked else "",
    }


def _finalist(found: Findings, result: Result) -> list[Cell]:
    score = Value("score", found.ranking.sign * found.ranking.score(result), found.metric)
    won = Value("count", found.splits_won(result)), f"of {len(result.scores(found.metric))}"
    return [found.label(result), found.spread(result), score, won]
