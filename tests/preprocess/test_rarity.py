import numpy as np
import pytest
from scipy import sparse

from bench.measure import trial
from bench.measure.matrices import rarest_share
from tests.preprocess.making import awkward_split, prepared

ROWS = 2000
FLAG = (np.arange(ROWS) < 6).astype(np.float32)
RARE_COLUMNS = {
    "rare ones": FLAG,
    "rare zeros": 1 - FLAG,
    "standardised": (FLAG - FLAG.mean()) / FLAG.std(),
    "rare on both sides": 5 + FLAG * np.resize([-1, 2], ROWS),
}
forms = pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])


@forms
@pytest.mark.parametrize("kind", RARE_COLUMNS)
def test_the_rarest_column_is_found_and_constants_are_ignored(kind, form):
    others = [np.zeros(ROWS), np.full(ROWS, 0.1), np.arange(ROWS), np.arange(ROWS) % 50 == 0]
    x = np.column_stack([*others, RARE_COLUMNS[kind]]).astype(np.float32)
    assert rarest_share(form(x)) == 6 / ROWS


@forms
def test_a_table_of_constants_has_nothing_rare(form):
    assert rarest_share(form(np.ones((9, 2)))) == 1


@pytest.mark.parametrize("pca", [None, 2])
def test_an_engine_is_told_of_the_columns_that_it_will_get(pca):
    train, test = awkward_split(0)
    shape = trial._shape(prepared(train, test, pca=(2,)), pca)
    assert shape.rarest_share == (1 if pca else 1 / len(train))
