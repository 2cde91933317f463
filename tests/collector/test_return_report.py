"""A card's return report is whole, is of that card, and holds nothing private."""

import json

import pytest

from support import kernel
from support.collector import eventually, on_sqlite, reissued
from support.inventories import column
from support.model_node import Card, Node


def with_errors(report, *counts):
    for device, count in zip(report["devices"], counts):
        device["readings"] = {"uncorrected_errors": count}
    return report


def highest(card):
    return card["error_counts"]["uncorrected_errors"]["value"]


def test_the_return_report_of_a_card_that_has_left(collector, machine):
    node = machine("h100x8", "[files]", "sys/class/dmi/id/product_serial = CH47")
    collector.post(node.inventory())
    node.change("[gpu2]", "nvml.RemappedRows = 0 8 0 1")
    kernel.log(node, kernel.xid(48, kernel.DOUBLE_BIT, pid=4411, name="secret-model"))
    failed = node.inventory()
    card = failed["devices"][2]
    card["readings"]["uncorrected_errors"] = 8
    test = {"kind": "test", "code": None, "message": "the memory test failed"}
    collector.post(failed | {"faults": [failed["faults"][0] | test, *failed["faults"]]})
    node.change("[gpu2]", "nvml.fault = 15")
    collector.post(node.inventory())
    collector.request("DELETE", "/api/v1/nodes/gpu001")

    report = collector.get("devices", card["serial"], "rma")
    facts = [card["name"], card["serial"], card["part_number"], "3", "CH47", "580.178.04"]
    assert [
        report[key] for key in "model serial part_number slot chassis_serial driver".split()
    ] == facts
    assert [
        report["error_counts"][key]["value"] for key in ("uncorrected_errors", "row_remap_failed")
    ] == [8, 1]
    assert [fault["message"][:6] for fault in report["faults"] + report["tests"]] == [
        "Xid 48",
        "the me",
    ]
    text = collector.fetch("devices", card["id"], "rma.txt").text
    for part in [
        *facts,
        report["faults"][0]["time"],
        "memory test",
        "device_lost",
        "row_remap_failed",
    ]:
        assert part in text
    assert "secret-model" not in text + json.dumps(report)


def test_the_return_report_keeps_serious_faults_once_the_inventories_have_expired(start, machine):
    collector = start("--keep-inventories", "1s")
    node = machine("h100x8", *kernel.job(4411, 81234))
    kernel.log(node, kernel.xid(48, kernel.DOUBLE_BIT, pid=4411))
    failed = node.inventory("--quick")
    collector.post(failed)
    kernel.reboot(node, "[gpu2]", "present = no")
    collector.post(node.inventory("--quick"))
    eventually(lambda: collector.get("nodes", "gpu001", "inventories")["total"] == 1)
    text = collector.fetch("devices", failed["devices"][2]["serial"], "rma.txt").text
    assert "Xid 48" in text.split("Faults")[1].split("Tests")[0]
    assert failed["devices"][2]["part_number"] in text and "81234" not in text


def test_a_board_has_all_its_gpus_and_the_failed_one_first(timed, node):
    report = with_errors(node.report(), 0, 9)
    for device in report["devices"]:
        device["serial"] = "1650001"
    timed.post(report)
    for name, own in [("1650001", Card(2).id), (Card(1).id, Card(1).id)]:
        answer = timed.get("devices", name, "rma")
        assert answer["device"] == own
        assert [(card["device"], highest(card)) for card in answer["cards"]] == [
            (Card(2).id, 9),
            (Card(1).id, 0),
        ]
    text = timed.fetch("devices", "1650001", "rma.txt").text
    assert text.index(Card(2).id) < text.index("Device 2 of 2") < text.index(Card(1).id)


def test_the_highest_counts_are_kept_for_good(start, node, clock):
    collector = start("--keep-inventories", "1s", prefix=clock.prefix)
    for count in (1, 5000, 2):
        clock.advance(60)
        collector.post(with_errors(node.report(), count))
    for turn in range(45):
        clock.advance(60)
        node.driver = f"581.{turn}"
        collector.post(with_errors(node.report(), 0))
    clock.advance(60)
    eventually(lambda: collector.get("nodes", "gpu001", "inventories")["total"] == 1)
    assert highest(collector.get("devices", Card(1).serial, "rma")) == 5000


