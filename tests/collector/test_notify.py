"""Who is told what, and how often."""

import json
import re
import time

import pytest

from support.clock import stamp
from support.collector import eventually, on_postgresql, on_sqlite
from support.inventories import column
from support.kernel import log, xid
from support.mock_collector import Answer, MockCollector
from support.model_node import Card
from support.receiver import new_node, notifying, set_dead


@pytest.fixture
def receiver():
    with MockCollector() as server:
        yield server


@pytest.fixture
def telling(start, receiver, tmp_path):
    def start_one(*flags, prefix=(), **settings):
        config = notifying(
            tmp_path, {"url": receiver.url} | settings, public_url="https://inv.example.org/"
        )
        collector = start(*config, *flags, prefix=prefix)
        # The first round tells only what is open.
        set_dead(collector, new_node(900), True)
        eventually(lambda: 'outcome="sent"} 0' not in collector.request("GET", "/metrics").text)
        receiver.forget()
        return collector

    return start_one


def notices(receiver):
    return [one for request in receiver.reports() for one in request["notifications"]]


def told(receiver, node="gpu001"):
    return [f"{one['event']} {one['code']}" for one in notices(receiver) if one["node"] == node]


def settle(collector, receiver, clock=None):
    """A later fault is told, so all before it has been."""
    marker = new_node(901 + collector.get("nodes")["total"])
    set_dead(collector, marker, True)
    eventually(lambda: (clock and clock.advance(1), told(receiver, marker.name))[1])


def test_the_start_and_the_end_are_each_told_once_through_restarts(telling, receiver):
    collector, node = telling(), new_node(1)
    set_dead(collector, node, False)
    set_dead(collector, node, True)
    (start,) = eventually(lambda: notices(receiver))
    card = node.slots[0]
    assert [start[key] for key in ("slot", "serial", "severity")] == ["1", card.serial, "critical"]
    assert start["url"] == "https://inv.example.org/#/nodes/gpu001"
    collector.stop().start()
    set_dead(collector, node, False)
    collector.stop().start()
    settle(collector, receiver)
    assert told(receiver) == ["started device_lost", "ended device_lost"]
    assert len(receiver.requests) == len(receiver.stored)


def set_service(collector, node, state, **more):
    node.service = {"state": state, "reason": "Xid 119 <!here>", **more}
    node.booted -= 1
    assert collector.post(node.report()) == "stored"


def repair(collector, node, end):
    set_service(collector, node, "drained")
    for step in ("evidence", "reboot", "settle", "test"):
        set_service(collector, node, "repairing", step=step)
    set_service(collector, node, end)


def test_a_repair_is_one_notice_and_what_has_not_worked_reaches_every_receiver(telling, receiver):
    collector = telling(min_severity="critical")
    repair(collector, new_node(1), "in_service")
    repair(collector, new_node(2), "needs_person")
    set_service(collector, new_node(3), "in_service", drain_withheld="2 of 9 are drained")
    settle(collector, receiver)
    settle(collector.stop().start(), receiver)
    assert told(receiver) == ["repaired out_of_service"]
    assert told(receiver, "gpu002") == ["started needs_person"]
    assert told(receiver, "gpu003") == ["started drain_withheld"]


@on_sqlite
def test_in_a_chat_a_repair_is_one_quiet_line(telling, receiver):
    repair(telling(format="slack"), new_node(1), "in_service")
    (message,) = eventually(receiver.reports)
    assert re.fullmatch(
        r"Repaired: gpu001 is back in service after .*119 ‹!here›.*", message["text"]
    )


def test_nothing_is_lost_while_the_receiver_is_down(telling, receiver):
    collector, node = telling(), new_node(1)
    receiver.always(503)
    set_dead(collector, new_node(2), True)
    eventually(lambda: len(receiver.requests) > 1)
    set_dead(collector, node, True)
    set_dead(collector, node, False)
    assert collector.log().count("notify[0] takes no message (HTTP 503)") == 1
    assert receiver.url not in collector.log()
    collector.stop()
    receiver.first(Answer(lost=True))
    settle(collector.start(), receiver)
    assert told(receiver) == ["started device_lost", "ended device_lost"]
    assert told(receiver, "gpu002") == ["started device_lost"]


def hold_up(collector, receiver):
    """The receiver goes down, and a message waits for it."""
    receiver.always(503)
    set_dead(collector, new_node(800), True)
    eventually(lambda: receiver.requests)


def test_what_reaches_the_severity_and_ends_during_an_outage_is_told(telling, receiver):
    collector, node = telling(min_severity="critical"), new_node(1)
    node.has_old_driver = True
    set_dead(collector, node, False)
    hold_up(collector, receiver)
    node.booted -= 1
    worse = node.report()
    worse["findings"][0]["severity"] = "critical"
    collector.post(worse)
    node.has_old_driver = False
    set_dead(collector, node, False)
    receiver.always(200)
    settle(collector, receiver)
    assert told(receiver) == ["started old_driver", "ended old_driver"]


