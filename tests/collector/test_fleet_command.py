"""`gpuinv fleet`, against a real collector."""

import json
import shutil

import pytest

from support.collector import eventually, on_sqlite
from support.inventories import column
from support.model_node import Card, Node
from support.programs import BUILD, GPUINV, gpuinv, run

pytestmark = on_sqlite


@pytest.fixture
def fleet(timed, node, tell):
    tell(node)
    node.slots[0].is_dead = True
    tell(node)

    def command(*words, env=None, **options):
        env = {"GPUINV_URL": timed.url, "no_proxy": "127.0.0.1"} | (env or {})
        result = gpuinv("fleet", *words, env=env, **options)
        return result.stdout if result.returncode == 0 else result.stderr

    return command


def test_lists_as_a_table_json_csv_and_host_list(fleet, timed, clock):
    for number in (2, 3, *range(10, 20)):
        cards = [Card(1000 * number + slot) for slot in range(90)]
        timed.post(Node(f"gpu{number:03}.example.org", cards, clock).report())
    assert (
        fleet("nodes", "--attention").splitlines()[1].split()[:6]
        == "gpu001 critical 2 x NVIDIA H100".split()
    )
    assert fleet("nodes", "--no-attention", "--hostlist") == "gpu[002-003,010-019]\n"
    assert fleet("devices", "--no-usable", "--hostlist") == "gpu001\n"
    assert (
        fleet("nodes", "--node", "gpu001", "--node", "gpu002.example.org", "--hostlist")
        == "gpu[001-002]\n"
    )
    assert fleet("nodes", "--driver", "!580", "--hostlist") == ""
    everyone = fleet("nodes", "--vendor", "nvidia", "--driver", "<581", "--hostlist")
    assert everyone == "gpu[001-003,010-019]\n"
    for route in ("nodes", "devices", "events"):
        assert fleet(route, "--node", everyone.strip(), "--hostlist") == everyone
    devices = json.loads(fleet("devices", "--json"))
    assert len({device["id"] for device in devices}) == len(devices) == 1082
    assert len(fleet("devices", "--limit", "3").splitlines()) == 4
    for route in ("nodes", "devices", "events", "incidents"):
        assert fleet(route, "--csv") == timed.fetch(f"{route}.csv").text.replace("\r\n", "\n")
    assert "slot 1" in fleet("incidents", "--open", "--since", "2026-01-01")
    assert fleet("events", "--kind", "finding_raised", "--until", "2025-12-31").count("\n") == 1


def test_events_are_listed_by_when_they_happened_and_a_silence_is_an_incident(
    fleet, timed, node, tell, clock
):
    clock.advance(60)
    node.driver = "581.1"
    late = node.report()
    clock.advance(600)
    node.slots[0].is_dead = False
    tell(node)
    assert timed.post(late) == "late"
    times = column(json.loads(fleet("events", "--json")), "occurred_at")
    assert times == sorted(times, reverse=True)
    timed.flags += ["--stale-after", "1s"]
    timed.stop().start()
    clock.advance(3600)
    eventually(lambda: "node_silent" in fleet("incidents", "--open"))
    assert "node_silent" not in fleet("incidents", "--no-silences")


def test_looking_back(fleet, clock):
    clock.advance(86400)
    assert json.loads(fleet("nodes", "--at", "2026-01-01T00:01:30Z", "--json"))[0]["state"] == "ok"
    report = fleet("report", "--from", "2026-01-01")
    assert (
        "1 failure, 1.0 GPU-days lost" in report and Card(1).serial in report and "####" in report
    )
    assert f"Serial          {Card(1).serial}" in fleet("rma", Card(1).serial)
    assert Card(1).id in fleet("search", Card(1).serial[-6:])
    latest = fleet("states", "gpu001").splitlines()[1].split()[0]
    assert "finding_raised: device_lost" in fleet("states", "gpu001", latest, "--diff")
    gpuinv("validate", "-", input=fleet("states", "gpu001", latest))


def test_an_admin_acknowledges_and_retires(fleet, timed, tmp_path):
    (tmp_path / "admins").write_text("boss ada\n")
    (tmp_path / "token").write_text("boss\n")
    timed.flags += ["--admin-token-file", tmp_path / "admins"]
    timed.stop().start()
    words = "ack", "gpu001", "--device", "1", "--note", "ticket\x1b[2J", "--until", "7d"
    assert "admin token; give it with --token-file" in fleet(*words, status=1)
    fleet(*words, env={"GPUINV_TOKEN": "boss"})
    row = fleet("acks").splitlines()[1]
    assert " ada " in row and r"ticket\x1b[2J" in row and "(acknowledged)" in fleet("nodes")
    fleet("unack", row.split()[0], "--token-file", tmp_path / "token")
    fleet("retire", "gpu001", "--device", "", status=2, env={"GPUINV_TOKEN": "boss"})
    assert timed.hostnames(attention="true") == ["gpu001"]
    assert fleet("retire", "gpu001", env={"GPUINV_TOKEN": "boss"}) == "Retired gpu001.\n"
    assert timed.hostnames() == []


def test_a_node_that_needs_attention_again_shows_what_is_new(fleet, node, tell):
    fleet("ack", "gpu001", "--note", "known")
    node.has_old_driver = True
    tell(node)
    row = fleet("nodes", "--attention").splitlines()[1]
    assert " warning, critical acknowledged " in row and row.endswith(" old_driver")


def test_what_goes_wrong_is_named(fleet, timed, clock):
    assert "'device_lsot' is not" in fleet("nodes", "--finding", "device_lsot", status=2)
    assert "'gpu00' is not the name" in fleet("incidents", "--node", "gpu00", status=2)
    assert "longer than the collector takes" in fleet("nodes", "--node", "a" * 20_000, status=2)
    assert "--node: is empty" in fleet("nodes", "--node", "", status=2)
    assert "GPUINV_URL" in fleet("nodes", env={"GPUINV_URL": ""}, status=2)
    assert "no device has" in fleet("rma", "42", status=1)
    timed.post(Node("a,b[1-9]", [], clock).report())
    assert "cannot be in a host list" in fleet("nodes", "--hostlist", status=1)
    timed.stop()
    assert f"no answer from {timed.url}" in fleet("nodes", status=1)


def test_gpuinv_itself_links_no_curl_and_says_when_the_program_is_missing(tmp_path, engine):
    assert "libcurl" not in run("ldd", GPUINV).stdout
    alone = shutil.copy(GPUINV, tmp_path)
    result = run(alone, "fleet", "nodes", "--csv", env={"PATH": str(tmp_path)}, status=1)
    assert "cannot run gpuinv-fleet" in result.stderr
    assert "retire" in run(alone, "fleet", "--help", env={"PATH": str(BUILD / "bin")}).stdout
