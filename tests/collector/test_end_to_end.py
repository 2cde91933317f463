"""Real agents on fake machines, reporting to the real collector."""

import re
import time

import pytest

from support.agent import Agent
from support.collector import eventually, on_sqlite

SPARE = "GPU-5ba2e000-0000-4000-8000-000000000001"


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


def test_a_loss_a_swap_and_a_driver_upgrade(collector, join):
    agent = join("gpu001", "h100x8", {"url": f"{collector.url}/api/v1/inventories"})
    dead = agent.inventory()["devices"][5]

    def scan(*lines):
        """The events that follow."""
        eventually(lambda: not agent.spooled())
        known = len(collector.kinds())
        agent.node.change(*lines)
        agent.reload()
        eventually(lambda: not agent.spooled())
        return collector.kinds()[known:]

    assert "finding_raised" in scan("[gpu5]", "nvml.fault = 15")
    assert collector.hostnames(state="critical") == ["gpu001"]
    swap = scan("[gpu5]", "nvml.fault = -", f"uuid = {SPARE}", "serial = 43")
    assert swap[:2] == ["device_replaced", "finding_closed"] and "state_changed" not in swap
    (incident,) = collector.items("incidents", code="device_lost")
    assert (incident["device"], incident["outcome"]) == (dead["id"], "replaced")
    assert collector.hostnames(state="ok") == ["gpu001"]

    upgrade = scan("[nvidia]", "nvml.init = error 18", "cuda.init = error 803")
    upgrade += scan("[nvidia]", "nvml.init = -", "cuda.init = -", "version = 590.44.01")
    assert [kind for kind in upgrade if not kind.startswith("finding")] == ["driver_changed"]


@on_sqlite
def test_a_brief_fault_during_an_outage_keeps_its_length(collector, join):
    agent = join("gpu001", "mixed", {"url": f"{collector.url}/api/v1/inventories"})
    eventually(collector.hostnames)
    collector.stop()
    for fault in ("15", "-"):
        agent.node.change("[gpu1]", f"nvml.fault = {fault}")
        agent.scan()
        time.sleep(2)
    collector.start()
    agent.reload()
    (cleared,) = eventually(lambda: collector.items("events", kind="finding_cleared"))
    (incident,) = collector.items("incidents", code="device_lost")
    assert incident["started_at"] < incident["ended_at"] < cleared["time"]


@on_sqlite
def test_an_agent_logs_that_its_name_is_taken(collector, join):
    def answered():
        metrics = collector.request("GET", "/metrics").text
        return sum(map(int, re.findall(r"(?m)^gpuinv_collector_reports_total\S* (\d+)", metrics)))

    target = {"url": f"{collector.url}/api/v1/inventories"}
    agents = [join("localhost", kind, target) for kind in ("h100", "mig")]
    eventually(lambda: answered() >= 2)
    for uptime in range(90_000, 90_004):
        for boot, agent in enumerate(agents):
            boot_id = f"proc/sys/kernel/random/boot_id = boot-{boot}"
            agent.node.change("[files]", boot_id, f"proc/uptime = {uptime}.00 1.00")
            before = answered()
            agent.scan()
            # The spool would not show a scan that changed nothing, which waits in memory.
            eventually(lambda: answered() > before)
    for agent in agents:
        agent.wait_for_log("name_clash: 2 machines report as localhost")
