"""Each search's winner on the rows that the search never saw."""

from collections import Counter
from statistics import fmean, stdev

from bench.report import markdown, wording
from bench.report.findings import Findings
from bench.report.pictures import Pictures

_BESIDE = {"classification": ("accuracy", "f1"), "regression": ("r2", "rmse", "mae")}


def section(found: Findings, pictures: Pictures) -> list[str]:
    holdout = found.experiment.select.holdout
    finals = {seed: found.final(seed) for seed in holdout.seeds} if holdout else {}
    searches = {seed: final for seed, final in finals.items() if final}
    if not searches:
        return []
    metrics = list(dict.fromkeys([found.metric, *_BESIDE[found.info.task]]))
    rows = [
        [
            seed,
            found.label(winner),
            found.spread_score(winner),
            *(found.score(final, metric) if final else "not scored" for metric in metrics),
        ]
        for seed, (winner, final) in searches.items()
    ]
    header = ["Seed", "The search's winner", f"Search {found.metric_name}"]
    header += [f"Hold-out {wording.metric_name(metric)}" for metric in metrics]
    blocks: list[str] = [markdown.long_table("Each hold-out", header, rows, left=2)]
    scores = [s for _, final in searches.values() if final for s in final.scores(found.metric)]
    if len(scores) > 1:
        wins = Counter(found.label(winner) for winner, _ in searches.values())
        mean, deviation = (wording.score(of(scores), found.metric) for of in (fmean, stdev))
        blocks.append(
            f"Hold-out {found.metric_name} is {mean} ± {deviation} over {len(scores)} hold-outs; "
            f"{wording.listed(f'{name} won {count}' for name, count in wins.most_common())}. "
            "The rest of this page shows the first search."
        )
    return blocks
