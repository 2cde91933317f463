"""What reports do: order, repeats, events and the history of devices."""

import gzip
import json

import pytest

from support.collector import cloned, eventually, reissued

PULLED = ("[gpu1]", "present = no")
NEW_DRIVER = ("[nvidia]", "version = 590.44.01")
BLIND = ("[nvidia]", "nvml.init = crash", "cuda.init = error 999")
SPARE = "GPU-5ba2e000-0000-4000-8000-000000000001"


def states(collector):
    return [device["state"] for device in collector.items("devices")]


def test_the_latest_inventory_comes_back_byte_for_byte(collector, scan):
    newer = scan("h100x8") | {"schema_version": "1.7", "from_the_future": [1.50, "é"]}
    text = json.dumps(newer, indent=3)
    receipt = collector.send(text).json
    assert receipt == {"report_id": newer["report_id"], "node": "gpu001", "outcome": "stored"}
    assert collector.fetch("nodes", "gpu001").text == text
    assert collector.stop().start().fetch("nodes", "gpu001").text == text
    assert states(collector) == ["ok"] * 8


def test_gzip_chunks_and_files_from_windows_are_taken(collector, scan):
    def body(name):
        return json.dumps(cloned(scan("h100"), name), indent=1).encode()

    members = gzip.compress(body("a")[:500]) + gzip.compress(body("a")[500:])
    collector.send(members, headers={"Content-Encoding": "gzip"})
    collector.send(iter([body("b")[:500], body("b")[500:]]))
    collector.send(b"\xef\xbb\xbf" + body("c").replace(b"\n", b"\r\n"))
    assert [collector.get("nodes", name)["node"]["hostname"] for name in "abc"] == list("abc")


def test_a_repeat_stores_nothing(collector, scan):
    first, second = scan("mixed"), scan("mixed", *PULLED)
    outcomes = [collector.post(report) for report in (first, first, second, first, second)]
    assert outcomes == ["stored", "duplicate", "stored", "duplicate", "duplicate"]
    assert collector.get("nodes", "gpu001") == second
    assert collector.kinds() == ["node_first_seen", "device_removed", "finding_raised"]
    assert len(collector.items("nodes", "gpu001", "inventories")) == 2


def test_a_quiet_node_is_stale_until_an_unchanged_report_moves_last_seen(start, scan):
    collector = start("--stale-after", "2s")
    collector.post(scan("h100"))
    (before,) = eventually(lambda: collector.items("nodes", state="stale"))
    assert before["reported_state"] == "ok"
    assert collector.items("devices")[0]["stale"]
    assert "NodeName=gpu001 " in collector.fetch("slurm", "nodes.conf").text
    eventually(lambda: collector.items("events", kind="node_silent"))

    collector.flags += ["--stale-after", "1h"]
    assert collector.stop().start().post(reissued(scan("h100"))) == "unchanged"
    (after,) = collector.items("nodes", state="ok")
    assert after["last_seen"] > before["last_seen"] == after["first_seen"]
    assert collector.kinds() == ["node_first_seen", "node_silent", "node_returned"]
    assert len(collector.items("nodes", "gpu001", "inventories")) == 1


def test_uptime_and_boot_id_order_reports_whatever_the_clock_says(collector, scan):
    def report(changes, year, **node):
        time = {"collected_at": f"{year}-01-01T00:00:00Z"}
        return reissued(scan("mixed", *changes), **node) | time

    assert collector.post(report((), 2090, boot_id="a", uptime_ms=5000)) == "stored"
    assert collector.post(report(PULLED, 2091, boot_id="a", uptime_ms=4000)) == "late"
    assert collector.post(report(PULLED, 2020, boot_id="a", uptime_ms=6000)) == "stored"
    rebooted = report((), 1970, boot_id="b", uptime_ms=10)
    assert collector.post(rebooted) == "stored"
    collector.stop().start()
    assert collector.post(report(PULLED, 2092, boot_id="a", uptime_ms=9000)) == "late"
    assert collector.get("nodes", "gpu001") == rebooted


@pytest.mark.parametrize(
    "changes, kind, before, after",
    [
        (NEW_DRIVER, "driver_changed", "580.178.04", "590.44.01"),
        (("[gpu1]", "vbios = 90.04.99.00.01"), "vbios_changed", "90.04.38.00.03", "90.04.99.00.01"),
        (("[gpu1]", f"uuid = {SPARE}"), "device_replaced", None, SPARE),
    ],
)
def test_a_change_becomes_an_event(collector, scan, changes, kind, before, after):
    collector.post(scan("mixed"))
    collector.post(scan("mixed", *changes))
    assert collector.kinds() == ["node_first_seen", kind]
    (event,) = collector.items("events", kind=kind)
    before = before or scan("mixed")["devices"][1]["id"]
    assert (event["node"], event["before"], event["after"]) == ("gpu001", before, after)


