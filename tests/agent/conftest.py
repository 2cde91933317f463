import pytest

from support.agent import Agent
from support.mock_collector import MockCollector


@pytest.fixture
def make_agent(tmp_path_factory, machine):
    agents = []

    def make(node=None, **settings):
        folder = tmp_path_factory.mktemp("agent")
        agents.append(Agent(folder, node or machine("h100"), **settings))
        return agents[-1]

    yield make
    for agent in agents:
        agent.close()


@pytest.fixture
def collector():
    with MockCollector() as server:
        yield server


@pytest.fixture
def reporter(make_agent, collector):
    """An agent that reports to `collector` and retries quickly, with more keys for that entry."""

    def make(node=None, **keys):
        return make_agent(node, collectors=[{"url": collector.url, "max_backoff": "20ms", **keys}])

    return make
