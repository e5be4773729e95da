import numpy as np
import pytest
from sklearn import datasets

from bench.errors import InputError
from tests.dataset.making import table_of, use_of

ROWS = 200
RNG = np.random.default_rng(0)
SORTED = np.repeat(["a", "b"], ROWS // 2)
SHUFFLED = RNG.permutation(SORTED)
NOISE = RNG.normal(size=ROWS)

IDENTIFIERS = {
    "n": np.arange(ROWS),
    "": np.arange(ROWS, 0, -1),
    "with jumps": np.cumsum(RNG.integers(1, 4, ROWS)),
    "far apart": np.cumsum(RNG.integers(1, 9999, ROWS)),
    "shuffled": RNG.permutation(ROWS) + 1000,
    "one blank": [None, *range(1, ROWS)],
    "one twice": [1, *range(1, ROWS)],
    "code": [f"C-{number:04}" for number in range(ROWS)],
    "CustomerID": RNG.integers(10**8, 10**9, ROWS),
    "patient_id": np.arange(ROWS) // 4,
}
MEASUREMENTS = {
    "weight": RNG.normal(70, 9, ROWS),
    "paid": RNG.choice(10**6, ROWS, replace=False),
    "age": RNG.integers(18, 90, ROWS),
    "sorted price": np.sort(RNG.choice(10**5, ROWS, replace=False)) + 200_000,
    "store_id": RNG.integers(5, size=ROWS),
    "harvest": np.arange(1821, 1821 + ROWS),
    "DayOfYear": np.arange(ROWS),
}


@pytest.mark.parametrize("name", IDENTIFIERS)
def test_identifiers_are_left_out_unless_kept(name):
    data = {name: IDENTIFIERS[name], "x": NOISE, "y": SORTED}
    table = table_of(data)
    first = table.info.columns[0]
    assert list(table.features) == ["x"]
    assert "identifier" in first.note or "row number" in first.note
    assert list(table_of(data, keep=(first.name,)).features) == [first.name, "x"]


def test_an_identifier_is_judged_before_sampling():
    assert list(table_of({"x": NOISE, "n": range(ROWS), "y": SORTED}, rows=10).features) == ["x"]


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_measurements_are_no_identifiers(name):
    assert use_of(table_of({name: MEASUREMENTS[name], "y": SHUFFLED}), name).use == "number"


def test_a_table_of_identifiers_alone_is_refused_with_the_remedy():
    with pytest.raises(InputError, match=r"'n' is a row number.*--keep"):
        table_of({"n": range(ROWS), "y": SORTED})


IS_A = SHUFFLED == "a"
GIVE_AWAYS = {
    "a copy": (np.where(IS_A, "closed", "open"), SHUFFLED),
    "a copy with a slip": (IS_A ^ (np.arange(ROWS) == 7), SHUFFLED),
    "a copy with 2.5% of slips": (IS_A ^ (np.arange(ROWS) % 40 == 0), SHUFFLED),
    "mostly filled for one class": (np.where(IS_A ^ (np.arange(ROWS) < 8), NOISE, np.nan), IS_A),
    "a remark for one class": ([f"left on day {n}" * a for n, a in enumerate(IS_A.tolist())], IS_A),
    "a finer category": ([f"{label}{n % 9}" for n, label in enumerate(SHUFFLED)], SHUFFLED),
    "a threshold": (NOISE, NOISE > 0.5),
    "bands": (NOISE, np.digitize(NOISE, [-1, 0, 1])),
    "filled for one class": (np.where(IS_A, NOISE, np.nan), SHUFFLED),
    "a date for one class": (
        [f"2024-01-{n % 28 + 1}" * a for n, a in enumerate(IS_A.tolist())],
        IS_A,
    ),
    "the clock of a sorted file": (np.sort(NOISE), SORTED),
    "a function of a number": (np.exp(NOISE), NOISE),
}


@pytest.mark.parametrize("case", GIVE_AWAYS)
def test_a_column_that_leaks_the_target_is_flagged(case):
    leak, y = GIVE_AWAYS[case]
    data = {"x": MEASUREMENTS["weight"], "leak": leak, "y": y}
    (warning,) = table_of(data).info.warnings
    assert warning.startswith("Possible target leakage: the column 'leak' alone predicts")
    assert not table_of(data, drop=("leak",)).info.warnings


def test_sorting_and_imbalance_raise_no_alarm():
    flag, rare = RNG.integers(2, size=ROWS), np.arange(ROWS) < 3
    for y in (SORTED, rare, np.sort(NOISE)):
        assert not table_of({"flag": flag, "x": NOISE, "y": y}).info.warnings


def test_a_column_that_only_narrows_the_target_down_raises_no_alarm():
    rng = np.random.default_rng(0)
    claim = rng.uniform(size=2000) * (rng.uniform(size=2000) < 0.05)
    y = (claim > 0) & (rng.uniform(size=2000) < 0.5)
    assert not table_of({"claim": claim, "y": y}).info.warnings


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_well_known_sets_keep_their_features_with_no_alarm(name):
    info = table_of(getattr(datasets, f"load_{name}")(as_frame=True).frame, "target").info
    assert not info.warnings
    assert {use.note for use in info.columns} <= {"", "constant"}
    assert (info.task == "regression") == (name == "diabetes")
