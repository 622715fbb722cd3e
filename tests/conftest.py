import pytest

from support.project import Project
from support.tools import Skip


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "a project")


def pytest_sessionfinish(session, exitstatus):
    """Exits with 77, CTest's skip code, if every skip has a reason from `Skip`, and with 1 after any other skip."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    reasons = {report.longrepr[2].removeprefix("Skipped: ") for report in reporter.stats.get("skipped", [])}
    if exitstatus == 0 and reasons:
        session.exitstatus = 77 if reasons <= {skip.value for skip in Skip} else 1