@pytest.mark.parametrize("takes", [2**20, 8000], ids=["1 MiB", "8 kB"])
@pytest.mark.parametrize("form", ["json", "slack", "alertmanager"])
def test_a_fleet_that_fails_is_told_whole_in_bounded_messages(
    start, receiver, tmp_path, form, takes
):
    nodes = [new_node(number) for number in range(1, 41)]
    collector = start()
    for number, node in enumerate(nodes):
        node.name += ".a" * 100  # Each dot grows in a chat.
        node.slots = [Card(100 * number + slot, is_dead=True) for slot in range(16)]
        collector.post(node.report())
    largest = 16000 if form == "slack" else 256 * 1024
    taken = []

    def answer(request):
        if len(request.body) > takes:
            return Answer(413)
        if form != "alertmanager" and len(receiver.requests) % 16 == 1:
            return Answer(503)
        taken.append(request.body.decode())
        return Answer()

    receiver.answer = answer
    collector.flags += notifying(tmp_path, {"url": receiver.url, "format": form})
    collector.stop().start()
    name, count = (r"gpu\d+", 40) if form == "slack" else (r"GPU-\d+", 640)
    eventually(lambda: len(set(re.findall(name, " ".join(taken)))) == count)
    assert max(len(request.body) for request in receiver.requests) <= largest
    assert "refused" not in collector.log()
    if form == "json":
        assert len(notices(receiver)) == 640 and len(receiver.stored) == len(taken) > 1


def test_one_notice_that_is_too_large_holds_up_no_other(telling, receiver):
    collector = telling()
    receiver.first(Answer(413))
    set_dead(collector, new_node(1), True)
    eventually(lambda: "refused a message (HTTP 413)" in collector.log())
    settle(collector, receiver)


@pytest.mark.parametrize("is_acknowledged", [False, True])
def test_another_xid_is_told(telling, receiver, machine, is_acknowledged):
    collector, node = telling(), machine("h100x8")
    log(node, xid(119))
    collector.post(node.inventory("--quick"))
    eventually(lambda: told(receiver))
    if is_acknowledged:
        collector.acknowledge("gpu001")
        settle(collector, receiver)
    log(node, xid(48), at=86100)
    collector.post(node.inventory("--quick"))
    eventually(lambda: told(receiver) == ["started gpu_fault", "worsened gpu_fault"])
    assert notices(receiver)[-1]["message"].startswith("Xid 48")


def test_another_silence_is_told_although_the_first_was_acknowledged(telling, receiver):
    collector, node = telling("--stale-after", "1s", min_severity="critical"), new_node(1)
    node.has_old_driver = True
    collector.post(node.report())
    eventually(lambda: told(receiver))
    collector.acknowledge("gpu001")
    collector.post(node.report())
    events = ["started", "ended", "started"]
    eventually(lambda: told(receiver) == [f"{event} node_silent" for event in events])


@on_postgresql
def test_of_two_collectors_one_sends_each_message(start, telling, receiver, tmp_path):
    one = telling()
    other = start("--config", tmp_path / "notify.yaml", db=one.db)
    for number in range(1, 13):
        set_dead((one, other)[number % 2], new_node(number), True)
        eventually(lambda: number > 4 or told(receiver, f"gpu{number:03}"))
    one.stop()
    settle(other, receiver)
    assert [told(receiver, f"gpu{n:03}") for n in range(1, 13)] == [["started device_lost"]] * 12
    assert len(receiver.requests) == len(receiver.stored)


def test_a_message_that_is_refused_holds_up_no_other(telling, receiver):
    collector = telling()
    receiver.first(Answer(400))
    set_dead(collector, new_node(1), True)
    eventually(lambda: "refused a message (HTTP 400)" in collector.log())
    settle(collector, receiver)


def test_a_receiver_that_has_taken_nothing_yet_loses_nothing_by_refusing(start, receiver, tmp_path):
    receiver.always(422)
    collector = start(*notifying(tmp_path, {"url": receiver.url}))
    set_dead(collector, node := new_node(1), True)
    eventually(lambda: "HTTP 422; is its `format` right?" in collector.log())
    set_dead(collector, node, False)
    collector.stop()
    receiver.first(Answer(400))
    settle(collector.start(), receiver)
    assert told(receiver) == ["started device_lost", "ended device_lost"]


def test_a_flapping_card_makes_a_few_messages(telling, receiver, clock, node):
    collector = telling(prefix=clock.prefix)
    for turn in range(40):
        clock.advance(5)
        set_dead(collector, node, turn % 2 == 0)
    settle(collector, receiver, clock)
    events = ["started", "ended", "started", "ended", "flapping"]
    assert told(receiver) == [f"{event} device_lost" for event in events]
    clock.advance(3700)
    eventually(lambda: told(receiver)[5:] == ["ended device_lost"])
    assert [one["times"] for one in notices(receiver) if one["node"] == "gpu001"][-1] == 20


