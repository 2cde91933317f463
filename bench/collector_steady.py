#!/usr/bin/env python3
"""What gpuinv-collector costs once a fleet of nodes with eight H100s has settled.

unchanged   a report that says nothing new, against the collector of release 0.1.0
large       50,000 nodes with a year of history, against 5,000
shared      two collectors on one PostgreSQL

Needs release builds, and the dev build's fake machines. The senders share the collector's cores.
"""

import argparse
import asyncio
import contextlib
import gzip
import json
import random
import re
import socket
import sqlite3
import ssl
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from collector_load import MIB, QUERIES, ROOT, Client, Fleet, Server, Table, make_certificate
from collector_load import p95_ms, simulated_inventory, stamp, uptime_ms

sys.path.insert(0, str(ROOT / "tests"))
from support.postgres import Postgres  # type: ignore[import] # noqa: E402
from support.repeats import by_pointer  # type: ignore[import] # noqa: E402

DAY = 86_400
INTERVAL = 300
LOST = "[gpu2]; nvml.fault = 15; cuda = unlisted; platforms = -"
QUERIES_OF_THE_PAST = [
    "/api/v1/events?since=30d",
    "/api/v1/events?node={node}",
    "/api/v1/events?kind=driver_changed",
    "/api/v1/incidents",
    "/api/v1/incidents?open=true",
    "/api/v1/incidents?severity=critical&since=30d",
    "/api/v1/nodes?attention=true&sort=severity",
    "/api/v1/acknowledgements",
    "/api/v1/devices/{serial}/rma",
    "/api/v1/search?q={serial}",
    "/api/v1/search?q={serial:.11}",
    "/api/v1/report",
    "/api/v1/report?from=365d",
]


class Agents:
    """They send as gpuinv-agent does, with every reading of every GPU changed in each report."""

    def __init__(self, fleet: Fleet, inventory: bytes, tls: ssl.SSLContext | None = None) -> None:
        self.fleet = fleet
        self.tls = tls
        self.port = 0
        self.round = 0
        self.bases: dict[int, str] = {}
        self.sessions: dict[int, ssl.SSLSession | None] = {}
        self.sizes: list[int] = []
        self.readings = {
            pointer: value
            for pointer, value in by_pointer(json.loads(inventory)).items()
            if re.search("/readings/|/duration_ms", pointer) and type(value) in (int, float)
        }

    def post(self, number: int, body: bytes, headers: str = "") -> None:
        head = f"POST /api/v1/inventories HTTP/1.0\r\nContent-Length: {len(body)}\r\n{headers}\r\n"
        link = socket.create_connection(("127.0.0.1", self.port))
        if self.tls:
            session = self.sessions.get(number)
            link = self.tls.wrap_socket(link, server_hostname="127.0.0.1", session=session)
        with link, link.makefile("rb") as reader:
            link.sendall(head.encode() + body)
            answer = reader.read().decode()
            assert answer[9:12] == "200", answer
            if base := re.search(r"Gpuinv-Base: (\S+)", answer):
                self.bases[number] = base[1]
                if isinstance(link, ssl.SSLSocket):
                    assert link.session_reused or number not in self.sessions
                    self.sessions[number] = link.session
        self.sizes.append(len(body))

    def scan(self, number: int) -> None:
        if number not in self.bases:
            return self.post(number, self.fleet.report(number, self.round))
        moved: dict[str, object]
        moved = {at: int((value + 9) * 2 * random.random()) for at, value in self.readings.items()}
        moved |= {"/report_id": self.fleet.report_id(number, self.round).decode()}
        moved |= {"/collected_at": stamp(), "/node/uptime_ms": uptime_ms()}
        body = gzip.compress(json.dumps(moved, separators=(",", ":")).encode(), 3)
        headers = f"Content-Encoding: gzip\r\nGpuinv-Base: {self.bases[number]}\r\n"
        self.post(number, body, headers)

    def each(self, send: Callable[[int], None], count: int, per_second: float = 1e9) -> float:
        """Returns the seconds that it took."""
        self.round += 1
        self.sizes.clear()
        started = time.monotonic()

        def in_turn(number: int) -> None:
            time.sleep(max(started + number / per_second - time.monotonic(), 0))
            send(number)

        with ThreadPoolExecutor(32) as pool:
            list(pool.map(in_turn, range(count)))
        return time.monotonic() - started


