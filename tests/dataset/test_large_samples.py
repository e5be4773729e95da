"""A small sample of a very large table, under an automatic split."""

import numpy as np
import pandas as pd

from bench.dataset.build import build_table
from bench.read.sources import read_source
from bench.splits import Split
from bench.suite.schema import Experiment, ModelGrid


def test_it_is_counted_and_can_be_rebuilt(monkeypatch):
    monkeypatch.setattr("bench.dataset.build.MAX_EXAMINED_ROWS", 200)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 2)), columns=["x", "y"])
    source, models = read_source(frame.mask(frame < -2)), (ModelGrid(name="tree"),)
    experiment = Experiment(data="", target="y", models=models, split=Split(auto=True))
    info = build_table(source, experiment, "y", 50).info
    assert (info.rows, info.sampled_from) == (50, (frame["y"] >= -2).sum())
    assert [step.count for step in info.dropped][1:] == [info.sampled_from - 200, 150]
    assert build_table(source, experiment, "y", 50, like=info).info.digest == info.digest


def test_it_is_rebuilt_with_subjects_and_with_classes_that_were_not_sampled(monkeypatch):
    monkeypatch.setattr("bench.dataset.build.MAX_EXAMINED_ROWS", 500)
    x = np.random.default_rng(0).normal(size=2000)
    frame = pd.DataFrame({"patient_id": np.arange(2000) // 40, "x": x})
    frame["y"] = [*"cdefgh", *np.where(x[6:] > 0, "a", "b")]
    source, models = read_source(frame), (ModelGrid(name="tree"),)
    experiment = Experiment(data="", target="y", models=models, split=Split(auto=True))
    info = build_table(source, experiment, "y", 300).info
    assert info.split.group_column == "patient_id" and len(info.classes) < 8
    assert build_table(source, experiment, "y", 300, like=info).info.digest == info.digest
