"""Marking faults as known, and who may do that."""

import pytest

from support.clock import stamp
from support.collector import eventually
from support.kernel import log, xid
from support.model_node import Card


@pytest.fixture
def sick(node, tell):
    tell(node)
    node.slots[0].is_dead = True
    tell(node)
    return node


def standing(collector):
    (node,) = collector.items("nodes")
    assert collector.get("summary")["attention"] == node["attention"]
    return node["state"], node["acknowledged"], node["attention"]


def test_it_keeps_the_state_shows_who_and_covers_no_new_fault(timed, sick, tell):
    made = timed.acknowledge("GPU001", "ticket 7")
    timed.stop().start()
    assert standing(timed) == ("critical", True, False)
    assert [one["acknowledgement"] for one in timed.items("incidents")] == [made]
    (event,) = timed.items("events", kind="acknowledged")
    assert event["message"] == "acknowledged by anonymous: ticket 7"
    assert (
        'gpuinv_fleet_node_acknowledged{node="gpu001"} 1' in timed.request("GET", "/metrics").text
    )

    sick.has_old_driver = True
    tell(sick)
    assert standing(timed) == ("critical", False, True)
    assert timed.items("nodes")[0]["new_problem"] == "old_driver"
    assert [one["code"] for one in timed.items("incidents", acknowledged="false")] == ["old_driver"]
    second = timed.acknowledge("gpu001", code="old_driver")
    assert standing(timed) == ("critical", True, False)
    timed.request("DELETE", f"/api/v1/acknowledgements/{second['id']}")
    timed.request("DELETE", f"/api/v1/acknowledgements/{second['id']}", status=404)
    assert standing(timed) == ("critical", False, True)


@pytest.mark.parametrize("name", [Card(1).id, Card(1).serial, "0000:01:00.0", "01:00.0", "1"])
def test_a_card_is_covered_alone_by_any_of_its_names(timed, sick, tell, name):
    sick.slots[1].is_dead = True
    tell(sick)
    assert timed.acknowledge("gpu001", device=name)["device"] == Card(1).id
    assert [one["device"] for one in timed.items("incidents", acknowledged="true")] == [Card(1).id]
    assert standing(timed) == ("critical", False, True)


def test_it_ends_with_its_fault_and_the_next_is_new(timed, sick, tell):
    timed.acknowledge("gpu001", until="30d")
    for is_dead in (False, True):
        sick.slots[0].is_dead = is_dead
        tell(sick)
    assert standing(timed) == ("critical", False, True)
    assert [bool(one["acknowledgement"]) for one in timed.items("incidents")] == [False, True]
    assert timed.items("acknowledgements", open="true") == []


def test_a_fault_that_worsens_is_new(timed, node, tell, clock):
    node.has_old_driver = True
    tell(node)
    timed.acknowledge("gpu001")
    clock.advance(60)
    worse = node.report()
    worse["findings"][0]["severity"] = "critical"
    timed.post(worse)
    assert standing(timed) == ("critical", False, True)


def test_the_past_judges_it_by_the_incident_as_that_was_then(timed, node, tell, clock):
    def shown(**when):
        (row,) = timed.items("nodes", **when)
        return row["acknowledged"], row["new_state"], row["new_problem"]

    node.has_old_driver = True
    tell(node)
    timed.acknowledge("gpu001")
    covered = stamp(clock.advance(60))
    node.slots[0].is_dead = True
    clock.advance(60)
    mild = node.report()
    (lost,) = [one for one in mild["findings"] if one["code"] == "device_lost"]
    lost |= {"severity": "warning", "message": "0000:01:00.0: mild"}
    timed.post(mild)
    uncovered = stamp(clock.advance(60))
    clock.advance(60)
    worse = node.report()
    for finding in worse["findings"]:
        finding["severity"] = "critical"
    timed.post(worse)
    assert shown()[:2] == (False, "critical")
    assert shown(at=covered) == (True, None, None)
    assert shown(at=uncovered) == (False, "warning", "0000:01:00.0: mild")


def test_it_expires_and_the_past_remembers_it(timed, sick, clock):
    timed.acknowledge("gpu001", until=stamp(clock.now + 300))
    meanwhile = stamp(clock.advance(100))
    clock.advance(200)
    assert standing(timed) == ("critical", False, True)
    eventually(lambda: timed.items("events", kind="acknowledgement_ended"))
    assert timed.hostnames(at=meanwhile, acknowledged="true") == ["gpu001"]


