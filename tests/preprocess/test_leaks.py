"""Nothing that is learnt depends on the test rows or on the target."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.preprocess.making import CATEGORIES, awkward_rows, prepared

SETTINGS = {
    "standard scaling": {"scale_dummies": True},
    "max scaling": {"scale": "max"},
    "imputing": {"missing": "impute"},
    "mixtures": {"missing": "mixture", "mixture_components": 3},
    "ordinal codes": {"encoding": "ordinal"},
    "correlation filter": {"max_correlation": 0.9},
}
TRAIN, KEPT = 60, 10


def loud_rows(rng):
    """Enough, and far enough out, to move every mean, mode, maximum, level and correlation."""
    rows = awkward_rows(rng, 200)
    return rows.assign(
        wide=rng.normal(1e6, 1e6, 200),
        gappy=rows["gappy"] + 100,
        constant=rng.normal(size=200),
        colour=pd.Series(["amber", None] * 100),
        patchy="0",
        single="another",
    )


def learnt(frame, y=None, **settings):
    """The record, and the matrices of the training rows and the first test rows."""
    inputs = prepared(frame[:TRAIN], frame[TRAIN:], pca=[3], y=y, **settings)
    pairs = inputs.encoded, inputs.components
    matrices = [matrix for train, test in pairs for matrix in (train, test[:KEPT])]
    record = inputs.record
    return (inputs.names, record.bic, record.correlated, record.explained_variance), matrices


def assert_same(one, other):
    assert one[0] == other[0]
    for ours, theirs in zip(one[1], other[1], strict=True):
        ours, theirs = (m.toarray() if hasattr(m, "toarray") else m for m in (ours, theirs))
        assert_allclose(ours, theirs, atol=1e-12)


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
@pytest.mark.parametrize("seed", range(2))
def test_other_test_rows_and_another_target_change_nothing(settings, seed):
    rng = np.random.default_rng(seed)
    quiet = awkward_rows(rng, TRAIN + KEPT)
    loud = pd.concat([quiet, loud_rows(rng)], ignore_index=True)
    loud = loud.astype(dict.fromkeys(CATEGORIES, "category"))
    expected = learnt(quiet, **settings)
    assert_same(learnt(loud, **settings), expected)
    assert_same(learnt(quiet, y=(quiet["wide"][:TRAIN] > 0).to_numpy(), **settings), expected)


def test_words_and_their_weights_come_from_training_rows():
    posts = [f"word{row % 7} word{row % 5} all" for row in range(TRAIN + KEPT)]
    quiet, loud = (
        prepared(pd.DataFrame({"post": posts[:TRAIN]}), pd.DataFrame({"post": test}))
        for test in (posts[TRAIN:], posts[TRAIN:] + ["word1 secret"] * 200)
    )
    assert_same(*((one.names, [one.encoded[0], one.encoded[1][:KEPT]]) for one in (quiet, loud)))
