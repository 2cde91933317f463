"""Several collectors on one PostgreSQL. All else runs on it too, by the fixture `engine`."""

import contextlib
import gzip
import os
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.clock import Clock
from support.collector import Collector, cloned, eventually, on_postgresql
from support.load import lost_of, under_load, wait_for_more
from support.model_node import Card, Node, address
from support.ports import reserve_port
from support.postgres import PASSWORD, Postgres
from support.programs import ROOT, require_tool
from support.released import RELEASES
from support.repeats import Sender

pytestmark = on_postgresql


@pytest.fixture
def pair(timed, start, clock):
    return timed, start(db=timed.db, prefix=clock.prefix)


def health_of(collector):
    return collector.request("GET", "/healthz", status=None).status


def test_collectors_that_start_together_make_the_tables_once(new_database, tmp_path_factory, scan):
    db = new_database()
    collectors = [Collector(tmp_path_factory.mktemp("one"), db=db).launch() for _ in range(4)]
    try:
        for collector in collectors:
            collector.wait_until_up()
        collectors[0].post(scan("h100"))
        eventually(lambda: all(one.hostnames() == ["gpu001"] for one in collectors))
    finally:
        for collector in collectors:
            collector.stop()


def test_reports_of_one_node_to_two_collectors_at_once_give_one_history(pair, clock):
    node, reports = Node("gpu001", [Card(1)], clock), []
    for number in range(12):
        clock.advance(60)
        node.slots[0].is_dead = number % 2 == 1
        reports.append(node.report())
    with ThreadPoolExecutor(8) as pool:
        posts = [pool.submit(one.post, report) for report in reports for one in pair]
    assert [post.result() for post in posts].count("duplicate") == len(reports)
    starts = sorted(one["started_at"] for one in pair[0].items("incidents"))
    assert starts == [report["collected_at"] for report in reports[1::2]]
    assert pair[1].kinds().count("node_first_seen") == 1
    eventually(lambda: all(one.hostnames(state="critical") for one in pair))


def test_no_answer_is_older_than_an_event_that_was_shown(pair, clock):
    """The second collector learns of a report late, as any does for a moment after its commit."""
    node = Node("gpu001", [Card(1)], clock)
    for is_dead in [False, True] * 4:
        clock.advance(60)
        node.slots[0].is_dead = is_dead
        pair[0].post(node.report())
        assert pair[1].kinds() == pair[0].kinds()
        assert pair[1].hostnames(state="critical" if is_dead else "ok") == ["gpu001"]


def test_a_repeat_shows_on_the_other_and_is_never_taken_in_vain(pair, clock):
    node, sender = Node("gpu001", [Card(1)], clock), Sender()
    sender.post(pair[0], node.report())
    clock.advance(60)
    sender.post(pair[0], report := node.report())
    eventually(lambda: pair[1].items("nodes") == pair[0].items("nodes"))
    assert (pair[1].get("nodes", "gpu001"), sender.repeats) == (report, 1)
    clock.advance(60)
    pair[0].request("DELETE", "/api/v1/nodes/gpu001?purge=true")
    assert sender.post(pair[1], node.report()) == "stored"


def test_a_collector_that_is_killed_loses_nothing(collector, start, clock):
    other, acknowledged = start(db=collector.db), {}
    inventory = Node("any", [Card(1)], clock).report()
    with under_load([collector, other], inventory, acknowledged, repeats=2) as failures:
        collector.kill()
        wait_for_more(acknowledged)
    eventually(lambda: set(other.hostnames()) >= set(acknowledged))
    assert lost_of(acknowledged, other) == [] and not failures


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_of_postgresql_loses_nothing(collector, start, postgres, clock, mode):
    both, acknowledged = (collector, start(db=collector.db)), {}
    inventory = Node("any", [Card(1)], clock).report()
    with under_load(both, inventory, acknowledged, repeats=2) as failures:
        postgres.stop(mode)
        try:
            assert [health_of(one) for one in both] == [503, 503]
            eventually(lambda: failures)
        finally:
            postgres.start()
        eventually(lambda: [health_of(one) for one in both] == [200, 200])
        wait_for_more(acknowledged)
    eventually(lambda: set(collector.hostnames()) >= set(acknowledged))
    assert lost_of(acknowledged, collector) == [] and set(failures) == {503}


