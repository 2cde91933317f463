"""An unchanged node sends only what has moved, and no reader can tell."""

import json
import random
import re
import ssl

import pytest

from support.agent import Agent
from support.certificates import issue
from support.collector import cloned, eventually, on_sqlite, reissued
from support.mock_collector import Answer, MockCollector
from support.programs import require_tool
from support.repeats import Sender, by_pointer


@pytest.fixture
def relay(collector):
    """It stands between an agent and `collector`, and keeps the requests."""

    def forward(request):
        names = ("Content-Encoding", "Gpuinv-Base", "Gpuinv-Waited-Ms")
        headers = {name: request.headers[name] for name in names if name in request.headers}
        answer = collector.send(request.body, headers=headers, status=None)
        offer = {name: value for name, value in answer.headers.items() if "Gpuinv" in name}
        return Answer(answer.status, offer, answer.body)

    with MockCollector() as server:
        server.answer = forward
        yield server


@pytest.fixture
def agent(relay, machine, tmp_path):
    target = {"url": relay.url, "max_backoff": "20ms"}
    agent = Agent(tmp_path, machine("h100x8"), collectors=[target]).start()
    eventually(lambda: relay.requests and not agent.spooled())
    yield agent
    agent.close()


def form_of(request):
    return "repeat" if "Gpuinv-Base" in request.headers else request.headers["Content-Encoding"]


def forms_of_scan(agent, relay, count, *changes):
    """How the next scan is sent, in that many requests."""
    relay.forget()
    agent.node.change(*changes)
    agent.scan()
    eventually(lambda: len(relay.requests) >= count and not agent.spooled())
    return [form_of(request) for request in relay.requests]


def later(report, seconds):
    return reissued(report, uptime_ms=report["node"]["uptime_ms"] + 1000 * seconds)


def test_an_agent_sends_what_has_moved_and_writes_nothing(collector, relay, agent):
    def on_disk():
        return {path: path.stat().st_mtime_ns for path in (agent.folder / "state").rglob("*")}

    assert [form_of(request) for request in relay.requests] == [None]
    before = on_disk()
    for heat in (71, 72):
        assert forms_of_scan(agent, relay, 1, "[gpus]", f"nvml.Temperature.0 = {heat}") == [
            "repeat"
        ]
        assert len(relay.requests[0].body) < 2000
        assert collector.get("nodes", "gpu017") == agent.inventory()
    assert agent.inventory()["devices"][7]["readings"]["temperature_celsius"] == 72
    assert on_disk() == before

    last_healthy = agent.inventory()
    assert forms_of_scan(agent, relay, 1, "[gpu5]", "nvml.fault = 15") == ["gzip"]
    assert collector.hostnames(state="critical") == ["gpu017"]
    _, old = collector.items("nodes", "gpu017", "inventories")
    assert collector.get("nodes", "gpu017", "inventories", old["id"]) == last_healthy


@on_sqlite
def test_a_count_that_has_risen_takes_one_whole_report(collector, relay, agent):
    errors = "nvml.TotalEccErrors.0 = {}"
    forms_of_scan(agent, relay, 1)
    assert forms_of_scan(agent, relay, 1, "[gpu0]", errors.format(2)) == ["gzip"]  # A first rate.
    assert forms_of_scan(agent, relay, 2, "[gpu0]", errors.format(3)) == ["repeat", "gzip"]
    card = agent.inventory()["devices"][0]
    counts = collector.get("devices", card["id"], "rma")["error_counts"]
    assert counts["corrected_errors"]["value"] == 3
    assert forms_of_scan(agent, relay, 1) == ["repeat"]


def test_where_the_base_is_unknown_the_whole_report_follows_at_once(collector, relay, agent):
    collector.request("DELETE", "/api/v1/nodes/gpu017?purge=true")
    assert forms_of_scan(agent, relay, 2) == ["repeat", "gzip"]
    assert collector.get("nodes", "gpu017") == agent.inventory()
    assert forms_of_scan(agent, relay, 1) == ["repeat"]
    assert "cannot deliver" not in agent.log() and "refused" not in collector.log()


@on_sqlite
@pytest.mark.parametrize("status", [200, 400, 422])
def test_another_program_at_the_address_gets_whole_reports_again(relay, agent, status):
    relay.answer = lambda request: Answer(status if form_of(request) else 200)
    assert forms_of_scan(agent, relay, 2) == ["repeat", None]
    assert relay.reports() == [agent.inventory()]
    assert forms_of_scan(agent, relay, 1) == [None]
    assert agent.refused() == []


def test_a_repeat_is_taken_once_and_outlasts_a_restart(collector, scan):
    sender, first = Sender(), scan("h100")
    sender.post(collector, first)
    second, third = later(first, 1), later(first, 2)
    assert [sender.post(collector, second) for _ in range(2)] == ["unchanged", "duplicate"]
    before = collector.items("nodes")
    collector.kill()
    assert collector.start().get("nodes", "gpu001") == second
    assert collector.items("nodes") == before
    assert (sender.post(collector, third), sender.repeats) == ("unchanged", 3)
    assert collector.post(third) == "duplicate"
    assert collector.get("nodes", "gpu001") == third
    assert sender.post(collector, later(first, -5)) == "late"


