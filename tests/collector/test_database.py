"""Nothing that was acknowledged is lost: kills, a full disk, backups and other releases."""

import contextlib
import gzip
import re
import sqlite3
from pathlib import Path

import pytest

from support.collector import COLLECTOR, Collector, cloned, eventually, on_sqlite, reissued
from support.load import lost_of, under_load
from support.mock_collector import MockCollector
from support.programs import lacking, require_tool, run
from support.receiver import notifying
from support.released import RELEASES

HERE = Path(__file__).parent
pytestmark = on_sqlite


def sql(file, statement):
    with contextlib.closing(sqlite3.connect(file)) as database:
        return database.execute(statement).fetchall()


def refusal(*flags):
    command = [COLLECTOR, "--config", "/dev/null", "--listen", "127.0.0.1:0", *flags]
    return run(*command, status=1).stderr


def test_kill_9_loses_no_acknowledged_report(collector, scan):
    acknowledged = {}
    for _ in range(3):
        with under_load([collector], scan("h100"), acknowledged):
            collector.kill()
        collector.start()
    assert lost_of(acknowledged, collector) == []
    assert collector.get("events")["total"] == collector.get("nodes")["total"]
    assert sql(collector.db, "PRAGMA integrity_check") == [("ok",)]


def test_the_answer_waits_for_the_disk(start, scan, tmp_path):
    """A kill cannot show this, since the kernel still writes what it was given."""
    calls = "trace=pwrite64,fsync,fdatasync,sendto,sendmsg"
    trace = ["-D", "-f", "-y", "-o", tmp_path / "trace", "-e", calls]
    prefix = ["env", "ASAN_OPTIONS=detect_leaks=0", require_tool("strace"), *trace]
    start(prefix=prefix).post(scan("h100"))
    eventually(lambda: "HTTP/1.1 200" in (tmp_path / "trace").read_text())
    before = (tmp_path / "trace").read_text().split("HTTP/1.1 200")[0]
    last_calls = re.findall(r"(\w+)\(\d+<[^>]*-wal>", before)[-2:]
    assert last_calls in (["pwrite64", "fdatasync"], ["pwrite64", "fsync"])


def test_a_full_disk_gives_503_and_no_damage(start, scan, tmp_path):
    if run("unshare", "-rm", "true", status=None).returncode != 0:
        lacking("a mount namespace")
    mount = f'mount -t tmpfs -o size=4m none {tmp_path} && exec "$@"'
    collector = start("--db", tmp_path / "db", prefix=["unshare", "-rm", "sh", "-c", mount, "-"])
    disk = Path(f"/proc/{collector.process.pid}/root{tmp_path}")
    collector.post(cloned(scan("h100"), "before"))
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(2**22))

    report = cloned(scan("h100"), "after")
    assert "disk is full" in collector.send(report, status=503).error
    collector.request("DELETE", "/api/v1/nodes/before", status=503)
    assert "No space" in collector.send(b" " * 2**24, status=503).error
    assert collector.hostnames() == [collector.get("nodes", "before")["node"]["hostname"]]
    assert 'outcome="failed"} 1' in collector.request("GET", "/metrics").text
    assert "disk is full" in collector.request("GET", "/healthz", status=503).text

    (disk / "filler").unlink()
    eventually(lambda: collector.request("GET", "/healthz", status=None).status == 200)
    assert collector.post(report) == "stored"
    for name in ("db", "db-wal"):
        (tmp_path / name).write_bytes((disk / name).read_bytes())
    assert sql(tmp_path / "db", "PRAGMA integrity_check") == [("ok",)]
    assert sql(tmp_path / "db", "SELECT hostname FROM nodes ORDER BY id") == [
        ("before",),
        ("after",),
    ]


def test_a_backup_under_load_can_be_served(collector, start, scan, tmp_path):
    backup = [COLLECTOR, "--config", "/dev/null", "backup", tmp_path / "copy", "--db", collector.db]
    acknowledged = {}
    with under_load([collector], scan("h100"), acknowledged):
        before = set(acknowledged)
        run(*backup)
    assert "File exists" in run(*backup, status=1).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["copy"]
    assert before <= set(start("--db", tmp_path / "copy").hostnames())


def test_files_that_it_must_not_use_are_left_alone(collector, tmp_path):
    assert "another collector has it" in refusal("--db", collector.db)
    sql(collector.stop().db, "PRAGMA user_version = 99")
    sql(tmp_path / "foreign", "CREATE TABLE mine (x)")
    (tmp_path / "text").write_text("no database\n" * 100)
    for file, cause in [
        (collector.db, "version 99, from a newer release"),
        (tmp_path / "foreign", "another program"),
        (tmp_path / "text", "not a database"),
    ]:
        before = file.read_bytes()
        assert cause in refusal("--db", file)
        assert file.read_bytes() == before


