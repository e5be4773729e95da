"""Selection in stages, and each model's finalists."""

from bench.report import markdown, wording
from bench.report.findings import Findings, by_model, grouped
from bench.report.pictures import Pictures
from bench.runs.summary import BASELINE, LOWER_IS_BETTER


def section(found: Findings, pictures: Pictures) -> list[str]:
    select = found.experiment.select
    if not found.families:
        return []
    return [
        *(_stages(found) if select.stages else []),
        *(_finalists(found) if select.finalists else []),
    ]


def _stages(found: Findings) -> list[str]:
    experiment = found.experiment
    seeds = [experiment.split.seeds, *(stage.seeds for stage in experiment.select.stages)]
    entering = ["all", *(f"best {s.keep:.0%} of each model" for s in experiment.select.stages)]
    reached = grouped((r for r in found.searched if r.config.model != BASELINE), lambda r: r.stage)
    rows = []
    for stage, results in sorted(reached.items()):
        counts = (f"{model} {len(same):,}" for model, same in by_model(results).items())
        leader = found.ranking.order(results)[:1]
        rows.append(
            [
                f"{stage + 1}: {entering[stage]}" if stage < len(seeds) else stage + 1,
                wording.listed(sorted({case.fold.seed for r in results for case in r.cases}), 10),
                ", ".join(counts),
                *([found.label(leader[0]), found.spread_score(leader[0])] if leader else ["", ""]),
            ]
        )
    header = ["Stage", "Seeds", "Configurations", "Leader", wording.capital(found.metric_name)]
    return [markdown.table(header, rows, left=4)]


def _finalists(found: Findings) -> list[str]:
    ranking, finalists = found.ranking, found.finalists
    sign = -1 if ranking.metric in LOWER_IS_BETTER else 1
    splits = grouped(
        ((case, result) for result in finalists for case in result.cases),
        lambda pair: (pair[0].fold, pair[0].config.rows),
    )
    tops = {
        split: max(
            sign * case.scores.get(ranking.metric, -sign * float("inf")) for case, _ in pairs
        )
        for split, pairs in splits.items()
    }
    rows = []
    for result in finalists:
        won = sum(
            case.scores.get(ranking.metric) == sign * tops[case.fold, case.config.rows]
            for case in result.cases
        )
        merit = wording.score(sign * ranking.merit(result), ranking.metric)
        wins = f"{won} of {len(result.cases)}"
        rows.append([found.label(result), found.spread_score(result), merit, wins])
    rule = f"Mean {'-' if sign > 0 else '+'} {ranking.deviations:g} deviations"
    header = ["Finalist", wording.capital(found.metric_name), rule, "Splits won or drawn"]
    return [markdown.table(header, rows)]