@on_sqlite
@pytest.mark.parametrize("kind", ["devices", "adapters"])
def test_a_count_that_rises_while_nothing_else_changes_is_kept(collector, scan, kind):
    report = scan("rails")
    card = report[kind][0]
    place = "readings" if kind == "devices" else "ports/0/counters"
    counts = card["readings"] if kind == "devices" else card["ports"][0]["counters"]
    name = "corrected_errors" if kind == "devices" else "link_downed"
    counts[name] = 0
    base = {"Gpuinv-Base": collector.send(report).headers["Gpuinv-Base"]}
    counts[name] = 77
    moved = json.dumps({"/report_id": "next", f"/{kind}/0/{place}/{name}": 77})
    if collector.send(moved, headers=base, status=None).status == 409:
        collector.post(reissued(report))
    assert collector.get("devices", card["id"], "rma")["error_counts"][name]["value"] == 77


def test_a_count_is_the_cards_although_the_node_knows_only_the_address(timed, node, tell, clock):
    tell(node)
    clock.advance(60)
    report = node.report()
    lost = report["devices"][0]
    lost |= {"id": "pci-0000:01:00.0", "uuid": None, "serial": None}
    lost |= {"state": "unavailable", "presence": "lost", "readings": {"pcie_fatal_errors": 3}}
    timed.post(report)
    counts = timed.get("devices", Card(1).serial, "rma")["error_counts"]
    assert {name: count["value"] for name, count in counts.items()} == {"pcie_fatal_errors": 3}


def test_it_has_the_chassis_and_the_driver_in_which_the_card_failed(timed, node, tell, clock):
    card = node.slots[0]
    node.fields = {"dmi": {"product": "XE9680", "serial": "CH47"}}
    tell(node)
    card.is_dead = True
    tell(node)
    card.is_dead = False
    clock.advance(600)
    other = Node("gpu002", [card], clock).boot(ago=30)
    other.driver, other.fields = "590.1", {"dmi": {"product": "XE9680", "serial": "CH58"}}
    tell(other)
    report = timed.get("devices", card.serial, "rma")
    now, then = ("CH58", "590.1"), ("CH47", "580.1")
    rows = [report, *report["placements"], *report["incidents"]]
    assert [(row["chassis_serial"], row["driver"]) for row in rows] == [now, now, then, then]
    incidents = timed.fetch("devices", card.serial, "rma.txt").text.split("Incidents")[1]
    assert all(part in incidents.splitlines()[2] for part in then)


def test_an_adapter_has_its_own_details(collector, machine):
    node = machine("rails", "[adapter1]", "vpd.SN = MT1", "vpd.PN = MCX75", "firmware = 28.43.1")
    node.change("[files]", "sys/class/dmi/id/product_serial = CH47")
    inventory = node.inventory()
    collector.post(inventory)
    report = collector.get("devices", "MT1", "rma")
    facts = ["MCX75", "28.43.1", "CH47"]
    assert [report[key] for key in ("part_number", "firmware", "chassis_serial")] == facts
    (adapter,) = [one for one in inventory["adapters"] if one["serial"] == "MT1"]
    assert report["error_counts"].keys() == adapter["ports"][0]["counters"].keys()
    text = collector.fetch("devices", "MT1", "rma.txt").text
    assert all(fact in text for fact in facts)


def test_an_admins_note_stays_out(timed, node, tell):
    tell(node)
    node.slots[0].is_dead = True
    tell(node)
    timed.acknowledge("gpu001", "the customer is Acme")
    assert "Acme" in timed.fetch("devices", Card(1).serial).text
    assert column(timed.get("devices", Card(1).serial, "rma")["incidents"], "code") == [
        "device_lost"
    ]
    for form in ("rma", "rma.txt"):
        assert "Acme" not in timed.fetch("devices", Card(1).serial, form).text


def test_the_last_passed_test_is_in_it(timed, node):
    report = node.report()
    report["devices"][0]["last_test"] = {"result": "passed", "time": "2026-01-01T00:00:00Z"}
    timed.post(report)
    (test,) = timed.get("devices", Card(1).serial, "rma")["tests"]
    assert test["time"] == "2026-01-01T00:00:00Z" and "passed" in test["message"]
