"""Each search's winner on the rows that the search never saw."""

from collections import Counter
from collections.abc import Iterator

from bench.report.blocks import Block, Cell, Table
from bench.report.findings import Findings
from bench.report.wording import listed, metric_name


def holdouts(found: Findings) -> Iterator[Block]:
    metrics = dict.fromkeys([found.metric, *found.headline_metrics])
    header = ["Seed", "The search's winner", f"Search {found.metric_name}"]
    header += [f"Hold-out {metric_name(metric)}" for metric in metrics]
    rows: list[list[Cell]] = []
    for seed, winner in found.winners.items():
        final = found.finals.get(seed)
        scores = (found.score(final, metric) if final else "not scored" for metric in metrics)
        rows.append([str(seed), found.label(winner), found.spread(winner), *scores])
    yield Table(header, rows, "Each hold-out")
    if (count := len(found.all_finals.scores(found.metric))) > 1:
        wins = Counter(map(found.label, found.winners.values())).most_common()
        yield (
            f"Hold-out {found.metric_name} is {found.spread(found.all_finals)} over {count} "
            f"hold-outs; {listed(f'{name} won {times}' for name, times in wins)}. "
            "The rest of this page shows the first search."
        )
