"""How the winner was selected: its stages, finalists and final hold-outs."""

from collections import Counter

from bench.report import wording
from bench.report.blocks import Blocks, Cell, Table
from bench.report.findings import Findings
from bench.report.values import Value
from bench.stats.summary import Result, by_model, grouped


def stages(found: Findings) -> Blocks:
    select = found.experiment.select
    if found.families and select.stages:
        reached = grouped((r for r in found.searched if not r.is_baseline), lambda r: r.stage)
        yield Table.of(_stage(found, stage, reached[stage]) for stage in sorted(reached))
    if select.finalists:
        titles = found.metric_title, wording.capital(wording.ranked_by(found.ranking))
        rows = [_finalist(found, result) for result in found.finalists]
        yield Table(["Finalist", *titles, "Splits won or drawn"], rows)


def _stage(found: Findings, stage: int, results: list[Result]) -> dict[str, Cell]:
    later = found.experiment.select.stages
    entering = ["all", *(f"best {each.keep:.0%} of each model" for each in later)]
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


def holdouts(found: Findings) -> Blocks:
    metrics = dict.fromkeys([found.metric, *found.headline_metrics])
    header = ["Seed", "The search's winner", f"Search {found.metric_name}"]
    header += [f"Hold-out {wording.metric_name(metric)}" for metric in metrics]
    rows: list[list[Cell]] = []
    for seed, winner in found.winners.items():
        final = found.finals.get(seed)
        scores = (found.score(final, metric) if final else "not scored" for metric in metrics)
        rows.append([str(seed), found.label(winner), found.spread(winner), *scores])
    yield Table(header, rows, "Each hold-out")
    if found.finals and (count := len(found.all_finals.scores(found.metric))) > 1:
        wins = Counter(map(found.label, found.winners.values())).most_common()
        yield (
            f"Hold-out {found.metric_name} is {found.spread(found.all_finals)} over {count} "
            f"hold-outs; {wording.listed(f'{name} won {times}' for name, times in wins)}. "
            "The rest of this page shows the first search."
        )
