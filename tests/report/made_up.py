"""A made-up run that gives every section something to show."""

import numpy as np
from msgspec.structs import replace

from bench.records.schema import (
    ColumnImportance,
    ColumnUse,
    Fold,
    Importances,
    Latency,
    NumberSummary,
    OutlierSearch,
    Permuted,
    Prepared,
    Profile,
    RowsDropped,
    Timed,
    TreeNode,
)
from bench.splits import Split
from tests.stats.made_up_runs import TRUTH, MadeUpRun, mistaken

HOSTILE = '=$\\frac{$ [/red] <b>|*x* `y` ../"é'
SEEDS = (0, 1, 2)
TIMED = Timed(engine="sklearn", seconds=0.02)


def wrong(count, start=0):
    return mistaken(TRUTH, np.arange(start, start + count))


def with_baseline(folder, **experiment):
    return MadeUpRun(folder, **experiment).add("dummy", np.zeros_like(TRUTH), fit_s=(1e-4,))


def describe(made, **facts):
    made.records[1] = replace(made.records[1], **{"class_counts": (600, 400), **facts})
    return made


def sweep(made, model, params, errors, *, pca=None, rows=1000, fold=None, **case):
    """One configuration on each of SEEDS, with about so many mistakes."""
    for seed in SEEDS:
        predicted = (
            wrong(errors + seed, start=seed * errors % 7) if errors else np.zeros_like(TRUTH)
        )
        times = {
            "fit_s": (rows * (5 + seed) / (1 + errors) ** 3,),
            "predict_s": (rows / 1e4 / (1 + errors),),
        }
        at = replace(fold or Fold(), seed=seed)
        made.add(model, predicted, params=params, rows=rows, fold=at, **times | case)
        made.records[-1] = replace(
            made.records[-1], config=replace(made.records[-1].config, pca=pca)
        )


def everything(folder, text="age"):
    """`text` stands wherever a user's words can."""
    plots = ("profile", "confusion", "tree")
    made = MadeUpRun(folder, plots=plots, split=Split(seeds=SEEDS), description=text)
    rng = np.random.default_rng(0)
    sample = {text: rng.normal(40, 9, 60), "hours": rng.gamma(2, 9e3, 60), "label": TRUTH[:60]}
    describe(
        made,
        source=text,
        task_reason=text,
        classes=("no", text),
        columns=(ColumnUse(name=text, use="number"), ColumnUse(name="id", use="unused", note=text)),
        dropped=(RowsDropped(reason=text, count=3),),
        warnings=(text,),
        notes=(text,),
        credit=text,
        profile=Profile(
            numbers=tuple(
                NumberSummary(
                    name=n, mean=38, deviation=9, quartiles=(17, 28, 37, 48, 90), whiskers=(17, 78)
                )
                for n in (text, "hours")
            ),
            correlated=tuple(sample),
            correlations=((1, 0.2, None), (0.2, 1, -0.6), (None, -0.6, 1)),
            sample={name: tuple(values.tolist()) for name, values in sample.items()},
        ),
        outliers=OutlierSearch(
            timed=TIMED,
            eps=1.5,
            elbow=0.9,
            min_samples=20,
            clusters=2,
            outliers=44,
            distances=(0, 0.2, 0.9, 6),
            ranks=(0, 700, 970, 999),
        ),
    )
    shared = {"rows": 1000, "scale": "standard", "train_rows": 800, "test_rows": 200, "width": 9}
    made.records.append(
        Prepared(
            dataset=made.dataset,
            fold=Fold(),
            prepare=TIMED,
            mixtures=TIMED,
            bic=(9e4, -2e4, -5e4, -4e4),
            **shared,
        )
    )
    sweep(made, "dummy", {}, 0)
    for pca, errors in {1: 80, 2: 60, 4: 34, 8: 31, 16: 30, None: 29}.items():
        sweep(made, "knn", {}, errors, pca=pca)
    for depth in range(1, 6):
        sweep(
            made,
            "tree",
            {"max_depth": depth},
            20 + 3 * abs(depth - 4),
            train_scores={"f1": 0.84 + depth / 40},
        )
    for c in (0.1, 1, 10):
        for place, kernel in enumerate(("rbf", text)):
            sweep(made, "svm", {"C": c, "kernel": kernel}, 40 + int(c) + 5 * place, notes=(text,))
    for share in (0.2, 0.6, 1):
        fold = Fold(phase="curve", train_share=share)
        sweep(
            made,
            "tree",
            {"max_depth": 4},
            int(40 - 20 * share),
            fold=fold,
            train_scores={"f1": 1 - share / 20},
        )
    leaves = (TreeNode(rows=500, value=(0.9, 0.1)), TreeNode(rows=300, value=(0.2, 0.8)))
    tree = TreeNode(rows=800, value=(0.6, 0.4), feature=text, threshold=0.5, children=leaves)
    made.add(
        "tree",
        wrong(20),
        params={"max_depth": 4},
        fold=Fold(phase="diagnostics"),
        tree=tree,
        one_row_s=(2e-4,),
        train_scores={"f1": 0.94},
    )
    where = {"dataset": made.dataset, "config": made.records[-1].config}
    counts = {"asked": None, "column_count": 2, "available_rows": 200, "test_rows": 200}
    found = Permuted(columns=(ColumnImportance(text, 0.1, 0.01),), rows=99, permutations=1, dof=98)
    made.records.append(Importances(**where, **counts, metric="f1", found=found, seconds=0.1))
    made.records.append(Latency(**where, rows=100, seconds=(1e-3,), asked=True))
    made.add(text, status="failed", notes=(text,))
    return made
