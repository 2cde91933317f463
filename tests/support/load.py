"""Senders that keep collectors busy while something happens to those."""

import collections
import contextlib
import http.client
import itertools
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

from support.collector import cloned, eventually, reissued
from support.repeats import Sender


def wait_for_more(acknowledged):
    wanted = len(acknowledged) + 12
    eventually(lambda: len(acknowledged) >= wanted)


@contextlib.contextmanager
def under_load(collectors, inventory, acknowledged, repeats=0):
    """Eight senders of new nodes, which note the ids of each node's reports from the last one that
    was acknowledged on. Gives a count of the answers that were not 200."""
    failures = collections.Counter()
    is_over = threading.Event()

    def send_node(name, collector):
        sender, first = Sender(), cloned(inventory, name)
        for number in range(1 + repeats):
            report = reissued(first, uptime_ms=10**9 + number)
            acknowledged.get(name, []).append(report["report_id"])
            answer = sender.send(collector, report)
            if answer.status != 200:
                return failures.update([answer.status])
            acknowledged[name] = [report["report_id"]]

    def send(prefix):
        for number, collector in enumerate(itertools.cycle(collectors)):
            if is_over.is_set():
                return
            with contextlib.suppress(OSError, http.client.HTTPException):
                send_node(f"{prefix}-{number}", collector)

    with ThreadPoolExecutor(8) as pool:
        senders = [pool.submit(send, uuid.uuid4().hex[:8]) for _ in range(8)]
        try:
            wait_for_more(acknowledged)
            yield failures
        finally:
            is_over.set()
    for sender in senders:
        sender.result()


def lost_of(acknowledged, collector):
    """The nodes whose latest report is older than one that was acknowledged."""
    latest = {name: collector.get("nodes", name)["report_id"] for name in acknowledged}
    return [name for name, ids in acknowledged.items() if latest[name] not in ids]