def cost_of_unchanged(server: Server, agents: Agents) -> list[float]:
    """Bytes of body, milliseconds of CPU and bytes written for each; and the CPU for a new node."""
    agents.port, count = server.port, agents.fleet.size
    agents.each(agents.scan, count)
    first = 1000 * server.cpu_seconds() / count
    if agents.bases:  # So that each later one replaces a row.
        agents.each(agents.scan, count)
    before = server.cpu_seconds(), server.written_bytes()
    agents.each(agents.scan, count, 50_000 / INTERVAL)
    server.process.terminate()  # What it writes only when it stops counts too.
    while "zombie" not in Path(f"/proc/{server.process.pid}/status").read_text():
        time.sleep(0.05)
    cpu, written = server.cpu_seconds() - before[0], server.written_bytes() - before[1]
    return [statistics.mean(agents.sizes), 1000 * cpu / count, written / count, first]


def measure_unchanged(table: Table, options: argparse.Namespace, folder: Path) -> None:
    inventory = simulated_inventory()
    fleet = Fleet(inventory, options.nodes or 3000)
    for scheme in ("HTTP", "TLS"):
        flags, tls = make_certificate(folder) if scheme == "TLS" else ([], None)
        costs = []
        for name, programs in (("old", options.released), ("new", options.bin)):
            with Server(programs, folder / f"{name}-{scheme}", flags) as server:
                costs.append(cost_of_unchanged(server, Agents(fleet, inventory, tls)))
        for what, unit, old, new in zip(("body", "CPU", "written"), ("B", "ms", "B"), *costs):
            table.add(f"{scheme}: {what}, 0.1.0", old, unit)
            table.add(f"{scheme}: {what}", new, unit, 2000 if what == "body" else None)
            table.add(f"{scheme}: {what}, ratio", new / old, "", None if tls else 0.1)
        table.add(f"{scheme}: CPU for a new node, 0.1.0", costs[0][-1], "ms")
        table.add(f"{scheme}: CPU for a new node", costs[1][-1], "ms")


def invent_past(file: Path, nodes: int) -> None:
    """For each node, two events a month and four incidents a year. Reports would take hours."""
    start, count = int(time.time()) - 365 * DAY, 24 * nodes
    series = f"""
        WITH RECURSIVE series(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM series LIMIT {count})
        SELECT n, 1 + n * 7919 % {nodes} AS node, {start} + n * {364 * DAY} / {count} AS at
        FROM series"""
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.executescript(
            f"""INSERT INTO events (node_id, time, occurred_at, kind, before, after, message)
            SELECT node, at, at, iif(n % 2, 'driver_changed', 'kernel_changed'), n, n + 1,
                   'changed from one version to the next' FROM ({series});
            INSERT INTO incidents (node_id, subject, device, code, severity, message, started_at,
                                   ended_at, outcome)
            SELECT node, '', 'GPU-' || n, 'pcie_link_narrow', iif(n % 24, 'warning', 'critical'),
                   'its link is narrow', at, at + 7200, 'recovered'
            FROM ({series}) WHERE n % 6 = 0"""
        )


def live_a_year(agents: Agents) -> None:
    """Each node comes a year ago. One in twenty loses a GPU, and a tenth of those still lack it."""
    sick = Fleet(simulated_inventory(LOST), agents.fleet.size, agents.fleet.gpus)

    def live(number: int) -> None:
        story = [(agents.fleet, 365)]
        if number % 20 == 0:
            day = 3 + number * 7 % 359
            story += [(sick, day)] + [(agents.fleet, day - 2)] * (number % 200 != 0)
        for step, (fleet, days) in enumerate(story):
            report = fleet.report(number, -step - 1, days * DAY)
            agents.post(number, report, f"Gpuinv-Waited-Ms: {1000 * days * DAY}\r\n")

    agents.each(live, agents.fleet.size)


def seconds_to_draw(port: int) -> float:
    from support.browser import launch  # type: ignore[import]

    wait = """const done = arguments[0];
        const look = () => document.querySelector(".map")
            ? requestAnimationFrame(() => setTimeout(() => done(performance.now())))
            : setTimeout(look, 5);
        look();"""
    times = []
    with launch() as browser:
        for _ in range(7):
            browser.get("about:blank")
            browser.get(f"http://127.0.0.1:{port}/")
            times.append(browser.execute_async_script(wait) / 1000)
    return float(statistics.median(times))


