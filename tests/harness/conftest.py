import shutil
import sys
from pathlib import Path

import pytest


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder but for unruly.py."""
    shutil.copy(Path(__file__).with_name("unruly.py"), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("unruly", None)
