"""Real agents on fake machines, reporting to the real collector."""

import pytest

from support.agent import Agent
from support.collector import eventually


@pytest.fixture
def join(machine, tmp_path_factory):
    agents = []

    def start_agent(name, kind, target):
        node = machine(kind, "[host]", f"hostname = {name}")
        agents.append(
            Agent(tmp_path_factory.mktemp(name), node, node_name=name, collectors=[target])
        )
        return agents[-1].start()

    yield start_agent
    for agent in agents:
        agent.kill()


def test_a_pulled_gpu_becomes_an_event_even_across_an_outage(start, join, tmp_path):
    (tmp_path / "tokens").write_text("one gpu001\ntwo gpu002\n")
    collector = start("--write-token-file", tmp_path / "tokens")

    def target(token, **more):
        (tmp_path / token).write_text(token)
        return {
            "url": f"{collector.url}/api/v1/inventories",
            "token_file": tmp_path / token,
            **more,
        }

    big = join("gpu001", "h100x8", target("one", compress=True))
    join("gpu002", "mi210x4", target("two"))
    eventually(lambda: collector.get("summary")["gpus"]["ok"] == 12)
    assert collector.get("nodes", "gpu001") == big.inventory()
    gpu = big.inventory()["devices"][5]

    collector.kill()
    big.node.change("[gpu5]", "present = no")
    big.scan()
    collector.start()
    (event,) = eventually(lambda: collector.items("events", kind="device_removed"))
    assert (event["node"], event["device"]) == ("gpu001", gpu["id"])
    assert gpu["serial"] in event["message"]
    assert collector.get("nodes", "gpu001", "summary")["gpus"] == 7
    eventually(lambda: not big.spooled())