def test_a_database_of_version_1_still_works(start, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "old")) as database:
        database.executescript((HERE / "database-1.sql").read_text())
    collector = start("--db", tmp_path / "old")
    (device,) = collector.items("devices")
    assert (device["serial"], device["state"]) == ("1650000000001", "unavailable")
    assert "Gres=gpu:h100:1" in collector.fetch("slurm", "nodes.conf").text
    assert collector.kinds() == ["node_first_seen", "state_changed", "finding_raised"]

    healthy = collector.get("nodes", "gpu001", "inventories", 1)
    assert collector.post(healthy) == "duplicate"
    assert collector.post(reissued(healthy, uptime_ms=1)) == "late"
    assert collector.post(reissued(healthy)) == "stored"
    assert collector.kinds()[3:] == ["state_changed", "finding_cleared"]


@pytest.fixture
def upgraded(start, tmp_path):
    """upgraded(SQL): the first release's database, in which a lost card was replaced."""

    def upgrade(script=""):
        file = tmp_path / "old"
        file.write_bytes(gzip.decompress((RELEASES[0] / "fleet.db.gz").read_bytes()))
        with contextlib.closing(sqlite3.connect(file)) as database:
            database.executescript(script)
        return start("--db", file, "--stale-after", "36500d")

    return upgrade


# Each state of gpu001 gets an hour, and `keep_inventories` removes the first ones.
SPREAD = """
    UPDATE inventories SET since = since - 3600 * (4 - id), until = until - 3600 * (3 - id)
        WHERE id < 4;
    UPDATE events SET time = time - 3600 * (3 - (id + 1) / 3 - (id = 4)) WHERE id < 7;
    UPDATE placements SET since = since - 3600 * iif(id = 4, 1, 3), until = until - 3600
        WHERE id <= 4;
    DELETE FROM inventories WHERE id <= {pruned};
"""


@pytest.mark.parametrize("pruned", [0, 1, 2, 3])
def test_an_upgrade_finds_the_incidents_with_or_without_the_inventories(upgraded, pruned):
    collector = upgraded(SPREAD.format(pruned=pruned))
    for _ in ("upgraded", "rebuilt"):
        history = collector.get("devices", "1650000000042")
        (incident,), (stay,) = history["incidents"], history["placements"]
        assert (incident["code"], incident["outcome"]) == ("device_lost", "replaced")
        times = [stay["since"], incident["started_at"], incident["ended_at"], stay["until"]]
        assert [time[11:13] for time in times] == ["15", "16", "17", "17"]
        (stay,) = collector.get("devices", "1650861644375")["placements"]
        assert (stay["since"], stay["until"]) == (times[0], None)
        assert [event["id"] for event in collector.items("events")] == list(range(11, 0, -1))
        collector.stop().run("rebuild")
        collector.start()


def test_an_upgrade_keeps_the_past_of_a_deleted_node_and_passes_over_damage(upgraded):
    collector = upgraded(
        """DELETE FROM inventories WHERE node = 'mig'; DELETE FROM nodes WHERE node = 'mig';
        UPDATE placements SET until = since WHERE node = 'mig';
        UPDATE nodes SET summary = x'00'; UPDATE inventories SET body = x'00' WHERE id = 3"""
    )
    assert "inventory 3 is damaged" in collector.log()
    assert collector.hostnames() == ["blind", "gpu001", "mi210x4"]
    assert collector.kinds(node="mig") == ["node_first_seen"]
    assert collector.get("devices", "1650090707461")["placements"][0]["node"] == "mig"


def test_settings_come_from_the_file_and_flags_win(tmp_path, scan, engine):
    (tmp_path / "token").write_text("secret")
    (tmp_path / "config.yaml").write_text(
        "slurm: {types: {NVIDIA H100 80GB HBM3: big}}\n"
        "server: {db: unused.db, read_token_file: token}\n"
    )
    collector = Collector(tmp_path, "--config", tmp_path / "config.yaml").start()
    try:
        collector.post(scan("h100"))
        collector.fetch("nodes", status=401)
        assert "gpu:big:1" in collector.fetch("slurm", "nodes.conf", token="secret").text
    finally:
        collector.stop()
    assert not (tmp_path / "unused.db").exists()


def test_a_silence_that_a_receiver_knows_by_its_event_ends_once(start, clock, node, tmp_path):
    def told():
        notices = [one for message in receiver.reports() for one in message["notifications"]]
        return [(one["event"], one["outcome"]) for one in notices]

    with MockCollector() as receiver:
        flags = notifying(tmp_path, {"url": receiver.url})
        collector = start(*flags, "--stale-after", "1s", prefix=clock.prefix)
        collector.post(node.report())
        clock.advance(60)
        eventually(lambda: 'outcome="sent"} 1' in collector.request("GET", "/metrics").text)
        ((packed,),) = sql(collector.stop().db, "SELECT packed FROM receivers")
        as_of_0_2_0, count = re.subn(rb'"id":-', b'"id":', gzip.decompress(packed))
        assert count > 0
        with contextlib.closing(sqlite3.connect(collector.db, isolation_level=None)) as database:
            database.execute("UPDATE receivers SET packed = ?", [gzip.compress(as_of_0_2_0)])
        collector.start().post(node.report())
        eventually(lambda: clock.advance(1) and len(told()) > 1)
        assert told()[:2] == [("started", None), ("ended", "recovered")]
