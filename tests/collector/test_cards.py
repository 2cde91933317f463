"""A card keeps its identity through reboots, swaps and moves, whatever its node remembers."""

import contextlib
import json
import shutil
import sqlite3

import pytest

from support.agent import Agent
from support.clock import stamp
from support.collector import on_sqlite
from support.inventories import column
from support.kernel import reboot
from support.model_node import Card, Node, address

DAY = 86400
A, B = "1650000000077", "1650000000078"
SWAP = ["driver = nvidia", "uuid = GPU-22222222-2222-4333-8444-555555555555", f"serial = {B}"]


def losses(collector):
    report = collector.get("report", **{"from": "2026-01-01"})
    return report["failures"], round(report["gpu_days_lost"])


def incidents(collector, **query):
    found = sorted(collector.items("incidents", **query), key=lambda one: one["id"])
    return [(one["code"], one["serial"], one["outcome"]) for one in found]


@pytest.fixture(params=["agent", "diskless", "no agent"])
def boot(request, timed, clock, machine, tmp_path):
    """boot(days, *changes): that much later, a node of three GPUs boots and reports."""
    node = machine("mixed", "[gpu1]", f"serial = {A}")

    def boot_once(days, *changes, expect_gpus=None):
        reboot(node, *changes)
        settings = {"expect_gpus": expect_gpus} if expect_gpus else {}
        if request.param == "no agent":
            flags = ["--expect-gpus", expect_gpus] if expect_gpus else []
            inventory = json.loads(node.run("--json", *flags).stdout)
        else:
            if request.param == "diskless":
                shutil.rmtree(tmp_path / "state", ignore_errors=True)
            agent = Agent(tmp_path, node, node_name="gpu001", **settings)
            agent.once()
            inventory = agent.inventory()
        timed.post(inventory | {"collected_at": stamp(clock.advance(days * DAY))})

    boot_once(1)
    return boot_once


@on_sqlite
def test_a_card_that_is_lost_unclaimed_and_swapped_is_one_card(timed, boot):
    boot(1, "[gpu1]", "nvml.fault = 15")
    boot(1, "[gpu1]", "nvml.fault = -", "driver = -")
    boot(4, "[gpu1]", *SWAP)
    assert losses(timed) == (1, 5)
    boot(1, "[gpu1]", "driver = -")
    assert incidents(timed, severity="critical") == [
        ("device_lost", A, "replaced"),
        ("device_unclaimed", A, "replaced"),
        ("device_unclaimed", B, None),
    ]
    for serial in (A, B):
        assert column(timed.get("devices", serial)["placements"], "serial") == [serial]
        assert timed.get("devices", serial, "rma")["vbios"]


@on_sqlite
def test_a_boot_without_the_driver_changes_no_card(timed, boot):
    boot(1, "[gpu1]", "driver = -")
    boot(1, "[gpu1]", "driver = nvidia")
    assert column(timed.get("devices", A)["placements"], "until") == [None]
    assert not [kind for kind in timed.kinds() if kind.startswith("device_")]


@on_sqlite
def test_cards_that_vanish_fail_each_once_and_stay_in_slurms_files(timed, boot):
    whole = timed.fetch("slurm", "nodes.conf").text
    boot(1, "[gpu1]", "present = no", expect_gpus=3)
    boot(2, "[gpu2]", "present = no")
    assert timed.hostnames(state="critical") == ["gpu001"]
    missing = timed.items("incidents", code="device_missing")
    assert len(missing) == 2 and all(one["device"] and not one["outcome"] for one in missing)
    text = timed.fetch("slurm", "nodes.conf").text
    assert "# gpu001 is as it was last described" in text and set(whole.splitlines()) < set(
        text.splitlines()
    )
    boot(3, "[gpu1]", "present = yes", "[gpu2]", "present = yes")
    assert losses(timed) == (2, 8)
    assert timed.fetch("slurm", "nodes.conf").text == whole