@contextlib.contextmanager
def without_its_replica(server, url):
    def demand(replicas):
        server.sql(url, f"ALTER SYSTEM SET synchronous_standby_names = '{replicas}'")
        server.sql(url, "SELECT pg_reload_conf()")

    demand("gone")
    try:
        yield "synchronous replica"
    finally:
        demand("")


@contextlib.contextmanager
def frozen(server, url):
    """All processes of the test's own server stop, and keep their connections."""
    others = server.sql(url, "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()")
    first = (server.folder / "data/postmaster.pid").read_text().split()[0]

    def send(number):
        for pid in (first, *(row[0] for row in others)):
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), number)

    send(signal.SIGSTOP)
    try:
        yield "has not answered"
    finally:
        send(signal.SIGCONT)


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize("trouble", [without_its_replica, frozen])
def test_a_postgresql_that_hangs_is_told_and_keeps_no_collector_running(trouble, tmp_path, scan):
    with Postgres() as server:
        collector = Collector(tmp_path, db=server.create()).start()
        try:
            assert health_of(collector) == 200
            with trouble(server, collector.db) as cause:
                eventually(lambda: cause in collector.request("GET", "/healthz", status=None).text)
                assert health_of(collector) == 503 and cause in collector.log()
                collector.stop()
            assert collector.start().post(scan("h100")) == "stored"
        finally:
            collector.stop()


def test_a_released_file_is_copied_whole(start, new_database, tmp_path):
    released = gzip.decompress((RELEASES[0] / "fleet.db.gz").read_bytes())
    (file := tmp_path / "old").write_bytes(released)
    importer = Collector(tmp_path, db=new_database())
    assert PASSWORD not in importer.run("import", file).stderr
    assert "already has nodes" in importer.run("import", file, status=1).stderr
    assert file.read_bytes() == released and list(tmp_path.iterdir()) == [file]

    clock = Clock(tmp_path)  # It stands still, since a list tells its time.
    clock.advance(int(time.time()) - clock.now)
    flags = "--stale-after", "36500d"
    both = [start(*flags, db=db, prefix=clock.prefix) for db in (file, importer.db)]
    routes = ["nodes", "devices", "devices.csv", "events", "incidents", "slurm/nodes.conf"]
    routes += ["devices/1650000000042", "nodes/gpu001/inventories", "nodes/gpu001/inventories/2"]
    for route in routes:
        assert len({one.request("GET", f"/api/v1/{route}").text for one in both}) == 1, route
    for collector in both:  # Ids go on alike.
        collector.post(cloned(collector.get("nodes", "mig"), "new"))
    assert len({one.get("events")["items"][0]["id"] for one in both}) == 1


def test_a_file_in_use_is_copied_with_its_repeats(start, new_database, clock, tmp_path):
    source, node, sender = start(db=tmp_path / "file"), Node("a", [Card(1)], clock), Sender()
    sender.post(source, node.report())
    clock.advance(60)
    sender.post(source, last := node.report())
    source.post(Node("b", [Card(2)], clock).report())
    target = start()
    target.run("import", source.db)
    eventually(lambda: target.items("nodes") == source.items("nodes"))
    assert target.get("nodes", "a") == last


def test_the_views_are_those_of_the_manual(timed, postgres, clock):
    timed.post(Node("gpu001", [Card(1), Card(2, is_dead=True)], clock).report())
    manual = dict(re.findall(r"^\| `(fleet_\w+)` \|.*?\| (`.*`) \|$", page("api.md"), re.M))
    rows = {}
    for view, columns in manual.items():
        rows[view] = postgres.sql(timed.db, f"SELECT {columns.replace('`', '')} FROM {view}")
    now = "2026-01-01 00:00:00+00"
    problem = timed.items("nodes")[0]["problem"]
    assert rows["fleet_nodes"] == [("gpu001", "critical", problem, "2", now, now)]
    assert ("gpu001", Card(1).id, "NVIDIA H100", Card(1).serial, address(0)) in rows[
        "fleet_devices"
    ]
    lost = ("gpu001", Card(2).id, "device_lost", "critical", "device_lost")
    assert rows["fleet_incidents"] == [("1", *lost, now, "", "")]
    assert [row[4] for row in rows["fleet_events"]] == timed.kinds()


