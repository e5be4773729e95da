"""What is a step and what is not, on made-up log times."""

import numpy as np
import pytest

from bench.stats.history.segments import Detector
from tests.stats.history.simulation import RUNS, STEP, Noise, changes, rates

SMALL = Noise(0.04, 0.04, sizes=(2, 1, 1, 1, 2))


def found(shape, rows=(0, 1), noise=SMALL):
    """By row, the kind and run of each change when `shape` is added to those rows."""
    values = noise.draw(np.random.default_rng(0), len(shape))[0]
    values[list(rows)] += shape
    every = enumerate(changes(values, noise))
    return {row: [(change.kind, change.at) for change in own] for row, own in every if own}


def raised(start, stop=None, runs=RUNS):
    shape = np.zeros(runs)
    shape[start:stop] = STEP
    return shape


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (raised(12), [("step", 12)]),
        (-raised(3), [("step", 3)]),
        (raised(17), [("step", 17)]),
        (raised(18), [("unconfirmed", 18)]),
        (raised(19), [("unconfirmed", 19)]),
        (raised(2), [("unconfirmed", 2)]),
        (raised(7, 12), [("step", 7), ("step", 12)]),
        (raised(6) + raised(13), [("step", 6), ("step", 13)]),
        (raised(8) + 5 * raised(14, 15), [("step", 8)]),
        (raised(250, runs=500) / 2, [("step", 250)]),
        (raised(300, 310, runs=500), [("step", 300), ("step", 310)]),
    ],
)
def test_steps_are_named_by_their_run(shape, expected):
    assert found(shape) == {0: expected, 1: expected}


@pytest.mark.parametrize("rows", [(0, 1), range(7)])
@pytest.mark.parametrize("shape", [4 * raised(9, 10), 4 * raised(9, 11), 4 * raised(0, 1)])
def test_a_spike_is_no_step(shape, rows):
    assert found(shape, rows) == {}


@pytest.mark.parametrize("rows", [(0, 1), range(7)])
@pytest.mark.parametrize("runs", [20, 200])
def test_a_drift_is_one_drift(rows, runs):
    kinds = found(np.linspace(0, 2 * STEP, runs), rows)
    assert {row: [kind for kind, _ in own] for row, own in kinds.items()} == {
        row: ["drift"] for row in rows
    }


@pytest.mark.parametrize("rows", [[1], [2], [0, 1, 2, 3], range(6), range(7)])
def test_only_those_that_moved_are_named(rows):
    assert found(raised(11), rows) == {row: [("step", 11)] for row in rows}


def test_one_model_is_found_on_a_machine_that_varies_as_much():
    assert found(raised(11), noise=Noise(0.03, 0.25, sizes=SMALL.sizes)).keys() == {0, 1}


def test_a_step_in_a_gap_is_at_the_next_run():
    shape = raised(10)
    shape[[2, 9, 10, 11]] = np.nan
    assert found(shape) == {0: [("step", 12)], 1: [("step", 12)]}


def test_a_lasting_change_of_a_few_per_cent_is_not_reported():
    assert found(raised(250, runs=500) / 8) == {}


def test_the_promised_rates_at_ten_per_cent_noise():
    measured = rates(Noise(0.1, 0.05, sizes=(1,) * 7), trials=80)
    assert measured["invented"] <= 0.05
    assert min(measured[planted] for planted in ("model", "configuration", "all")) >= 0.95


def test_slow_spells_raise_the_threshold():
    def widening(memory):
        values = Noise(0.05, 0, memory=memory).draw(np.random.default_rng(0))[0]
        return Detector(list(values), 0.1, 0.05).widening

    assert widening(0) < 1.05 < 1.15 < widening(0.5)


def test_the_last_run_must_stand_out_further_than_earlier_outliers():
    assert found(raised(5, 6) + raised(19)) == {}
    assert found(raised(5, 6) + 3 * raised(19)) == {row: [("unconfirmed", 19)] for row in (0, 1)}


def test_the_promised_rates_with_heavy_tails():
    measured = rates(Noise(0.05, 0.05, tails=4, spread=0.3, sizes=(3, 2, 1, 1, 1)), trials=60)
    assert measured["invented"] <= 0.05
    assert min(measured[planted] for planted in ("model", "configuration", "all")) >= 0.95
