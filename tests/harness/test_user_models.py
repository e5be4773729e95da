"""A plug-in's version changes exactly when its code or settings do."""

import subprocess
import sys
from pathlib import Path

import pytest
import sklearn
from sklearn.svm import SVC

from backends.user_code import version_of
from backends.user_models import import_estimator
from tests.harness.commands import ENVIRONMENT

NOTEBOOK = """
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from backends.user_code import version_of

class Scale:
    def transform(self, x):
        return x * FACTOR

FACTOR = {}
print(version_of(make_pipeline(Scale(), SVC())))
"""


def test_a_library_class_has_its_packages_version():
    assert version_of(SVC) == sklearn.__version__
    assert version_of(SVC(C=2)) == version_of(SVC(C=2)) != version_of(SVC(C=3))


def test_a_file_that_the_model_imports_counts(here):
    Path("unruly.py").write_text(Path("unruly.py").read_text() + "def f():\n    import depths\n")
    versions = []
    for depth in (1, 1, 20):
        Path("depths.py").write_text(f"DEPTH = {depth}")
        Path("unrelated.py").write_text(str(len(versions)))
        versions.append(version_of(import_estimator("unruly:Unruly")))
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.slow
def test_code_from_a_notebook_counts():
    first, again, edited = (
        subprocess.check_output([sys.executable, "-c", NOTEBOOK.format(factor)], env=ENVIRONMENT)
        for factor in (1, 1, 0)
    )
    assert first == again != edited
