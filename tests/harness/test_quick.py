"""The default suite through the real command, and each of its rows again in plain scikit-learn."""

import json
import subprocess
import sys
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler

from backends.models import MODELS
from tests.harness.commands import ENVIRONMENT, command, results
from tests.real_rows import adult_frame

HEADER = (
    "experiment,target,model,params,pca,rows,backend,engine,threads,status,note,"
    "accuracy,precision,recall,f1,r2,fit_s,predict_s"
)
NO_GPU = {**ENVIRONMENT, "CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    out, err = command("run", "--backend", "gpu", "--rows", 1000, cwd=folder, env=NO_GPU)
    (run,) = (folder / "reports").iterdir()
    return run, out, err


def test_every_model_has_an_ok_row(quick):
    rows = results(quick[0])
    assert ",".join(rows.columns).startswith(HEADER)
    assert set(rows["model"][rows["status"] == "ok"]) == {n for n in MODELS if not MODELS[n].extra}
    assert set(rows["pca"]) == {"2", "8", "none"}
    assert (rows[["fit_s", "predict_s", "peak_host_bytes"]] > 0).all(axis=None)


def test_without_a_gpu_it_says_so_everywhere(quick):
    run, out, err = quick
    assert err.count("No usable GPU") == 2
    notice = (run / "report.md").read_text("utf-8").split("\n\n")[1]
    assert notice.startswith("> This run asked for the GPU, but every figure is the CPU's: ")
    assert "driver" in notice or "not installed" in notice
    assert results(run)[["backend", "engine"]].drop_duplicates().values.tolist() == [
        ["cpu", "sklearn"]
    ]
    assert run.name in out
    assert "\x1b" not in out + err


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.slow
def test_every_row_can_be_reproduced_in_plain_scikit_learn(quick):
    frame = adult_frame().replace("?", np.nan)
    frame = frame.iloc[np.sort(np.random.default_rng(0).choice(len(frame), 1000, replace=False))]
    x, y = frame.drop(columns="income"), (frame["income"] == ">50K").astype(int).to_numpy()
    train, test, y_train, y_test = train_test_split(x, y, test_size=0.3, random_state=0, stratify=y)
    numbers = list(x.select_dtypes("number"))
    for row in results(quick[0]).itertuples():
        scaler = StandardScaler() if row.scale == "standard" else MaxAbsScaler()
        dummies = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        encoder = ColumnTransformer([("numbers", scaler, numbers)], remainder=dummies).fit(train)
        a, b = (np.ascontiguousarray(encoder.transform(p), np.float32) for p in (train, test))
        if row.encoding in ("native", "ordinal"):
            typed = x.astype({name: "category" for name in x if name not in numbers})
            a, b = typed.loc[train.index], typed.loc[test.index]
        if row.encoding == "ordinal":
            a, b = a.copy(), b.copy()
            for name in x.columns.difference(numbers):
                known = pd.Index(sorted(a[name].dropna().unique()))
                for part, whole in (a, train), (b, test):
                    found = known.get_indexer(whole[name])
                    unseen = len(known) + train[name].hasnans
                    part[name] = np.select(
                        [found >= 0, whole[name].isna()], [found, len(known)], unseen
                    )
        if row.pca != "none":
            pca = PCA(int(row.pca), svd_solver="covariance_eigh").fit(a.astype(float))
            a, b = (pca.transform(part.astype(float)).astype(np.float32) for part in (a, b))
        module, name = MODELS[row.model].classifier.split(":")
        model = getattr(import_module(module), name)(**json.loads(row.params))
        if "random_state" in model.get_params():
            model.set_params(random_state=0)
        if row.model in ("linear", "ridge", "lasso"):
            a = a if row.model == "lasso" else a.astype(float)
            predicted = model.fit(a, np.eye(2, dtype=a.dtype)[y_train]).predict(b).argmax(1)
        else:
            predicted = model.fit(a, y_train).predict(b)
        expected = metrics.precision_recall_fscore_support(
            y_test, predicted, average="macro", zero_division=0
        )
        found = row.precision, row.recall, row.f1, row.accuracy
        assert found == pytest.approx((*expected[:3], (predicted == y_test).mean()), abs=1e-12), row


def test_report_renders_the_same_from_the_records(quick):
    run = quick[0]
    before = {name: (run / name).read_bytes() for name in ("report.md", "results.csv")}
    for name in before:
        (run / name).unlink()
    command("report", run)
    assert {name: (run / name).read_bytes() for name in before} == before


def test_a_pinned_engine_never_falls_back(tmp_path):
    _, err = command("run", "--backend", "cpu,cupy", status=3, cwd=tmp_path, env=NO_GPU)
    assert err.startswith("error: the cupy engine cannot run")
    assert not list(tmp_path.iterdir())


def test_list_and_doctor():
    listed = command("list")[0].split()
    assert {"quick", "census", "adult-train", *MODELS} <= set(listed)
    assert "engine cupy unavailable" in " ".join(command("doctor", env=NO_GPU)[0].split())


def test_help_imports_nothing_heavy():
    heavy = "{'numpy', 'pandas', 'sklearn', 'matplotlib'} & sys.modules.keys()"
    code = f"import sys, bench.cli; sys.exit(bool({heavy}))"
    assert subprocess.run([sys.executable, "-c", code], env=ENVIRONMENT).returncode == 0