@on_sqlite
def test_a_rate_of_errors_is_a_mere_reading(collector, node):
    """It goes on falling for many scans after one error."""
    report = node.report()
    report["devices"][0]["readings"] = {"errors_per_minute": {"pcie_replays": 0.1}}
    base = {"Gpuinv-Base": collector.send(report).headers["Gpuinv-Base"]}
    moved = {"/report_id": "next", "/devices/0/readings/errors_per_minute/pcie_replays": 0.09}
    assert collector.send(moved, headers=base).json["outcome"] == "unchanged"


def test_a_silent_or_retired_node_comes_back_as_with_whole_reports(start, scan):
    collector, sender, first = start("--stale-after", "1s"), Sender(), scan("h100")
    sender.post(collector, first)
    eventually(lambda: "node_silent" in collector.kinds())
    sender.post(collector, later(first, 5))
    assert collector.kinds()[:3] == ["node_first_seen", "node_silent", "node_returned"]
    collector.request("DELETE", "/api/v1/nodes/gpu001")
    assert sender.post(collector, later(first, 9)) == "stored"


def test_a_repeat_can_make_no_inventory_that_would_be_refused(collector, scan):
    good, chance = scan("mig"), random.Random(1)
    pointers = [at for at in by_pointer(good) if "/attributes/" not in at and "ties/" not in at]
    readings = [at for at in pointers if "/readings/" in at]
    statuses = set()
    token = collector.send(good).headers["Gpuinv-Base"]
    for number, pointer in enumerate(chance.sample(pointers, 30) + chance.sample(readings, 30)):
        value = chance.choice([None, [], {}, "", "x", True, -1, 7, 0.5, 2**63, 1e300])
        moved = {"/report_id": f"r{number}", pointer: value}
        answer = collector.send(moved, headers={"Gpuinv-Base": token}, status=None)
        statuses.add(answer.status)
        if answer.status == 200:
            whole = collector.send(reissued(collector.get("nodes", "gpu001")))
            assert whole.json["outcome"] == "unchanged"
            token = whole.headers["Gpuinv-Base"]
    assert statuses == {200, 409}


@on_sqlite
def test_a_repeat_needs_its_nodes_token_and_todays_settings(start, scan, tmp_path):
    (tmp_path / "tokens").write_text("one gpu001\ntwo other\n")
    (config := tmp_path / "config.yaml").write_text("server: {write_token_file: tokens}\n")
    collector = start("--config", config)
    named = {"Gpuinv-Base": collector.send(scan("h100"), token="one").headers["Gpuinv-Base"]}
    collector.send({"/report_id": "a"}, headers=named, token="two", status=403)
    for body, status in [("{", 400), ("[]", 409), (json.dumps({"/report_id": "x" * 2**17}), 409)]:
        collector.send(body, headers=named, token="one", status=status)
    collector.send({"/report_id": "a"}, headers=named, token="one")
    config.write_text(config.read_text() + "slurm: {shards: 4}\n")
    collector.reload()
    collector.send({"/report_id": "b"}, headers=named, token="one", status=409)


@on_sqlite
def test_repeats_wait_for_no_disk(start, scan, tmp_path):
    trace = ["-D", "-f", "-o", tmp_path / "trace", "-e", "trace=fsync,fdatasync,sendto,sendmsg"]
    collector = start(prefix=["env", "ASAN_OPTIONS=detect_leaks=0", require_tool("strace"), *trace])
    sender, first = Sender(), cloned(scan("h100"), "a")
    for seconds in range(21):
        sender.post(collector, later(first, seconds))
    eventually(lambda: (tmp_path / "trace").read_text().count("HTTP/1.1 200") == 21)
    between_answers = (tmp_path / "trace").read_text().split("HTTP/1.1 200")[1:-1]
    assert sum(bool(re.search(r"sync\(", calls)) for calls in between_answers) <= 3


@on_sqlite
def test_a_resumed_session_keeps_its_client_certificate(start, scan, tmp_path):
    authority, _ = issue(tmp_path, "ca")
    chain, key = issue(tmp_path, "localhost", "ca")
    collector = start("--cert-file", chain, "--key-file", key, "--client-ca-file", authority)
    context = ssl.create_default_context(cafile=authority)
    context.load_cert_chain(*issue(tmp_path, "gpu001", "ca"))
    session, answers = None, []
    for name in ("gpu001", "gpu001", "other"):
        body = json.dumps(cloned(scan("h100"), name)).encode()
        plain = collector.connect()
        with context.wrap_socket(plain, server_hostname="localhost", session=session) as client:
            head = b"POST /api/v1/inventories HTTP/1.0\r\nContent-Length: %d\r\n\r\n" % len(body)
            client.sendall(head + body)
            answers.append((client.recv(4096).split()[1], client.session_reused))
            session = client.session
    assert answers == [(b"200", False), (b"200", True), (b"403", True)]
