"""A node's faults in the fleet's history."""

import json
from datetime import datetime

from support.agent import Agent
from support.collector import eventually
from support.kernel import job, log, reboot, xid


def logged(collector):
    return collector.items("events", kind="fault_logged")[::-1]


def seconds_ago(event):
    told, occurred = (datetime.fromisoformat(event[key][:-1]) for key in ("time", "occurred_at"))
    return (told - occurred).total_seconds()


def test_each_serious_fault_is_one_event_at_its_own_time(collector, machine):
    node = machine("h100x8", *job(4411, 81234))

    def report():
        collector.post(inventory := node.inventory("--quick"))
        return inventory

    gpu = report()["devices"][2]
    log(node, xid(31, pid=4411), xid(48, pid=4411), at=86400 - 7200)
    report()
    log(node, xid(48, pid=4411), xid(13, pid=4412), at=86400 - 7100)
    node.change("[gpu2]", "nvml.fault = 15", "procfs = absent")
    log(node, xid(79), at=86400 - 3600)
    report()
    node.kmsg.rename(aside := node.folder / "aside")
    assert report()["faults"] == []
    aside.rename(node.kmsg)
    report()

    first, second = logged(collector)
    assert (first["after"], second["after"]) == ("xid 48", "xid 79")
    assert first["device"] == second["device"] == gpu["id"]
    assert first["severity"] == "critical" and "Slurm job 81234" in first["message"]
    assert 7100 < seconds_ago(first) < 7500 and 3500 < seconds_ago(second) < 3900
    assert "u1042" not in json.dumps(first)


def test_an_agent_tells_of_faults_that_leave_the_findings_as_they_are(collector, machine, tmp_path):
    node = machine("h100x8")
    agent = Agent(tmp_path, node, collectors=[{"url": f"{collector.url}/api/v1/inventories"}])
    try:
        agent.start()
        for count, code in enumerate((48, 95), 1):
            log(node, xid(code))
            eventually(lambda: len(logged(collector)) == count)
        reboot(node)
        log(node, xid(48))
        agent.scan()
        eventually(lambda: len(logged(collector)) == 3)
    finally:
        agent.close()
    assert [event["after"] for event in logged(collector)] == ["xid 48", "xid 95", "xid 48"]


def test_the_collector_misses_a_card_for_a_node_without_an_agent(collector, machine):
    node = machine("h100x8")
    collector.post(node.inventory("--quick"))
    node.change("[gpu2]", "present = no")
    collector.post(node.inventory("--quick"))
    assert len(collector.items("incidents", code="device_missing")) == 1
