"""An adapter has a history like a GPU's, and is never counted as one."""

import pytest

from support.collector import reissued
from support.inventories import column
from support.kernel import reboot

OLD, NEW = "ec0d:9a03:0000:0001", "ec0d:9a03:0000:0002"


@pytest.fixture
def node(machine):
    return machine("rails", "[adapter1]", f"guid = {OLD}", "vpd.SN = OLD1")


def history(collector, name):
    return collector.get("devices", name)


def test_a_swapped_adapter(collector, node, machine):
    collector.post(node.inventory())
    node.change("[adapter1]", "state = down", "[files]", "proc/uptime = 90000.0 1.0")
    collector.post(node.inventory())
    reboot(node, "[adapter1]", "state = active", f"guid = {NEW}", "vpd.SN = NEW2")
    node.change("[adapters]", "firmware = 28.43.1", "[files]", "proc/uptime = 0.01 1.0")
    collector.post(node.inventory())

    old, new = history(collector, "OLD1"), history(collector, f"adapter-{NEW}")
    assert old["placements"][0]["until"] and not new["placements"][0]["until"]
    assert new["placements"][0]["address"] == "0000:3b:00.0"
    assert column(new["events"], "kind") == ["adapter_replaced"]
    assert [(one["code"], one["outcome"]) for one in old["incidents"]] == [
        ("adapter_port_down", "replaced")
    ]
    assert "firmware_changed" in collector.kinds()
    assert not any(kind.startswith("device_") for kind in collector.kinds())
    assert len(collector.items("devices")) == 4
    report = collector.get("report")
    assert report["failures"] == 1 and report["gpu_days_lost"] == 0

    other = ["[host]", "hostname = gpu002", "[adapter0]", f"guid = {OLD}"]
    collector.post(machine("rails", *other).inventory())
    assert column(history(collector, f"adapter-{OLD}")["placements"], "node") == [
        "gpu002",
        "gpu001",
    ]


def test_not_looking_neither_adds_nor_removes_nor_mends(collector, node):
    node.change("[adapter1]", "state = down")
    whole = node.inventory("--quick")
    probes = [probe for probe in whole["probes"] if probe["name"] != "rdma"]
    unasked = whole | {"adapters": [], "findings": [], "probes": probes}
    hung = unasked | {"probes": [*probes, {"name": "rdma", "status": "timeout"}]}
    for step, inventory in enumerate([unasked, whole, hung, unasked, whole]):
        collector.post(reissued(inventory, uptime_ms=86_400_000 + step))
    assert sorted(collector.kinds()) == ["finding_raised", "node_first_seen"]
