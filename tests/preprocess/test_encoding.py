"""The matrices are those of a plain scikit-learn ColumnTransformer."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, OrdinalEncoder, StandardScaler

from bench.preprocess import encoding
from bench.read.levels import MAX_LEVELS
from tests.preprocess.making import CATEGORIES, NUMBERS, awkward_split, prepared

SCALERS = {"standard": StandardScaler(), "max": MaxAbsScaler(), "none": "passthrough"}
SEEDS = range(6)


def transformer(scale="standard", missing="level", scale_dummies=False):
    dummies = make_pipeline(
        SimpleImputer(strategy="most_frequent") if missing == "impute" else "passthrough",
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        SCALERS[scale] if scale_dummies else "passthrough",
    )
    numbers = make_pipeline(SimpleImputer(), SCALERS[scale])
    return ColumnTransformer([("numbers", numbers, NUMBERS), ("dummies", dummies, CATEGORIES)])


def assert_same(matrices, reference, train, test):
    train, test = (
        part.astype(dict.fromkeys(part.select_dtypes("category"), object)) for part in (train, test)
    )
    expected = reference.fit_transform(train), reference.transform(test)
    for ours, theirs in zip(matrices, expected, strict=True):
        ours, theirs = (sparse.csr_matrix(m).toarray() for m in (ours, theirs))
        assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("scale_dummies", [False, True])
@pytest.mark.parametrize("missing", ["level", "impute"])
@pytest.mark.parametrize("scale", SCALERS)
def test_one_hot(scale, missing, scale_dummies):
    settings = {"scale": scale, "missing": missing, "scale_dummies": scale_dummies}
    for train, test in map(awkward_split, SEEDS):
        assert set(test["rare"]) - set(train["rare"])
        assert_same(prepared(train, test, **settings).encoded, transformer(**settings), train, test)


@pytest.mark.parametrize("scale", SCALERS)
def test_ordinal_codes_are_alphabetical_and_stay_in_file_order(scale):
    steps = {"wide": SimpleImputer(), "colour": OrdinalEncoder(), "gappy": SimpleImputer()}
    columns = ColumnTransformer([(name, step, [name]) for name, step in steps.items()])
    for seed in SEEDS:
        train, test = (part[list(steps)] for part in awkward_split(seed))
        ours = prepared(train, test, encoding="ordinal", scale=scale).encoded
        assert_same(ours, make_pipeline(columns, SCALERS[scale]), train, test)


def categories(*values):
    return pd.DataFrame({"c": pd.Categorical(values)})


def test_ordinal_gaps_and_unseen_levels_come_after_the_known_ones():
    train, test = categories("d", "b", None), categories("a", None, "d")
    x_train, x_test = prepared(train, test, encoding="ordinal", scale="none").encoded
    assert (x_train.ravel().tolist(), x_test.ravel().tolist()) == ([1, 0, 2], [3, 2, 1])


def test_a_gap_that_training_never_saw_has_no_dummy():
    x_test = prepared(categories("a", "b"), categories(None, "b")).encoded[1]
    assert x_test.tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize("missing", ["level", "impute", "mixture"])
def test_columns_that_are_empty_in_training_give_finite_numbers(missing):
    train, test = awkward_split(0)
    train = train.assign(gappy=np.nan, patchy=train["patchy"].where(train["wide"].isna()))
    for matrix in prepared(train, test, missing=missing, mixture_components=2).encoded:
        assert np.isfinite(matrix).all()


def test_the_rarer_levels_of_a_wide_category_are_pooled():
    rng = np.random.default_rng(0)
    levels = np.char.mod("level %03d", np.arange(300))
    train = categories(*np.repeat(levels, rng.permutation(300) + 1))
    test = categories(*levels, "new")
    inputs = prepared(train, test)
    pooling = OneHotEncoder(max_categories=MAX_LEVELS + 1, handle_unknown="infrequent_if_exist")
    assert_same(inputs.encoded, pooling, train, test)
    assert (len(inputs.names), inputs.names[-1]) == (MAX_LEVELS + 1, "c=(other)")


def test_text_is_tf_idf_after_the_other_columns_and_stays_sparse():
    rng = np.random.default_rng(0)
    words = [f"word{number}" for number in range(400)]
    train, test = (
        part.assign(post=[" ".join(rng.choice(words, rng.integers(8))) for _ in part.index])
        for part in awkward_split(0)
    )
    inputs = prepared(train, test)
    reference = ColumnTransformer([*transformer().transformers, ("t", TfidfVectorizer(), "post")])
    assert all(matrix.format == "csr" for matrix in inputs.encoded)
    assert_same(inputs.encoded, reference, train, test)
    assert len(inputs.names) == inputs.record.width


def test_text_with_no_word_in_training_adds_no_column():
    train, test = awkward_split(0)
    with_text = prepared(train.assign(post="? !"), test.assign(post="some words"))
    assert_array_equal(with_text.encoded[1], prepared(train, test).encoded[1])


def test_chunks_and_blocks_do_not_change_the_matrix(monkeypatch):
    monkeypatch.setattr(encoding, "CHUNK_CELLS", 500)
    monkeypatch.setattr(encoding, "BLOCK_ROWS", 7)
    train, test = awkward_split(0)
    ours = prepared(train, test, scale_dummies=True).encoded
    assert_same(ours, transformer(scale_dummies=True), train, test)


def test_float32_is_rounded_only_after_scaling():
    seconds = pd.DataFrame({"stamp": 1.7e9 + np.arange(50.0)})
    x_train = prepared(seconds, seconds, dtype="float32").encoded[0]
    assert (x_train.dtype, x_train.flags.c_contiguous) == (np.float32, True)
    assert_allclose(x_train, StandardScaler().fit_transform(seconds), rtol=1e-6)


def test_pca_follows_the_encoding():
    train, test = awkward_split(0)
    reference = make_pipeline(transformer(), PCA(4, svd_solver="full"))
    assert_same(prepared(train, test, pca=[2, 4]).components, reference, train, test)


@pytest.mark.parametrize(("limit", "removed"), [(0.9, ("follower",)), (0.9999, ())])
def test_the_correlation_filter_removes_the_later_of_a_pair(limit, removed):
    train, test = awkward_split(0)
    filtered = prepared(train, test, max_correlation=limit)
    by_hand = prepared(*(part.drop(columns=list(removed)) for part in (train, test)))
    assert (filtered.record.correlated, filtered.names) == (removed, by_hand.names)
    assert_allclose(filtered.encoded[1], by_hand.encoded[1], atol=1e-12)


def test_a_removed_column_does_not_remove_others():
    first, last = np.random.default_rng(0).normal(size=(2, 500))
    frame = pd.DataFrame({"first": first, "sum": first + last, "last": last})
    assert prepared(frame, frame, max_correlation=0.5).names == ["first", "last"]


@pytest.mark.parametrize("missing", ["level", "mixture"])
def test_the_kept_pipeline_is_fitted_and_a_clone_fits_the_same(missing):
    train, test = awkward_split(0)
    fold = prepared(train, test, pca=[4], missing=missing, mixture_components=2)
    assert_array_equal(fold.pipeline[:-1].transform(test), fold.encoded[1])
    assert_array_equal(fold.pipeline.transform(test), fold.components[1])
    assert_allclose(clone(fold.pipeline).fit(train).transform(test), fold.components[1], atol=1e-12)
