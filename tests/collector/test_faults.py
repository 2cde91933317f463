"""A node's faults in the fleet's history."""

import json
import re
from datetime import datetime

from support.agent import Agent
from support.collector import cloned, eventually
from support.kernel import job, log, reboot, xid
from support.programs import BUILD, run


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
    listed = collector.items("faults", device=gpu["serial"], severity="critical")
    assert [(one["code"], one["serial"]) for one in listed] == [
        ("xid 79", gpu["serial"]),
        ("xid 48", gpu["serial"]),
    ]


def test_a_jobs_faults_are_found_on_all_its_nodes_with_whose_fault_each_was(collector, machine):
    node = machine("h100x8", *job(4411, 81234), *job(4412, 9))
    log(node, xid(31, pid=4411), xid(13, pid=4412), at=86400 - 7200)
    own = node.inventory("--quick")
    log(node, xid(48, pid=4411), at=86400 - 3600)
    both = node.inventory("--quick")
    for report in (cloned(own, "a"), cloned(own, "b"), cloned(both, "b"), cloned(both, "b")):
        collector.post(report)

    faults = collector.items("faults", job="81234", limit=2)
    assert sorted((one["node"], one["code"], one["blame"]) for one in faults) == [
        ("a", "xid 31", "job"),
        ("b", "xid 31", "job"),
        ("b", "xid 48", "hardware"),
    ]
    assert collector.items("faults", blame="hardware", since="90m") == faults[:1]
    assert len(collector.items("faults", until="90m")) == 4
    assert collector.get("search", q="81234")["faults"] == faults
    assert collector.fetch("faults.csv", job="9").text.count("Xid 13") == 2
    fleet = [BUILD / "bin/gpuinv-fleet", "--url", collector.url, "faults", "--job", "81234"]
    assert re.search(r"b +(slot \S+|\S+) +81234 +hardware +critical +Xid 48", run(*fleet).stdout)
    assert run(*fleet, "--hostlist").stdout == "a,b\n"
    collector.request("DELETE", "/api/v1/nodes/b?purge=true")
    assert len(collector.items("faults")) == 2


def test_a_fault_names_its_card_although_the_node_knows_only_the_address(timed, node, tell, clock):
    tell(node)
    card = node.slots[0]
    clock.advance(600)
    node.boot().is_paused = True
    fault = {"kind": "xid", "code": 79, "severity": "critical", "blame": "hardware", "count": 1}
    fault |= {"action": "reboot", "active": True, "message": "off the bus"}
    timed.post(node.report() | {"faults": [fault | {"pci_address": "0000:01:00.0"}]})
    assert [event["device"] for event in logged(timed)] == [card.id]
    (listed,) = timed.items("faults", device=card.serial)
    assert (listed["device"], listed["serial"], listed["slot"]) == (card.id, card.serial, "1")


def test_users_cannot_fill_the_list_or_push_a_serious_fault_out_of_it(timed, node, clock):
    notice = {"kind": "xid", "code": 31, "severity": "info", "blame": "job", "action": "none"}
    notice |= {"count": 1, "active": True, "message": "a page fault", "boot_id": node.boot_id}
    for first in (0, 400, 800):
        faults = [notice | {"uptime_ms": 1000 * second} for second in range(first, first + 400)]
        faults[0] |= {"severity": "warning"}
        clock.advance(60)
        timed.post(node.report() | {"faults": faults})
    assert [timed.get("faults", severity=one)["total"] for one in ("info", "warning")] == [1000, 3]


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
