"""Comparing runs with a baseline."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bench.comparison.contrast import Contrast, contrast
from bench.comparison.crowding import STEPS, samples
from bench.comparison.gates import Gates
from bench.comparison.rows import Row, transfer_s
from bench.errors import InputError
from bench.metrics import RANKING_METRICS
from bench.records.run import Run

__all__ = ["Comparison", "Gates", "compare_runs"]


@dataclass(frozen=True)
class Comparison:
    contrasts: tuple[Contrast, ...]  # each later run against the baseline
    gates: Gates

    @cached_property
    def tripped(self) -> tuple[str, ...]:
        """A line for each row that trips a gate, which names it and says why."""
        several = len(self.contrasts) > 1
        return tuple(
            f"{f'{each.names[1]}: ' if several else ''}{each.label(row)} {' and '.join(breaches)}"
            for each in self.contrasts
            for row in each.rows
            if (breaches := self.gates.breaches(row))
        )

    def rows(self) -> list[dict[str, Any]]:
        """A flat record for each configuration and later run. All have the same keys."""
        return [_flat(each, row, self.gates) for each in self.contrasts for row in each.rows]


def compare_runs(runs: Sequence[Run], gates: Gates) -> Comparison:
    """Each later run against the first. Raises InputError for different data or nothing shared."""
    if len(runs) < 2:
        raise InputError("compare needs two or more runs; the first is the baseline")
    first, *names = _names(runs)
    later = zip(runs[1:], names, strict=True)
    return Comparison(tuple(contrast(runs[0], run, (first, name)) for run, name in later), gates)


def _names(runs: Sequence[Run]) -> list[str]:
    """The folders' names, with a parent or a number only if they need it to differ."""
    folders = [run.folder.resolve() for run in runs]
    plain = [folder.name or "run" for folder in folders]
    for names in plain, [f"{folder.parent.name}/{folder.name}".strip("/") for folder in folders]:
        if len(set(names)) == len(names):
            return names
    return [f"{name} ({number})" for number, name in enumerate(plain, 1)]


def _flat(each: Contrast, row: Row, gates: Gates) -> dict[str, Any]:
    pair, config = row.pair, row.pair.config
    sides = {"before": pair.before, "after": pair.after}
    flat: dict[str, Any] = {
        "baseline": each.names[0],
        "run": each.names[1],
        "experiment": pair.dataset.experiment,
        "target": pair.dataset.target,
        "model": config.model,
        "params": json.dumps(config.params, sort_keys=True, ensure_ascii=False),
        "pca": config.pca or "none",
        "scale": config.scale,
        "rows": config.rows,
    }
    flat |= {f"status_{when}": r.status if r else "missing" for when, r in sides.items()}
    for fact in "backend", "engine", "threads":
        flat |= {f"{fact}_{when}": r and r.ran_on(fact) for when, r in sides.items()}
    for step in STEPS:
        flat |= {f"{step}_s_{when}": getattr(r, f"{step}_s", None) for when, r in sides.items()}
        for suffix, transfer in ("", False), ("_with_transfer", True):
            speedup, name = row.claimed(step, transfer=transfer), f"{step}_speedup{suffix}"
            low, high = speedup.interval if speedup else (None, None)
            flat |= {name: speedup and speedup.ratio, f"{name}_low": low, f"{name}_high": high}
        flat[f"{step}_speedup_of"] = row.bases.get(step)
        flat[f"{step}_verdict"] = (plain := row.claimed(step)) and plain.verdict
        flat |= {f"{step}_transfer_s_{w}": r and transfer_s(r, step) for w, r in sides.items()}
        flat |= {f"{step}_samples_{w}": r and len(samples(r, step)) for w, r in sides.items()}
    for metric in RANKING_METRICS:
        flat |= {f"{metric}_{when}": r and r.mean(metric) for when, r in sides.items()}
        flat[f"{metric}_change"] = pair.change(metric)
    flat["identical_predictions"] = row.agreement
    flat["tripped"] = "; ".join(gates.breaches(row))
    return flat | {f"note_{when}": "; ".join(r.notes) if r else "" for when, r in sides.items()}
