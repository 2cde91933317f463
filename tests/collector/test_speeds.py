"""The collector keeps each card's speeds, and holds them against those of like cards."""

import json

import pytest

from support.clock import stamp
from support.collector import eventually, on_sqlite
from support.model_node import Card, Node, speed_test


def nodes_of(clock, count):
    return [Node(f"gpu{n}", [Card(2 * n), Card(2 * n + 1)], clock) for n in range(count)]


def run_test(collector, node, share=1.0, **more):
    node.clock.advance(60)
    for card in node.slots:
        card.last_test = speed_test(node.clock.now, share, **more)
    collector.post(node.report())


def slow_nodes(collector, **query):
    return collector.hostnames(finding="slower_than_peers", **query)


def test_a_slow_node_shows_once_it_has_peers_and_only_a_better_test_ends_that(timed, clock):
    slow, *others = nodes_of(clock, 4)
    run_test(timed, slow, 0.69)
    for node in others:
        before = stamp(clock.now)
        run_test(timed, node)
    assert eventually(lambda: slow_nodes(timed)) == ["gpu0"]
    incident, _ = timed.items("incidents", code="slower_than_peers")
    assert "69% of the 60.0 TFLOP/s" in incident["message"] and incident["serial"]
    assert timed.get("nodes", "gpu0", "summary")["state"] == "warning"
    assert len(timed.items("devices", state="degraded", usable="true")) == 2
    during = stamp(clock.now)

    clock.advance(60)
    timed.stop().start().post(slow.boot(30).report())
    slow.slots[0].last_test = speed_test(clock.now) | {"conditions": None}
    timed.post(slow.report())
    assert len(timed.items("incidents", code="slower_than_peers", open="true")) == 2
    run_test(timed, slow, 0.95)
    eventually(lambda: slow_nodes(timed) == [])
    assert (slow_nodes(timed, at=before), slow_nodes(timed, at=during)) == ([], ["gpu0"])

    speeds = timed.get("devices", slow.slots[0].serial)["speeds"]
    assert [(one["name"], one["value"], one["peer_median"], one["slow"]) for one in speeds] == [
        ("fp32", 0.95 * 60e12, pytest.approx(60e12), False),
        ("fp32", 0.69 * 60e12, pytest.approx(60e12), True),
    ]
    assert timed.get("devices", slow.slots[0].id, "rma")["speeds"] == speeds
    assert (
        "fp32  41.4 TFLOP/s  60.0 TFLOP/s"
        in timed.fetch("devices", slow.slots[0].id, "rma.txt").text
    )


@on_sqlite
def test_only_like_is_compared_with_like_and_a_card_takes_its_finding_along(timed, clock):
    capped, copier, slow, *others = nodes_of(clock, 6)
    run_test(timed, capped, 0.5, watts=350)
    run_test(timed, copier, copies=36e9)
    for node in others:
        run_test(timed, node)
    run_test(timed, slow, 0.8)
    assert eventually(lambda: slow_nodes(timed)) == ["gpu2"]
    slow.slots = [Card(100), Card(101)]
    clock.advance(600)
    timed.post(slow.boot().report())
    assert slow_nodes(timed) == []


@on_sqlite
def test_the_collectors_ignore_accepts_a_slow_card(start, clock, tmp_path):
    slow, *others = nodes_of(clock, 4)
    first, second = slow.slots
    config = tmp_path / "config.yaml"
    config.write_text(f"ignore: [slower_than_peers@{first.serial}, not_new]")
    collector = start("--config", config, prefix=clock.prefix)
    run_test(collector, slow, 0.69)
    for node in others:
        run_test(collector, node)

    def raised():
        return collector.items("incidents", code="slower_than_peers", open="true")

    (incident,) = eventually(raised)
    assert incident["device"] == second.id and "collector's configuration" in incident["advice"]
    for entry, left in (("slower_than_peers@02:00.0", [first.id]), ("slower_than_peers", [])):
        config.write_text(f"ignore: ['{entry}']")
        assert "reloaded" in collector.reload()
        eventually(lambda: [one["device"] for one in raised()] == left)
    assert collector.get("nodes", "gpu0", "summary")["state"] == "ok"


@on_sqlite
def test_a_new_test_takes_a_whole_report(timed, node):
    node.slots[0].last_test = speed_test(node.clock.now)
    base = {"Gpuinv-Base": timed.send(node.report()).headers["Gpuinv-Base"]}
    timed.send(json.dumps({"/report_id": "a"}), headers=base)
    moved = {"/report_id": "b", "/devices/0/last_test/speeds/fp32": 1e12}
    timed.send(json.dumps(moved), headers=base, status=409)


@pytest.fixture
def slow(timed, clock):
    """A node whose two cards have been found slow."""
    slow, *others = nodes_of(clock, 4)
    for node in others:
        run_test(timed, node)
    run_test(timed, slow, 0.69)
    eventually(lambda: slow_nodes(timed))
    return slow


def slow_incidents(collector, **query):
    return collector.items("incidents", code="slower_than_peers", **query)


@on_sqlite
def test_a_slow_card_that_leaves_has_not_recovered(timed, clock, slow, tell):
    first, second = slow.slots
    slow.slots = [Card(100), None]
    clock.advance(600)
    tell(slow.boot())
    outcomes = {one["device"]: one["outcome"] for one in slow_incidents(timed)}
    assert outcomes == {first.id: "replaced", second.id: "removed"}


@on_sqlite
def test_a_card_that_is_back_is_judged_by_its_latest_test_in_any_node(timed, clock, slow, tell):
    mended, still_slow = slow.slots
    slow.slots = []
    tell(slow)
    clock.advance(600)
    run_test(timed, Node("bench", [Card(0)], clock).boot())
    clock.advance(600)
    slow.slots = [mended, still_slow]
    tell(slow.boot())
    raised = eventually(lambda: slow_incidents(timed, open="true"))
    assert [one["device"] for one in raised] == [still_slow.id]


@on_sqlite
def test_a_node_that_is_back_from_retirement_is_still_slow(timed, slow, tell):
    timed.request("DELETE", "/api/v1/nodes/gpu0")
    tell(slow)
    eventually(lambda: slow_nodes(timed))


@on_sqlite
def test_a_known_slow_card_does_not_hide_that_its_node_is_unknown(timed, slow, tell):
    timed.acknowledge("gpu0")
    slow.is_paused = True
    tell(slow)
    assert timed.hostnames(state="unknown", attention="true") == ["gpu0"]


@on_sqlite
def test_a_card_that_is_back_with_another_warning_is_still_slow(timed, slow, tell):
    timed.request("DELETE", "/api/v1/nodes/gpu0")
    slow.clock.advance(60)
    report = slow.report()
    for device in report["devices"]:
        device["state"] = "degraded"
    timed.post(report)
    eventually(lambda: slow_nodes(timed))


@on_sqlite
def test_a_better_test_counts_although_the_nodes_clock_was_set_back(timed, clock, slow):
    clock.advance(600)
    slow.clock_error = -7200
    for card in slow.slots:
        card.last_test = speed_test(clock.now + slow.clock_error - 30)
    timed.send(slow.report(), headers={"Gpuinv-Waited-Ms": "0"})
    latest, _ = timed.get("devices", slow.slots[0].id)["speeds"]
    assert (latest["tested_at"], latest["slow"]) == (stamp(clock.now - 30), False)
    eventually(lambda: slow_nodes(timed) == [])