def measure_query(table: Table, server: Server, fleet: Fleet, query: str, runs: int = 21) -> float:
    """Gives the CPU time of one, which other work on the machine changes less."""
    before = server.cpu_seconds()
    p95 = asyncio.run(p95_ms(Client(server.port, None), fleet, query, runs))
    cpu = 1000 * (server.cpu_seconds() - before) / runs
    is_json = query.startswith("/api") and "/slurm/" not in query
    name = f"{'p95 of' if runs > 1 else 'The first'} `{query}` ({cpu:.0f} ms of CPU)"
    table.add(name, p95, "ms", 100 if is_json else None)
    return cpu if is_json else 0


def measure_the_past(table: Table, server: Server, fleet: Fleet) -> None:
    for days in (1, 180):
        at = stamp(days * DAY)
        measure_query(table, server, fleet, f"/api/v1/summary?at={at}", runs=1)
        for route in ("summary", "nodes", "devices"):
            measure_query(table, server, fleet, f"/api/v1/{route}?at={at}")
    table.add("Peak resident memory, with the past", server.peak_resident_bytes() / MIB, "MiB", 400)


def measure_size(table: Table, options: argparse.Namespace, folder: Path, size: int) -> list[float]:
    inventory = simulated_inventory()
    agents = Agents(Fleet(inventory, size), inventory)
    with Server(options.bin, folder, ["--stale-after", "1d"]) as server:
        server.kill()
        invent_past(folder / "fleet.db", size)
        server.start()
        agents.port = server.port
        live_a_year(agents)
        agents.each(agents.scan, size)
        before = server.cpu_seconds()
        seconds = agents.each(agents.scan, size * 30 // INTERVAL, size / INTERVAL)
        share = (server.cpu_seconds() - before) / seconds
        table.add(f"{size:,} nodes: CPU at the default interval", share, "cores", 0.25)
        queries = QUERIES + QUERIES_OF_THE_PAST
        slowest = max(measure_query(table, server, agents.fleet, query) for query in queries)
        table.add("The overview is drawn in", seconds_to_draw(server.port), "s", 0.3)
        memory = server.peak_resident_bytes() / MIB
        table.add("Peak resident memory", memory, "MiB", 400)
        measure_the_past(table, server, agents.fleet)
        table.add("On disk", server.disk_bytes() / 1e6, "MB")
        server.kill()
        table.add("Start after kill -9", server.start(), "s")
    return [share, slowest, memory]


def measure_large(table: Table, options: argparse.Namespace, folder: Path) -> None:
    size = options.nodes or 50_000
    small, large = (measure_size(table, options, folder / str(n), n) for n in (size // 10, size))
    for what, one, ten in zip(("CPU", "The slowest query", "Memory"), small, large):
        table.add(f"{what}, for ten times the nodes", ten / one, "times", 12)


def measure_shared(table: Table, options: argparse.Namespace, folder: Path) -> None:
    inventory = simulated_inventory()
    agents = Agents(Fleet(inventory, options.nodes or 2000), inventory)
    size = agents.fleet.size
    with contextlib.ExitStack() as stack:
        url = stack.enter_context(Postgres(is_durable=True)).create()
        one, other = (stack.enter_context(Server(options.bin, folder / n, [], url)) for n in "ab")
        agents.port = one.port
        for what in ("New nodes", "Unchanged reports"):
            table.add(f"{what} a second", size / agents.each(agents.scan, size), "")
        delays = []
        for number in range(size, size + 30):
            time.sleep(random.random() / 4)
            agents.scan(number)
            started, query = time.monotonic(), f"/api/v1/nodes?node={agents.fleet.hostname(number)}"
            while not json.loads(asyncio.run(Client(other.port, None).get(query)))["total"]:
                time.sleep(0.01)
            delays.append(time.monotonic() - started)
        table.add("Until the other collector shows a report, at most", max(delays), "s", 1)


def main() -> None:
    measures = {"unchanged": measure_unchanged, "large": measure_large, "shared": measure_shared}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--bin", type=Path, default=ROOT / "build/release/bin")
    parser.add_argument("--released", type=Path, default=ROOT / "build/0.1.0/build/release/bin")
    parser.add_argument("--nodes", type=int)
    options = parser.parse_args()
    table = Table()
    with tempfile.TemporaryDirectory(dir=options.bin.parent) as folder:  # /tmp may be memory.
        measures[options.measure](table, options, Path(folder))
    sys.exit(table.missed)


if __name__ == "__main__":
    main()
