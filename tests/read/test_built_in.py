import codecs
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Bunch

from bench.dataset.build import build_table
from bench.errors import DataUnavailableError, InputError
from bench.read.built_in import NEWS_GROUPS, news
from bench.read.sources import BUILT_IN, read_source
from bench.splits import Split
from bench.suite.schema import Clean, Filter
from tests.dataset.making import dropped, experiment, outside_file, table_of
from tests.real_rows import adult_frame


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("adult", (48_842, 14)),
        ("adult-train", (32_561, 14)),
        ("mushroom", (8124, 21)),
        ("boston", (506, 3)),
        ("synthetic", (100_000, 64)),
    ],
)
def test_built_in_sets_load_whole_and_credited(name, shape):
    table = table_of(name, BUILT_IN[name].default_target)
    assert table.features.shape == shape
    assert (table.info.source, table.info.credit) == (name, BUILT_IN[name].credit)
    assert table.info.warnings == table.info.dropped == ()


def test_adult_equals_a_plain_pandas_reading():
    table, expected = table_of("adult", "income"), adult_frame()
    assert table.info.classes == ("<=50K", ">50K")
    np.testing.assert_array_equal(table.y, expected["income"] == ">50K")
    for name, column in expected.drop(columns="income").items():
        is_number = pd.api.types.is_numeric_dtype(column)
        wanted = (
            column.astype(float) if is_number else column.mask(column == "?").astype("category")
        )
        assert table.features[name].equals(wanted), name


def test_adult_without_missing_values_has_the_published_size():
    assert table_of("adult", "income", missing="drop").info.rows == 45_222
    incomplete = ("workclass", "occupation", "native-country")
    clean = Clean(filters=tuple(Filter(column=name, drop="==", value="?") for name in incomplete))
    assert table_of("adult", "income", features=("age",), clean=clean).info.rows == 45_222


def test_education_num_leaks_education():
    assert "'education-num' alone" in table_of("adult-train", "education").info.warnings[0]


def test_mushroom_has_the_published_width():
    features = table_of("mushroom", "class", keep=("veil-type",)).features
    assert features.nunique(dropna=False).sum() == 117


def test_boston_cleans_to_the_published_figures():
    censored = Filter(column="MEDV", drop="==", value=50)
    clean = Clean(filters=(censored,), z_score=4, multiply_target=21_000)
    table = table_of("boston", "MEDV", clean=clean)
    assert (table.info.rows, list(dropped(table).values())) == (489, [16, 1])
    assert (table.y.mean(), np.median(table.y)) == pytest.approx((454_102.45, 438_900), abs=0.01)


def test_synthetic_rows_nest_and_favour_trees():
    table, small = table_of("synthetic", "label", 12_000), table_of("synthetic", "label", 50)
    assert (table.info.rows, table.info.sampled_from) == (12_000, None)
    assert small.features.equals(table.features[:50])
    assert 0.45 < table.y.mean() < 0.55
    x, y = table.features.to_numpy()[:, :16], table.y
    linear, tree = (
        model.fit(x[:10_000], y[:10_000]).score(x[10_000:], y[10_000:])
        for model in (LogisticRegression(), DecisionTreeClassifier(max_depth=8, random_state=0))
    )
    assert 0.6 < linear < tree < 0.9


def test_synthetic_beyond_the_memory_is_refused():
    with pytest.raises(InputError, match=r"1,000,000,000,000 rows needs .* GB"):
        read_source("synthetic", 10**12)


def test_news_without_a_download_is_unavailable(tmp_path, monkeypatch):
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    with pytest.raises(DataUnavailableError, match="split, group and text"):
        news(download=False)


def test_news_comes_from_scikit_learns_cache(tmp_path, monkeypatch):
    def part(name):
        posts = [f"From: someone\n\n> quoted\nthe {name} post number {n}" for n in range(15)]
        groups = ["alt.atheism", *NEWS_GROUPS]
        return Bunch(
            data=posts, target=np.arange(15) % 5, target_names=groups, filenames=np.r_[:15]
        )

    cache = pickle.dumps({name: part(name) for name in ("train", "test")})
    (tmp_path / "20news-bydate_py3.pkz").write_bytes(codecs.encode(cache, "zlib_codec"))
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    table = build_table(news(download=False), experiment(split=Split(column="split")), "group")
    assert table.info.classes == tuple(NEWS_GROUPS)
    assert table.split_keys.tolist() == [False] * 12 + [True] * 12
    assert table.features["text"].str.fullmatch(r"the \w+ post number \d+").all()


def test_the_news_file_keeps_every_post():
    path = outside_file("news4.csv.gz")
    table = table_of(path, "group", split=Split(column="split"))
    assert (int(table.split_keys.sum()), table.info.rows) == (1430, 3579)
    expected = pd.read_csv(path, keep_default_na=False)["text"].str.findall(r"\w\w+")
    assert table.features["text"].str.findall(r"\w\w+").tolist() == expected.tolist()


def test_listing_the_sets_imports_no_data_library():
    code = "import sys, bench.read.sources; sys.exit(bool({'pandas', 'numpy'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[2])
