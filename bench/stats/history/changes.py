"""The changes in one measure of many configurations, whose runs share some of their noise."""

from collections.abc import Sequence
from dataclasses import replace
from math import exp, log, sqrt

import numpy as np

from bench.stats.advice import SEEN_WITHIN
from bench.stats.history.segments import Change, Detector, Values, measured, middle, noise_of
from bench.stats.speedup import MAX_DRIFT, MAX_JITTER, MIN_DIFFERENCE_S, MIN_DRIFT, USUAL_DRIFT
from bench.stats.summary import grouped
from bench.stats.uncertainty import ALPHA

# A machine has slow spells, which a few runs do not average out. They are taken to reach this many
# deviations of a time's noise and to last this many runs, within the gate's bounds on drift.
SPELL, SPELL_RUNS = 8, 10
MIN_FACTOR, MIN_SHARED_FACTOR, MAX_FACTOR = (1 + 2 * d for d in (MIN_DRIFT, USUAL_DRIFT, MAX_DRIFT))
# A series takes part in its group's change if it moved by this many standard errors.
TAKES_PART = 2


def find_changes(
    values: Values, models: Sequence[str], alpha: float, jitter_s: float | None
) -> list[list[Change]]:
    """For each row of log times or scores, a configuration of that model, by run. NaN is a gap.

    All models together, each model, and each configuration are searched, with a third of `alpha`
    each. A group's change is the better placed, and passes to the members that moved with it.
    `jitter_s` is that of any call on the machine, or None for scores.
    """
    is_time = jitter_s is not None
    min_size = log(MIN_FACTOR) if is_time else SEEN_WITHIN
    centred = values - _medians(values.T)[:, None]
    members = list(grouped(range(len(models)), models.__getitem__).values())
    by_model = np.array([_medians(centred[rows]) for rows in members])
    controls = _controls(by_model) if is_time else np.zeros_like(by_model)
    overall = _medians(by_model)
    relative = centred.copy()
    for rows, control in zip(members, controls, strict=True):
        relative[rows] -= control

    # The least change that counts, in a quiet series and in a noisy one.
    least = (min_size, log(MAX_FACTOR) if is_time else min_size)
    least_shared = (log(MIN_SHARED_FACTOR), least[1]) if is_time else least
    common = _own(Detector([overall], min_size, alpha / 3), overall, overall, least_shared)
    of_models = Detector(list(by_model - controls), min_size, alpha / 3 / len(members))
    of_configs = Detector(list(relative), min_size, alpha / 3 / len(models))
    found: list[list[Change]] = [[] for _ in models]
    for rows, model, control in zip(members, by_model, controls, strict=True):
        changes = _own(of_models, model, model - control, least)
        changes = _with_group(changes, model, of_models.noise(model - control), common, overall)
        for row in rows:
            own = _own(of_configs, centred[row], relative[row], least)
            own = [c for c in own if not _is_part_of_drift(c, centred[row], changes, model)]
            noise = of_configs.noise(relative[row])
            every = _with_group(own, centred[row], noise, changes, model)
            found[row] = [c for c in every if _counts(c, values[row], min_size, jitter_s)]
    return found


def share_of_alpha(series: int, in_history: int) -> float:
    """For one measure of that many series, so that the whole history keeps within ALPHA."""
    return ALPHA * series / in_history / 3


def _counts(change: Change, values: Values, min_size: float, jitter_s: float | None) -> bool:
    if (size := abs(change.size(values))) < min_size or jitter_s is None:
        return size >= min_size
    before, after = (exp(middle(side)) for side in change.sides(values))
    if change.kind == "unconfirmed":  # one lost time slice can explain a run or two
        return abs(after - before) >= MIN_DIFFERENCE_S
    return abs(after - before) >= min(jitter_s, MAX_JITTER * max(before, after))


def _medians(rows: Values) -> Values:
    """Of each column's measured values; NaN where it has none."""
    ordered, count = np.sort(rows, axis=0), np.sum(~np.isnan(rows), axis=0)
    columns = np.arange(rows.shape[1])
    return (ordered[(count - 1) // 2, columns] + ordered[count // 2, columns]) / 2


def _controls(by_model: Values) -> Values:
    """For each model, how slow each run was for the others; 0 if that would only add noise."""
    if len(by_model) > 1:
        others = [_medians(np.delete(by_model, row, axis=0)) for row in range(len(by_model))]
        controls = np.nan_to_num(others)
        plain, relative = (
            sum(noise_of(measured(row)) for row in rows) for rows in (by_model, by_model - controls)
        )
        if relative < plain:
            return controls
    return np.zeros_like(by_model)


def _own(
    detector: Detector, plain: Values, relative: Values, least: tuple[float, float]
) -> list[Change]:
    """Its changes against the other models, less those in which it was they that moved."""
    kept = []
    for change in detector.changes(relative):
        spells = max(min(change.at - change.start, change.stop - change.at) / SPELL_RUNS, 1)
        min_size = np.clip(SPELL * detector.noise(relative) / sqrt(spells), *least)
        if abs(size := change.size(relative)) >= min_size and change.size(plain) / size > 1 / 3:
            kept.append(change)
    return kept


def _is_part_of_drift(own: Change, values: Values, shared: Sequence[Change], group: Values) -> bool:
    """Among many configurations that drift, noise makes a step of one or two."""
    drifts = (c for c in shared if c.kind == "drift" and c.may_be_at(own.at))
    return any(0 < own.size(values) / (drift.size(group) or np.inf) < 1 for drift in drifts)


def _with_group(
    own: Sequence[Change], values: Values, noise: float, shared: Sequence[Change], group: Values
) -> list[Change]:
    """A member's own changes, and those of its group in which it takes part."""
    found = list(own)
    for change in shared:
        size = change.size(group)
        rest = [c for c in found if not (_is_same(c, change) and c.size(values) * size > 0)]
        # A step of its own nearby must not pass for a part in this one.
        steps = [c.at for c in rest if c.kind == "step"]
        start = max([change.start, *(at for at in steps if at <= change.at)])
        stop = min([change.stop, *(at for at in steps if at > change.at)])
        part = replace(change, start=start, stop=stop)
        before, after = map(len, part.sides(values))
        if before and after:
            needed = max(abs(size) / 2, TAKES_PART * noise * sqrt(1 / before + 1 / after))
            if part.size(values) * np.sign(size) >= needed and _is_sharp(part, values):
                found = [*rest, part]
    return sorted(found, key=lambda change: change.at)


def _is_same(own: Change, shared: Change) -> bool:
    if own.kind == "step":
        return shared.kind == "step" and own.first <= shared.last and shared.first <= own.last
    return own.first <= shared.last + 1 and shared.first <= own.last + 1


def _is_sharp(change: Change, values: Values) -> bool:
    """Whether the runs on either side of a step show it too, and not only distant ones."""
    before, after = change.sides(values)
    near = middle(after[:7]) - middle(before[-7:])
    return change.kind != "step" or near / change.size(values) > 1 / 3
