import pytest

from bench.report.publish import write_report
from tests.report.made_up import HOSTILE, everything


@pytest.fixture(scope="session")
def full_run(tmp_path_factory):
    """A run with every section, hostile text throughout, and its report written."""
    run = everything(tmp_path_factory.mktemp("full"), HOSTILE).save(predictions=False)
    write_report(run)
    return run