def with_memory(report, vanished=(), removed=()):
    """As an agent of 0.2.0 reports, whose finding names no card."""

    def identity(slot, card):
        return {"id": card.id, "pci_address": address(slot), "serial": card.serial}

    report["probes"].append({"name": "history", "status": "ok"})
    report["vanished_devices"] = [identity(*one) for one in vanished]
    report["removed_cards"] = [identity(*one) for one in removed]
    missing = {"code": "device_missing", "severity": "critical", "message": "a card has gone"}
    return report | {"findings": [missing] * len(vanished)}


def test_only_the_nodes_word_on_a_card_lets_it_go(timed, clock, node):
    timed.post(with_memory(node.report()))
    node.slots[1] = None
    for memory in ({"vanished": [(1, Card(2))]}, {}):
        clock.advance(DAY)
        timed.post(with_memory(node.boot().report(), **memory))
        assert incidents(timed) == [("device_missing", Card(2).serial, None)]
        assert timed.hostnames(state="critical") == ["gpu001"]
    clock.advance(DAY)
    timed.post(with_memory(node.report(), removed=[(1, Card(2))]))
    assert incidents(timed) == [("device_missing", Card(2).serial, "removed")]
    assert timed.hostnames(state="ok") == ["gpu001"]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (0, 2, 1)])
def test_an_outage_ends_when_the_card_is_well_in_another_node(timed, clock, node, order):
    reports = [node.report()]
    clock.advance(DAY)
    node.slots[0].is_dead = True
    reports.append(node.report())
    clock.advance(3 * DAY)
    reports.append(Node("gpu002", [Card(1)], clock).report())
    clock.advance(25 * DAY)
    for index in order:
        timed.post(reports[index])
    for _ in ("posted", "rebuilt"):
        assert losses(timed) == (1, 3)
        assert column(timed.items("incidents"), "outcome") == ["removed"]
        timed.stop().run("rebuild")
        timed.start()
    timed.request("DELETE", "/api/v1/nodes/gpu002?purge=true")
    assert losses(timed) == (1, 28)


@on_sqlite
def test_filling_in_the_past_leaves_what_it_does_not_change(timed, start, clock, node):
    reports = []
    for number in range(12):
        clock.advance(DAY)
        node.driver = f"580.{number}"
        node.slots[0].is_dead = 2 <= number < 8
        reports.append((node.boot() if number == 5 else node).report())
    in_order = start(prefix=clock.prefix)
    for report in reports:
        in_order.post(report)
    for report in reversed(reports[1:]):
        timed.post(report)

    # Only the next entry is folded again, and the last state is corrected.
    with contextlib.closing(sqlite3.connect(timed.db, isolation_level=None)) as database:
        database.execute("CREATE TABLE written (entry)")
        database.execute(
            "CREATE TRIGGER note AFTER UPDATE ON states BEGIN INSERT INTO written VALUES (1); END"
        )
        timed.post(reports[0])
        assert database.execute("SELECT count(*) FROM written").fetchall() == [(2,)]

    clock.advance(DAY)
    node.boot().slots[1] = Card(3)
    last = node.report()

    def history(collector):
        collector.post(last)
        events = [(one["occurred_at"], one["message"]) for one in collector.items("events")]
        stays = [collector.get("devices", Card(n).id)["placements"] for n in (1, 2, 3)]
        return sorted(events), stays, [one | {"id": 0} for one in collector.items("incidents")]

    assert history(timed) == history(in_order)


def test_a_boards_serial_lets_all_its_gpus_go(timed, node, tell):
    report = node.report()
    for device in report["devices"]:
        device["serial"] = "1650001"
    timed.post(report)
    node.slots = []
    tell(node)
    timed.request("DELETE", "/api/v1/nodes/gpu001/devices/1650001")
    assert [one["outcome"] for one in timed.items("incidents")] == ["removed", "removed"]


def test_memory_that_is_the_hosts_stays_so_while_its_gpu_does_not_answer(timed, node, tell):
    report = node.report()
    report["devices"][0] |= {"memory_bytes": 2**36, "memory_shared_with_host": True}
    report["devices"][1] |= {"memory_bytes": 2**30}
    timed.post(report)
    node.is_paused = True
    tell(node)
    assert timed.get("summary")["memory_bytes"] == 2**30
