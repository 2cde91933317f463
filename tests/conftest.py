import pytest

pytest.register_assert_rewrite("support")

from support.clock import Clock  # noqa: E402
from support.machine import Machine  # noqa: E402


@pytest.fixture
def machine(tmp_path_factory):
    """machine("h100x8", "[gpu2]", "nvml.fault = 15"): a fake node, with lines added to its file."""
    return lambda name, *changes: Machine(tmp_path_factory.mktemp("machine"), name, changes)


@pytest.fixture
def clock(tmp_path):
    return Clock(tmp_path)


def pytest_sessionfinish(session, exitstatus):
    """Lets CTest show a file as skipped when all its tests were."""
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    fine = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if fine and "skipped" in stats and "passed" not in stats:
        session.exitstatus = 77