def test_silence_is_a_new_fault_unless_it_was_meant(start, clock, node):
    collector = start("--stale-after", "1s", prefix=clock.prefix)
    node.slots[0].is_dead = True
    collector.post(node.report())
    collector.acknowledge("gpu001")
    planned = collector.acknowledge("gpu001", code="node_silent")
    clock.advance(60)
    eventually(lambda: collector.items("events", kind="node_silent"))
    assert standing(collector) == ("stale", True, False)
    collector.post(node.report())
    assert planned["id"] not in [
        one["id"] for one in collector.items("acknowledgements", open="true")
    ]
    clock.advance(60)
    assert standing(collector) == ("stale", False, True)


@pytest.fixture
def falls_silent(start, clock):
    """A collector, and a function that waits until its node has once more fallen silent."""
    collector = start("--stale-after", "1s", prefix=clock.prefix)

    def wait():
        before = len(collector.items("events", kind="node_silent"))
        clock.advance(60)
        eventually(lambda: len(collector.items("events", kind="node_silent")) > before)

    return collector, wait


@pytest.mark.parametrize("story", ["silent", "paused", "silent, and back paused"])
def test_it_covers_one_absence_although_its_fault_lasts(falls_silent, node, clock, story):
    collector, fall_silent = falls_silent
    node.has_old_driver = True
    collector.post(node.report())
    if story == "paused":
        node.is_paused = True
        collector.post(node.report() | {"findings": []})
    else:
        fall_silent()
    assert collector.acknowledge("gpu001")["covers_silence"]
    assert standing(collector)[1:] == (True, False)
    meanwhile = stamp(clock.advance(1))
    clock.advance(1)
    node.is_paused = story == "silent, and back paused"
    collector.post(node.report())
    assert standing(collector)[1:] == (True, False)
    fall_silent()
    assert standing(collector) == ("stale", False, True)
    assert [one["covers_silence"] for one in collector.items("acknowledgements")] == [False]
    assert collector.hostnames(at=meanwhile, acknowledged="true") == ["gpu001"]


def test_a_silence_that_no_event_had_told_of_is_the_one_that_is_covered(timed, node, tell, clock):
    tell(node)
    clock.advance(3600)
    timed.acknowledge("gpu001")
    tell(node)
    clock.advance(3600)
    assert standing(timed) == ("stale", False, True)


@pytest.mark.parametrize("first, second", [(119, 48), (63, 109)])
def test_another_xid_on_the_same_gpu_is_new_and_the_same_again_is_not(
    collector, machine, first, second
):
    node = machine("h100x8")

    def logs(code, at):
        log(node, xid(code), at=at)
        collector.post(node.inventory("--quick"))

    logs(first, 70000)
    collector.acknowledge("gpu001")
    logs(first, 80000)
    assert standing(collector)[1:] == (True, False)
    logs(second, 81000)
    assert standing(collector)[1:] == (False, True)
    assert f"Xid {second}" in collector.items("nodes")[0]["new_problem"]
    collector.acknowledge("gpu001", "both")
    collector.stop().run("rebuild")
    assert standing(collector.start())[1:] == (True, False)
    assert [one["note"] for one in collector.items("acknowledgements", open="true")] == ["both"]


def test_another_fault_of_the_same_adapter_is_new(collector, machine):
    node = machine("rails")
    log(node, "mlx5_core 0000:19:00.0 ens1f0np0: TX timeout detected", at=70000)
    collector.post(inventory := node.inventory("--quick"))
    collector.acknowledge(inventory["node"]["hostname"])
    assert standing(collector)[1:] == (True, False)
    log(node, "mlx5_core 0000:19:00.0: device's health compromised - reached miss count")
    collector.post(node.inventory("--quick"))
    assert standing(collector)[1:] == (False, True)


def seen(collector, **more):
    incidents = collector.items("incidents", open="true")
    return {
        "incidents": [{key: one[key] for key in ("id", "revision")} for one in incidents]
    } | more


def test_a_request_covers_only_what_it_names(timed, sick, tell):
    covers = seen(timed)
    sick.slots[1].is_dead = True
    tell(sick)
    assert not timed.acknowledge("gpu001", covers=covers)["covers_silence"]
    assert [one["device"] for one in timed.items("incidents", acknowledged="true")] == [Card(1).id]
    assert timed.items("nodes")[0]["new_state"] == "critical"


