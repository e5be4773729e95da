"""The check itself can fail."""

import pytest

import bench
from tests.studies import check
from tests.studies.figures import Figure


@pytest.mark.parametrize(
    ("published", "checked", "tolerance", "differs", "met", "missed"),
    [
        ("35", "34.1", 1.5, False, [33.6, 35.5], [33.4, 35.7]),
        ("0.43", "0.678", 0.015, True, [0.67], [0.43, 0.7]),
        ("403,025.00", "", "exact", False, [403_025.004], [403_025.01]),
        ("80", "81.1 to 83.3", "over", False, [80.1], [80]),
    ],
)
def test_tolerances(published, checked, tolerance, differs, met, missed):
    figure = Figure("", None, published, checked, tolerance, differs)
    assert [value for value in met + missed if figure.is_met(value)] == met


def small_run(folder, **options):
    bench.run("bayes-trees/mushroom", backend="cpu", jobs=1, out=folder, quiet=True, **options)
    return [str(folder)]


def test_a_wrong_or_absent_figure_exits_1(tmp_path, capsys):
    assert check.main(small_run(tmp_path, models="dummy", drop="odor")) == 1
    printed = capsys.readouterr().out
    assert "| mushroom: one-hot columns | 117 |  | 108 | exact | NO |" in printed
    assert "| mushroom: gaussian_nb | 0.95505 |  | not run | 0.02 | NO |" in printed


def test_a_sample_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        check.main(small_run(tmp_path, models="dummy", rows=100))
    assert "the figures need every row" in capsys.readouterr().err
