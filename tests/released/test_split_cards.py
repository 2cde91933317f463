"""The upgrade of 0.2.0's database makes each card one, and keeps the ids that still hold."""

import contextlib
import gzip
import json
import sqlite3

import pytest

from support.clock import Clock
from support.collector import Collector
from support.inventories import column
from support.released import RELEASES, load

RELEASE = next(release for release in RELEASES if release.name == "0.2.0")
SWAPPED, MISSING, CLEARED = "1650000000077", "1650954976910", "1650374655766"


@pytest.fixture
def upgraded(tmp_path):
    """upgraded(SQL): a collector on that database, after the script has run on it."""
    clock = Clock(tmp_path)
    clock.advance(load(RELEASE / "answers.json.gz")["now"] - clock.now)
    collector = Collector(tmp_path, "--stale-after", "36500d", prefix=clock.prefix)

    def upgrade(script=""):
        collector.db.write_bytes(gzip.decompress((RELEASE / "fleet.db.gz").read_bytes()))
        with contextlib.closing(sqlite3.connect(collector.db)) as database:
            database.executescript(script)
        return collector.start()

    yield upgrade
    collector.stop()


def test_each_card_is_one_and_has_its_own_failure(upgraded):
    collector = upgraded()
    incidents = {one["id"]: one for one in collector.items("incidents")}
    assert [(incidents[id]["serial"], incidents[id]["outcome"]) for id in (5, 7, 6, 9)] == [
        (SWAPPED, "replaced"),
        (SWAPPED, "replaced"),
        (MISSING, None),
        (CLEARED, "removed"),
    ]
    events = {one["id"]: one for one in collector.items("events")}
    for event, kind, incident in [
        (29, "finding_raised", 6),
        (30, "finding_raised", 7),
        (36, "finding_closed", 7),
        (41, "finding_raised", 9),
        (42, "finding_closed", 9),
    ]:
        assert (events[event]["kind"], events[event]["device"]) == (
            kind,
            incidents[incident]["device"],
        )
    then = collector.items("devices", node="gpu003", at="2026-01-04T12:00:00Z")
    assert [one["serial"] for one in then if one["last_known"]] == [SWAPPED]

    report = collector.get("report", **{"from": "2026-01-01", "to": "2026-01-31"})
    days = {one["serial"]: (one["failures"], one["gpu_days_lost"]) for one in report["by_card"]}
    assert [days[card] for card in (SWAPPED, MISSING, CLEARED)] == [(1, 2), (1, 2), (1, 1)]
    assert (report["failed_cards"], report["gpu_days_lost"]) == (6, 20)
    assert column(report["by_node"], "node") == ["blind"]


def test_an_acknowledgement_of_all_missing_cards_covers_each(upgraded):
    collector = upgraded(
        """INSERT INTO acknowledgements SELECT 9, node_id, NULL, code, 'both', 'ann', started_at,
            NULL, NULL, 0, 0 FROM incidents WHERE id = 6;
        INSERT INTO covers VALUES (6, 9, 'critical')"""
    )
    missing = collector.items("incidents", code="device_missing")
    assert [one["acknowledgement"]["note"] for one in missing] == ["both", "both"]


def test_silences_become_incidents(upgraded):
    collector = upgraded(
        """DELETE FROM events WHERE kind IN ('node_silent', 'node_returned');
        INSERT INTO events (id, node_id, time, occurred_at, kind, message) VALUES
            (901, 1, 10, 10, 'node_silent', ''), (902, 1, 20, 20, 'node_returned', ''),
            (903, 1, 30, 30, 'node_silent', '')"""
    )
    silences = collector.items("incidents", code="node_silent")
    assert [(one["id"], one["outcome"]) for one in silences] == [(-903, None), (-901, "recovered")]


def test_the_faults_of_its_stored_reports_are_listed(upgraded):
    assert ["Xid 48" in one["message"] for one in upgraded().items("faults", job="81234")] == [True]


def test_cards_become_one_without_the_inventories_too(upgraded):
    collector = upgraded("DELETE FROM bodies; UPDATE entries SET has_body = 0")
    assert column(collector.get("devices", SWAPPED)["incidents"], "id") == [7, 5]
    assert MISSING in column(collector.items("incidents", open="true"), "serial")


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO moved_values VALUES (7, x'{}')",
        """INSERT INTO pulses SELECT 1, node_id, 'mark', id, 'next', last_at, '', last_at,
            last_rank, last_uptime, 0, x'{}' FROM entries WHERE id = 13""",
    ],
    ids=["earlier", "latest"],
)
def test_an_error_count_that_came_in_a_repeat_is_kept(upgraded, statement):
    moved = json.dumps({"/report_id": "next", "/devices/0/readings/corrected_errors": 77})
    collector = upgraded(statement.format(gzip.compress(moved.encode()).hex()))
    counts = collector.get("devices", "1650861644375", "rma")["error_counts"]
    assert counts["corrected_errors"]["value"] == 77
