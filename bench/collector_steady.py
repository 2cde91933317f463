#!/usr/bin/env python3
"""What gpuinv-collector costs once a fleet of nodes with eight H100s has settled.

unchanged   a report that says nothing new
large       50,000 nodes with a year of history, against 10,000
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

from collector_load import DAY, MIB, QUERIES, ROOT, Client, Fleet, Server, Table, make_certificate
from collector_load import p95_ms, simulated_inventory, stamp, uptime_ms

sys.path.insert(0, str(ROOT / "tests"))
from support.postgres import Postgres  # type: ignore[import] # noqa: E402
from support.repeats import by_pointer  # type: ignore[import] # noqa: E402

INTERVAL = 300
LOST = "[gpu2]; nvml.fault = 15; cuda = unlisted; platforms = -"
OLD_DRIVER = "[nvidia]; version = 570.133.20; cuda = 12080"
QUERIES_OF_THE_PAST = [
    "/api/v1/events?since=30d",
    "/api/v1/events?node={node}",
    "/api/v1/events?kind=driver_changed",
    "/api/v1/events?severity=critical",
    "/api/v1/events?until={time}",
    "/api/v1/events?by=occurred_at",
    "/api/v1/incidents",
    "/api/v1/incidents?until={time}",
    "/api/v1/incidents?code=device_lost",
    "/api/v1/incidents?acknowledged=false",
    "/api/v1/incidents?open=true",
    "/api/v1/incidents?severity=critical&since=30d",
    "/api/v1/nodes?attention=true&sort=severity",
    "/api/v1/acknowledgements",
    "/api/v1/devices/{serial}/rma",
    "/api/v1/search?q={serial}",
    "/api/v1/search?q={serial:.11}",
    "/api/v1/report",
    "/api/v1/report?from=365d",
    "/api/v1/summary?at={time}",
    "/api/v1/map?at={time}",
    "/api/v1/outliers?at={time}",
    "/api/v1/nodes?at={time}&attention=true&sort=severity",
    "/api/v1/nodes/{node}/summary?at={time}",
    "/api/v1/devices?at={time}",
    "/api/v1/devices?at={time}&q={serial}",
    "/api/v1/devices?at={time}&q={serial:.5}",  # Every card's serial begins so.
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
        # A healthy node's error counts stand still, and one that rises needs a whole report.
        self.readings = {
            pointer: value
            for pointer, value in by_pointer(json.loads(inventory)).items()
            if re.search("/readings/(?!.*(errors|replays))|/duration_ms", pointer)
            and type(value) in (int, float)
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


def measure_unchanged(table: Table, options: argparse.Namespace, folder: Path) -> None:
    inventory = simulated_inventory()
    count = options.nodes or 3000
    for scheme in ("HTTP", "TLS"):
        flags, tls = make_certificate(folder) if scheme == "TLS" else ([], None)
        agents = Agents(Fleet(inventory, count), inventory, tls)
        with Server(options.bin, folder / scheme, flags) as server:
            agents.port = server.port
            agents.each(agents.scan, count)
            table.add(f"{scheme}: CPU for a new node", 1000 * server.cpu_seconds() / count, "ms")
            agents.each(agents.scan, count)  # So that each later one replaces a row.
            cpu, written = server.cpu_seconds(), server.written_bytes()
            agents.each(agents.scan, count, 50_000 / INTERVAL)
            table.add(f"{scheme}: body", statistics.mean(agents.sizes), "B", 2000)
            table.add(f"{scheme}: CPU", 1000 * (server.cpu_seconds() - cpu) / count, "ms")
            table.add(f"{scheme}: written", (server.written_bytes() - written) / count, "B")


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
    """Each node came a year ago, and got a new driver yesterday, so none is as it was.

    One in twenty lost a GPU meanwhile, and got another card. A tenth of those still wait for it.
    """
    size, gpus = agents.fleet.size, agents.fleet.gpus
    old, old_sick, sick = (
        Fleet(simulated_inventory(changes), size, gpus)
        for changes in (OLD_DRIVER, f"{OLD_DRIVER}; {LOST}", LOST)
    )

    def live(number: int) -> None:
        day = 4 + number * 7 % 359
        if number % 20:
            story = [(old, 365, -1), (agents.fleet, 1, -1)]
        elif number % 200:
            story = [(old, 365, -1), (old_sick, day, -1), (old, day - 2, 2), (agents.fleet, 1, 2)]
        else:
            story = [(old, 365, -1), (old_sick, day, -1), (sick, 1, -1)]
        for step, (fleet, days, spare) in enumerate(story):
            report = fleet.report(number, -step - 1, days * DAY, spare)
            agents.post(number, report, f"Gpuinv-Waited-Ms: {1000 * days * DAY}\r\n")

    agents.each(live, size)


def fill(server: Server, agents: Agents) -> None:
    """Unless the folder holds that year already."""
    bases = server.folder / "bases.json"
    if not bases.exists():
        for file in server.folder.glob("fleet.db*"):
            file.unlink()
        with server:
            pass
        invent_past(server.folder / "fleet.db", agents.fleet.size)
        with server:
            agents.port = server.port
            live_a_year(agents)
        bases.write_text(json.dumps(list(agents.bases.items())))
    agents.bases = dict(json.loads(bases.read_text()))
    agents.round = int(time.time())  # No report's id comes twice.


def seconds_to_draw(port: int) -> float:
    from support.browser import launch  # type: ignore[import]

    wait = """const done = arguments[0];
        const look = () => document.querySelector(".map")
            ? requestAnimationFrame(() => setTimeout(() => done(performance.now())))
            : setTimeout(look, 5);
        look();"""
    times = []
    with launch() as browser:
        for _ in range(21):  # The first few share the cores with the browser's own start.
            browser.get("about:blank")
            browser.get(f"http://127.0.0.1:{port}/")
            times.append(browser.execute_async_script(wait) / 1000)
    return float(statistics.median(times))


def measure_query(table: Table, server: Server, fleet: Fleet, query: str) -> float:
    """Gives the CPU time of one, which other work on the machine changes less."""
    runs, before = 60, server.cpu_seconds()
    p95 = asyncio.run(p95_ms(Client(server.port, None), fleet, query, runs))
    cpu = 1000 * (server.cpu_seconds() - before) / runs
    is_json = query.startswith("/api") and "/slurm/" not in query
    target = 100 if fleet.size <= 10_000 else 500
    table.add(f"p95 of `{query}` ({cpu:.0f} ms of CPU)", p95, "ms", target)
    return cpu if is_json else 0


def measure_size(table: Table, options: argparse.Namespace, folder: Path, size: int) -> list[float]:
    inventory = simulated_inventory()
    agents = Agents(Fleet(inventory, size), inventory)
    server = Server(options.bin, folder, ["--stale-after", "1d"])
    fill(server, agents)
    with server:
        agents.port = server.port
        agents.each(agents.scan, size)
        before = server.cpu_seconds()
        seconds = agents.each(agents.scan, size * 30 // INTERVAL, size / INTERVAL)
        share = (server.cpu_seconds() - before) / seconds
        table.add(f"{size:,} nodes: CPU at the default interval", share, "cores", 0.25)
        queries = QUERIES + QUERIES_OF_THE_PAST
        slowest = max(measure_query(table, server, agents.fleet, query) for query in queries)
        table.add("The overview is drawn in", seconds_to_draw(server.port), "s")
        memory = server.peak_resident_bytes() / MIB
        table.add("Peak resident memory", memory, "MiB", 768)
        table.add("On disk", server.disk_bytes() / 1e6, "MB")
        server.kill()
        table.add("Start after kill -9", server.start(), "s", 30)
    return [share, slowest, memory]


def measure_large(table: Table, options: argparse.Namespace, folder: Path) -> None:
    size, folder = options.nodes or 50_000, options.keep or folder
    small, large = (measure_size(table, options, folder / str(n), n) for n in (size // 5, size))
    for what, one, five in zip(("CPU", "The slowest query", "Memory"), small, large):
        table.add(f"{what}, for five times the nodes", five / one, "times", 6)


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
    parser.add_argument("--nodes", type=int)
    parser.add_argument("--keep", type=Path, help="a folder in which `large` keeps its databases")
    options = parser.parse_args()
    table = Table()
    with tempfile.TemporaryDirectory(dir=options.bin.parent) as folder:  # /tmp may be memory.
        measures[options.measure](table, options, Path(folder))
    sys.exit(table.missed)


if __name__ == "__main__":
    main()
