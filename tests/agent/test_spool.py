import fcntl
import gzip
import json
import resource
import signal
import time

import pytest

from support.agent import wait_for
from support.kills import kill_at_random
from support.mock_collector import Answer, MockCollector


def racks(collector):
    return "".join(report["node"]["labels"]["rack"] for report in collector.reports())


def live_through_an_outage(agent, collector, states):
    collector.always(503)
    agent.configure(labels={"rack": states[0]})
    scans = [agent.start().inventory()]
    scans += [agent.reload(labels={"rack": state}) for state in states[1:]]
    agent.stop()
    # A request that the stopped agent has left on its way still belongs to the outage.
    collector.answer = lambda request: Answer(200 if request.headers["X-Later"] else 503)
    agent.configure(collectors=[{"url": collector.url, "headers": {"X-Later": "yes"}}])
    agent.once()
    return scans + [agent.inventory()]


def test_an_outage_keeps_the_first_report_of_each_state_and_the_newest(reporter, collector):
    scans = live_through_an_outage(reporter(), collector, "AAAABBBAA")
    assert collector.reports() == [scans[0], scans[4], scans[7], scans[9]]


def test_a_scan_that_changed_nothing_reaches_the_disk_only_when_the_agent_stops(
    reporter, collector
):
    collector.always(503)
    agent = reporter().start()
    first = agent.spooled()
    newest = [agent.scan(), agent.scan()][-1]
    assert agent.spooled() == first
    agent.stop()
    assert json.loads(gzip.decompress(agent.spooled()[1].read_bytes())) == newest


def test_a_full_spool_drops_its_oldest_and_counts(reporter, collector):
    agent = reporter()
    agent.configure(spool={"max_reports": 4})
    collector.always(503)
    agent.configure(labels={"rack": "A"})
    agent.start()
    for state in "BCDEFG":
        agent.reload(labels={"rack": state})
    assert "dropped the oldest, 3 reports so far" in agent.log()
    collector.always(200)
    wait_for(lambda: not agent.spooled())
    assert racks(collector).endswith("DEFG") and len(racks(collector)) <= 5  # One in flight.


def test_the_size_limit_never_drops_the_newest(reporter, collector):
    agent = reporter()
    agent.configure(spool={"max_size": "1KiB"})
    scans = live_through_an_outage(agent, collector, "AB")
    assert collector.reports() == scans[-1:]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:500] + b"????" + data[504:]],
    ids=["empty", "cut", "garbled"],
)
def test_a_damaged_file_is_set_aside(reporter, collector, damage):
    collector.always(503)
    agent = reporter()
    agent.once(status=1)
    (path,) = agent.spooled()
    path.write_bytes(damage(path.read_bytes()))
    collector.always(200)
    assert "damaged" in agent.once(status=1).stderr
    assert collector.reports() == [agent.inventory()]
    assert [kept.name for kept in agent.refused()] == [path.name]


def test_reads_a_queue_as_the_first_release_wrote_it(make_agent, collector):
    """Neither these names nor this content may ever stop working."""
    agent = make_agent(collectors=[{"url": collector.url}])
    queue = agent.folder / "state/spool-1/0123456789abcdef0123456789abcdef"
    queue.mkdir(parents=True)
    (queue / ".gpuinv-torn.tmp").write_text("{")
    for number in 9, 10:
        report = json.dumps({"report_id": number}).encode()
        (queue / f"{number:016}-f{number}.json.gz").write_bytes(gzip.compress(report))
    agent.once()
    assert list(collector.stored) == [9, 10, agent.inventory()["report_id"]]
    assert list(agent.folder.glob("state/spool-1/*/*")) == []


def test_a_corrected_address_gets_the_reports_that_waited(reporter, collector):
    with MockCollector() as wrong:
        wrong.always(404)
        agent = reporter(url=wrong.url).start()
        first = agent.inventory()
        second = agent.reload(collectors=[{"url": collector.url}])
        wait_for(lambda: collector.reports() == [first, second])


def test_a_start_waits_for_the_lock_that_a_killed_agent_left(reporter, collector):
    agent = reporter()
    agent.once()
    with next(agent.folder.glob("state/**/lock")).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        agent.launch()
        time.sleep(0.5)
    wait_for(lambda: len(collector.reports()) == 2 or agent.has_ended())
    assert not agent.has_ended(), agent.log()


def test_two_agents_never_share_a_spool(reporter):
    agent = reporter().start()
    assert "another gpuinv-agent" in agent.once(status=1).stderr
    agent.once("--files-only")


def test_a_full_disk_stops_neither_delivery_nor_the_agent(reporter, collector):
    """A limit on file size fails writes half-way, as a full disk does, and needs no root."""
    collector.always(503)
    agent = reporter().start()
    first = agent.inventory()
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, (3000, limit[1]))
    agent.configure(node_name="gpu018")
    agent.process.send_signal(signal.SIGHUP)
    agent.wait_for_log("reports wait in memory only")
    agent.wait_for_log("inventory.json as it is")
    collector.always(200)
    wait_for(lambda: len(collector.reports()) == 2)
    assert agent.inventory() == first
    assert list(agent.folder.rglob("*.tmp")) == []
    resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, limit)
    agent.scan()
    assert "on disk again" in agent.log()


def test_kill_9_loses_no_change_and_tears_no_file(reporter, collector):
    assert kill_at_random(reporter(), collector, rounds=10, seed=1).shown > 0


def test_a_shortage_of_descriptors_sets_no_report_aside(reporter, collector):
    collector.always(503)
    agent = reporter().start()
    wait_for(lambda: collector.requests)
    limits = resource.prlimit(agent.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(agent.process.pid, resource.RLIMIT_NOFILE, (5, limits[1]))
    agent.wait_for_log("Too many open files")
    resource.prlimit(agent.process.pid, resource.RLIMIT_NOFILE, limits)
    collector.always(200)
    wait_for(lambda: agent.spooled() == [])
    assert agent.refused() == []


def test_an_address_that_is_changed_back_gets_the_reports_that_waited(reporter, collector):
    agent = reporter()
    agent.configure(labels={"rack": "A"})
    agent.once()
    with MockCollector() as wrong:
        wrong.always(404)
        agent.configure(labels={"rack": "B"}, collectors=[{"url": wrong.url}])
        agent.once(status=1)
    agent.configure(labels={"rack": "C"}, collectors=[{"url": collector.url}])
    agent.once()
    assert racks(collector) == "ABC"


def test_a_collector_that_stays_gets_nothing_of_one_that_was_taken_out(reporter, collector):
    agent = reporter()
    with MockCollector() as other:
        other.always(503)
        agent.configure(collectors=[{"url": collector.url}, {"url": other.url}])
        agent.once(status=1)
    agent.configure(collectors=[{"url": collector.url}])
    assert "no longer configured" in agent.once().stderr
    assert len(collector.requests) == 2 and len(agent.spooled()) == 1