def test_a_rack_makes_a_few_short_messages(telling, receiver):
    collector = telling(format="slack", group_wait="200ms")
    for number in range(1, 61):
        set_dead(collector, new_node(number), True)
    texts = lambda: [message["text"] for message in receiver.reports()]  # noqa: E731
    eventually(lambda: len(set(re.findall(r"gpu\d+", " ".join(texts())))) == 60)
    assert len(texts()) < 10 and max(map(len, texts())) < 2000


@on_sqlite
def test_in_a_chat_each_fault_stands_with_its_own_advice(start, receiver, tmp_path, machine):
    collector, node = start(), machine("h100x8")
    log(node, xid(119, address="0000:18:00"), xid(64), xid(119, address="0000:2a:00"))
    collector.post(node.inventory("--quick"))
    collector.flags += notifying(tmp_path, {"url": receiver.url, "format": "slack"})
    incidents = collector.stop().start().items("incidents", code="gpu_fault")
    assert len(set(column(incidents, "advice"))) == 3
    (message,) = eventually(receiver.reports)
    paragraphs = message["text"].replace("\u2060", "").split("\n\n")
    for one in incidents:
        (own,) = [text for text in paragraphs if one["serial"] in text and "gpu_fault" in text]
        assert own.endswith(one["advice"])


@on_sqlite
def test_an_alert_outlasts_the_wait_for_its_repeat(start, receiver, tmp_path):
    collector = start()
    set_dead(collector, new_node(1), True)
    slow = {"url": receiver.url, "format": "alertmanager", "group_wait": "10m"}
    collector.flags += notifying(tmp_path, slow)
    collector.stop().start()
    (alert,) = json.loads(eventually(lambda: receiver.requests)[0].body)
    assert alert["endsAt"] > stamp(time.time() + 2 * 12 * 600)


def test_silence_and_return_are_told_whatever_the_severity(telling, receiver):
    collector, node = telling("--stale-after", "1s", min_severity="critical"), new_node(1)
    node.has_old_driver = True
    collector.post(node.report())
    eventually(lambda: told(receiver))
    collector.post(node.report())
    eventually(lambda: told(receiver)[:2] == ["started node_silent", "ended node_silent"])


def test_what_is_acknowledged_is_not_told_until_that_ends(telling, receiver):
    collector, node = telling(), new_node(1)
    hold_up(collector, receiver)
    set_dead(collector, node, True)
    made = collector.acknowledge("gpu001")
    receiver.always(200)
    settle(collector, receiver)
    assert told(receiver) == []
    collector.request("DELETE", f"/api/v1/acknowledgements/{made['id']}")
    eventually(lambda: told(receiver) == ["started device_lost"])


def test_old_files_that_fill_the_past_tell_nobody(telling, receiver, node, clock):
    collector = telling()
    reports = []
    for is_dead in (False, True, False):
        clock.advance(60)
        node.slots[0].is_dead = is_dead
        reports.append(node.report())
    for report in reversed(reports):
        collector.post(report)
    settle(collector, receiver)
    assert collector.get("incidents", node="gpu001")["total"] == 1 and told(receiver) == []


def test_a_nodes_text_mentions_and_links_nothing(telling, receiver):
    collector, node = telling(format="slack"), new_node(1)
    text = (
        "<!channel> <@U1> @here <https://x.example|a> [a](http://x.example) www.x.example &lt;|>\n"
    )
    node.name = text.strip()
    node.slots[0].is_dead = True
    report = node.report()
    report["findings"][0] |= {"message": text, "advice": text}
    report["devices"][0] |= {"name": text, "serial": text}
    collector.post(report)
    (message,) = eventually(receiver.reports)
    rest, links = re.subn(r"<https://inv\.example\.org/#/nodes/[\w%.]+\|Open>", "", message["text"])
    assert links == 1 and rest.count("channel") == 5 and rest.count("\n") == 2
    assert re.findall(r"[<>]|@\w|://|\]\(|\w\.[a-z]|&(?!amp;)", rest) == []


def test_the_address_may_be_in_a_file_and_a_reload_follows_it(start, receiver, tmp_path):
    collector = start(*notifying(tmp_path))
    set_dead(collector, new_node(1), True)
    notifying(tmp_path, {"url_file": "hook"})
    (tmp_path / "hook").write_text("hooks.example.org/secret")
    assert re.search("hook must hold one address", collector.reload())
    (tmp_path / "hook").write_text(f"\ufeff{receiver.url}\r\n")
    assert "reloaded" in collector.reload() and "secret" not in collector.log()
    eventually(lambda: told(receiver) == ["started device_lost"])