def test_a_wrong_fingerprint_hides_no_change(collector, scan):
    collector.post(scan("mixed"))
    pulled = scan("mixed", *PULLED) | {"fingerprint": scan("mixed")["fingerprint"]}
    assert collector.post(pulled) == "stored"


def test_a_lost_gpu_keeps_its_serial_and_its_finding_is_raised_and_cleared(collector, scan):
    gpu = scan("mixed")["devices"][1]
    lost = scan("mixed", "[gpu1]", "nvml.fault = 15", "cuda = unlisted", "platforms = -")
    assert lost["devices"][1]["serial"] is None
    collector.post(scan("mixed"))
    collector.post(lost)
    (shown,) = collector.items("devices", state="unavailable")
    assert (shown["id"], shown["serial"], shown["last_known"]) == (gpu["id"], gpu["serial"], True)
    assert collector.hostnames(state="critical", finding="device_lost") == ["gpu001"]

    collector.post(reissued(scan("mixed")))
    kinds = ["state_changed", "finding_raised", "state_changed", "finding_cleared"]
    assert collector.kinds(device=gpu["id"]) == kinds
    assert len(collector.get("devices", gpu["serial"])["placements"]) == 1


def test_a_blind_scan_removes_nothing_and_hides_no_later_change(collector, scan):
    collector.post(scan("mixed"))
    collector.post(scan("mixed", *BLIND))
    assert collector.items("nodes")[0]["blind"]
    serials = [device["serial"] for device in collector.items("devices")]
    assert serials == [device["serial"] for device in scan("mixed")["devices"]]

    nothing = reissued(scan("mixed")) | {"devices": [], "fingerprint": "other"}
    nothing["probes"] = [probe | {"status": "timeout"} for probe in nothing["probes"]]
    collector.post(nothing)
    assert states(collector) == ["unknown"] * 3
    assert not [kind for kind in collector.kinds() if kind.startswith("device_")]

    collector.post(scan("mixed", *PULLED))
    assert [kind for kind in collector.kinds() if kind.startswith("device_")] == ["device_removed"]


@pytest.mark.parametrize("old_node_reports", [True, False])
def test_a_card_is_followed_from_node_to_node(collector, scan, old_node_reports):
    card = scan("mixed")["devices"][1]
    other = ("[host]", "hostname = gpu002")
    collector.post(scan("mixed"))
    collector.post(scan("mixed", *other, *PULLED))
    if old_node_reports:
        collector.post(scan("mixed", *PULLED))
    identity = (f"uuid = {card['id']}", f"serial = {card['serial']}")
    collector.post(scan("mixed", *other, "[gpu1]", *identity))

    history = collector.get("devices", card["serial"])
    assert history == collector.get("devices", card["id"])
    stays = [(stay["node"], stay["until"] is None) for stay in history["placements"]]
    assert stays == [("gpu002", True), ("gpu001", False)]
    moved = history["events"][0]
    assert (moved["kind"], moved["from_node"]) == ("device_moved", "gpu001")


def test_a_retired_node_goes_and_its_history_stays(collector, scan):
    collector.post(scan("h100"))
    collector.request("DELETE", "/api/v1/nodes/gpu001")
    collector.request("DELETE", "/api/v1/nodes/gpu001", status=404)
    assert collector.hostnames() == collector.stop().start().hostnames() == []
    collector.fetch("nodes", "gpu001", status=404)
    assert collector.kinds() == ["node_first_seen", "node_removed"]
    assert collector.get("devices", scan("h100")["devices"][0]["id"])["placements"][0]["until"]
    assert collector.post(scan("h100")) == "duplicate"
    assert collector.hostnames() == []
    (kept,) = collector.items("nodes", "gpu001", "inventories")
    assert collector.get("nodes", "gpu001", "inventories", kept["id"]) == scan("h100")
    assert collector.post(reissued(scan("h100"))) == "stored"


def test_old_inventories_expire_but_not_the_latest_nor_the_history(collector, scan):
    collector.post(scan("mixed"))
    collector.post(scan("mixed", *PULLED))
    latest, old = collector.items("nodes", "gpu001", "inventories", limit=1)
    assert collector.get("nodes", "gpu001", "inventories", old["id"]) == scan("mixed")

    collector.flags += ["--keep-inventories", "1s"]
    collector.stop().start()
    eventually(lambda: collector.items("nodes", "gpu001", "inventories") == [latest])
    collector.fetch("nodes", "gpu001", "inventories", old["id"], status=404)
    assert collector.get("nodes", "gpu001") == scan("mixed", *PULLED)
    history = collector.get("devices", scan("mixed")["devices"][1]["serial"])
    assert [event["kind"] for event in history["events"]] == ["finding_raised", "device_removed"]