def test_any_text_of_a_node_comes_back(collector, clock):
    node = Node("a\0b\1c'\\?$1😀", [Card(1)], clock)
    collector.post(node.report())
    assert collector.items("events", node=node.name)[0]["node"] == node.name


@pytest.mark.usefixtures("engine")
def test_no_complaint_holds_the_password(postgres, tmp_path):
    url, latin = postgres.url("postgres"), postgres.create("ENCODING LATIN1 TEMPLATE template0")
    for db, cause in [
        (postgres.url("missing"), '"missing" does not exist'),
        (url.replace(PASSWORD, PASSWORD + "x"), "password authentication failed"),
        (url.replace(PASSWORD, f"{PASSWORD}%zz"), "no valid PostgreSQL URL"),
        (url.replace(PASSWORD, f"a@{PASSWORD}"), "no valid PostgreSQL URL"),
        (url.replace(PASSWORD, f"{PASSWORD}/a"), "no valid PostgreSQL URL"),
        (url.replace("postgresql:", "postgress:"), "begins with postgresql://"),
        (f"dbname=gpuinv password={PASSWORD}", "begins with postgresql://"),
        (latin, "must be UTF8"),
    ]:
        (config := tmp_path / "config.yaml").write_text(f"server: {{db: '{db}'}}")
        by_flag = Collector(tmp_path, db=db)
        by_file = Collector(tmp_path)
        by_file.flags = ["--config", config, "--listen", "127.0.0.1:0"]
        for collector in (by_flag, by_file):
            assert cause in (complaint := collector.run(status=1).stderr)
            assert PASSWORD not in complaint + collector.run("backup", "x", status=1).stderr


def test_a_database_of_a_newer_release_is_left_alone(collector, postgres):
    postgres.sql(collector.stop().db, "UPDATE numbers SET value = 99 WHERE name = 'version'")
    assert "version 99, from a newer release" in collector.run(status=1).stderr


def page(name):
    return (ROOT / "docs" / name).read_text()


def test_the_manuals_proxy_hides_a_dead_collector(pair, clock, tmp_path):
    proxy = Collector(tmp_path)
    proxy.port = reserve_port()
    site = re.search(r"```nginx\n(.*?)```", page("collector.md"), re.S)[1]
    site = re.sub(r"listen .*;", f"listen 127.0.0.1:{proxy.port};", re.sub(r"ssl_.*;", "", site))
    for name, collector in zip("ab", pair):
        site = site.replace(f"collector-{name}.example.org:8790", f"127.0.0.1:{collector.port}")
    folders = [f"{use}_temp_path .;" for use in "client_body proxy fastcgi uwsgi scgi".split()]
    head = "daemon off; master_process off; pid pid; error_log stderr; events {}"
    (tmp_path / "conf").write_text(f"{head} http {{ access_log off; {' '.join(folders)} {site} }}")

    def is_up():
        with contextlib.suppress(OSError):
            return health_of(proxy) == 200

    command = [require_tool("nginx"), "-e", "stderr", "-p", tmp_path, "-c", "conf"]
    with subprocess.Popen(command) as nginx:
        try:
            eventually(is_up)
            node, sender = Node("gpu001", [Card(1)], clock), Sender()
            for number in range(8):
                if number == 4:
                    pair[0].kill()
                clock.advance(60)
                assert sender.post(proxy, report := node.report()) in ("stored", "unchanged")
            assert proxy.get("nodes", "gpu001") == report and sender.repeats > 0
        finally:
            nginx.terminate()