def test_what_has_ended_or_worsened_since_it_was_seen_is_refused(timed, node, tell, clock):
    node.has_old_driver = True
    tell(node)
    covers = seen(timed)
    clock.advance(60)
    worse = node.report()
    worse["findings"][0]["severity"] = "critical"
    timed.post(worse)
    assert "has changed" in timed.acknowledge("gpu001", covers=covers, status=409)["error"]
    covers = seen(timed, absence=timed.items("nodes")[0]["last_seen"])
    node.has_old_driver = False
    tell(node)
    clock.advance(3600)  # This is another silence.
    timed.acknowledge("gpu001", covers=covers, status=409)
    timed.acknowledge("gpu001", covers={"absence": "unknown"}, status=409)
    assert timed.items("acknowledgements") == []
    timed.acknowledge("gpu001", covers={"absence": timed.items("nodes")[0]["last_seen"]})
    assert standing(timed) == ("stale", True, False)


def test_saving_twice_makes_one(timed, sick, clock):
    made = timed.acknowledge("gpu001", until="7d")
    clock.advance(15)
    assert timed.acknowledge("gpu001", until="7d") == made
    assert timed.acknowledge("gpu001", until="7d", covers=seen(timed)) == made
    assert len(timed.items("events", kind="acknowledged")) == 1
    other = timed.acknowledge("gpu001", "in other words")
    assert timed.items("acknowledgements", open="true") == [other]
    timed.request("DELETE", f"/api/v1/acknowledgements/{other['id']}")
    assert standing(timed) == ("critical", False, True)


def test_what_makes_no_sense_is_refused(timed, sick):
    for more, status, cause in [
        ({"node": "gpu002"}, 404, "no node named"),
        ({"code": "device_lsot"}, 409, "no open incident of device_lsot"),
        ({"device": Card(2).serial}, 409, "no open incident on"),
        ({"note": " "}, 400, "note: is missing"),
        ({"note": "x" * 1001}, 400, "at most 1000"),
        ({"until": "2020-01-01"}, 400, "not in the future"),
        ({"until": "soon"}, 400, "not a date"),
        ({"covers": []}, 400, "covers: must be"),
        ({"covers": {"incident": []}}, 400, "covers: must be"),
        ({"covers": {"incidents": [1]}}, 400, "covers: must be"),
        ({"covers": {"incidents": [{"id": 1}]}}, 400, "covers: must be"),
        ({"covers": {"absence": "soon"}}, 400, "covers: must be"),
        ({"covers": {}}, 409, "nothing that `covers` names"),
        ({"devcie": "1"}, 400, "unknown member 'devcie'"),
    ]:
        assert cause in timed.acknowledge(**{"node": "gpu001"} | more, status=status)["error"]
    timed.request("POST", "/api/v1/acknowledgements", "[" * 50000, status=400)
    assert timed.items("acknowledgements") == []


@pytest.fixture
def guarded(start, tmp_path):
    def with_tokens(*roles):
        texts = {
            "read": "reader\n",
            "write": "writer\n",
            "admin": "\ufeffboss Ada Example\rother Bo\r\n",
        }
        for role in roles:
            (tmp_path / role).write_text(texts[role])
        return start(
            *(word for role in roles for word in (f"--{role}-token-file", tmp_path / role))
        )

    return with_tokens


def test_only_a_named_admin_may_where_tokens_are_in_use(guarded, node):
    collector = guarded("read", "write", "admin")
    collector.send(node.report(), token="boss", status=401)
    collector.post(node.report(), token="writer")
    for token in (None, "reader", "writer"):
        collector.acknowledge("gpu001", token=token, status=401)
        collector.request("DELETE", "/api/v1/nodes/gpu001", token=token, status=401)
    collector.token = "boss"
    assert collector.acknowledge("gpu001")["by"] == "Ada Example"
    collector.request("DELETE", "/api/v1/nodes/gpu001")
    assert "by Ada Example" in collector.items("events", kind="node_removed")[0]["message"]
    assert collector.items("acknowledgements", open="true") == []


def test_without_admins_a_write_token_neither_retires_nor_acknowledges(guarded, node):
    collector = guarded("write")
    collector.token = "writer"
    collector.post(node.report())
    assert "admin_token_file" in collector.acknowledge("gpu001", status=403)["error"]
    collector.request("DELETE", "/api/v1/nodes/gpu001", status=403)


def test_an_admin_needs_a_name(collector, tmp_path):
    (tmp_path / "admins").write_text("boss\n")
    result = collector.stop().run("--admin-token-file", tmp_path / "admins", status=1)
    assert "TOKEN NAME" in result.stderr and "boss" not in result.stderr


def test_other_sites_pages_may_not(collector, node):
    collector.post(node.report())
    for headers in [
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"},
        {"Origin": "http://example.org", "Host": "example.org"},  # Its name now leads here.
    ]:
        collector.acknowledge("gpu001", headers=headers, status=403)
        collector.request("DELETE", "/api/v1/nodes/gpu001", headers=headers, status=403)
    collector.acknowledge("gpu001", headers={"Origin": collector.url})
