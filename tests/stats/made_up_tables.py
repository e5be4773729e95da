"""Runs over many tables, whose predictions a test chooses."""

import numpy as np
from msgspec.structs import replace

from bench.report.findings import findings_of
from bench.stats.choice import Question
from bench.stats.tables.ranks import many_tables
from tests.stats.made_up_runs import DATASET, TRUTH, MadeUpRun, mistaken


def table(folder, number, **experiment):
    key = replace(DATASET, experiment=f"t{number}")
    made = MadeUpRun(folder, dataset=key, **{"data": str(number), "table_of": "trial"} | experiment)
    return made.add("dummy", np.zeros_like(TRUTH))


def wrong(count):
    return mistaken(TRUTH, np.arange(count))


def saved(tables):
    """As one run."""
    first, *others = tables
    for other in others:
        first.records[0].suite["experiments"] += other.records[0].suite["experiments"]
        first.records += other.records[1:]
        first.arrays |= other.arrays
    return first.save()


def ranked(tables, question=Question()):
    return many_tables(findings_of(saved(tables), question))[0]


def by_chance(folder, rng, tables, settings, errors=None):
    """Models with so many settings each, which err at random on a fifth of the rows."""
    made = [table(folder, number) for number in range(tables)]
    for each in made:
        for model, count in settings.items():
            for setting in range(count):
                misses = rng.random(len(TRUTH)) < (errors or {}).get(model, 0.2)
                each.add(model, mistaken(TRUTH, misses), params={"setting": setting})
    return made
