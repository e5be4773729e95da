"""Selection in stages, and each model's finalists."""

from bench.report import markdown, wording
from bench.report.findings import Findings, by_model, grouped, sign
from bench.report.pictures import Pictures
from bench.stats.summary import BASELINE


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
    ranking, way = found.ranking, sign(found.ranking)
    merits = {
        result: {
            case.fold: way * case.scores[ranking.metric]
            for case in result.cases
            if ranking.metric in case.scores
        }
        for result in found.finalists
    }
    rows = []
    for result, own in merits.items():
        won = sum(
            all(merit >= other.get(fold, merit) for other in merits.values())
            for fold, merit in own.items()
        )
        ranked = wording.score(way * ranking.merit(result), ranking.metric)
        rows.append(
            [found.label(result), found.spread_score(result), ranked, f"{won} of {len(own)}"]
        )
    titles = map(wording.capital, (found.metric_name, wording.ranked_by(ranking)))
    return [markdown.table(["Finalist", *titles, "Splits won or drawn"], rows)]
