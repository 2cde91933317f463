"""The parts of the collector's benchmarks: the server, a client, and the reports of a fleet."""

import asyncio
import asyncio.sslproto
import hashlib
import json
import os
import random
import re
import ssl
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
MIB = 2**20
DAY = 86_400
# Or 10,000 senders spend the cores that they share with the collector on clearing 256 KiB each.
setattr(asyncio.sslproto.SSLProtocol, "max_size", 16_384)
QUERIES = [
    "/",
    "/api/v1/summary",
    "/api/v1/map",
    "/api/v1/outliers",
    "/api/v1/nodes",
    "/api/v1/nodes?state=critical",
    "/api/v1/nodes/{node}",
    "/api/v1/nodes/{node}/summary",
    "/api/v1/devices?limit=1000",
    "/api/v1/devices?q={serial}",
    "/api/v1/devices?model=h100&min_memory=40GiB&extension=cl_khr_fp64",
    "/api/v1/devices/{serial}",
    "/api/v1/events",
    "/api/v1/events?since=1h&kind=node_first_seen",
    "/api/v1/slurm/nodes.conf",
    "/api/v1/slurm/gres.conf",
    "/metrics",
]


class Table:
    def __init__(self) -> None:
        self.missed = False
        print("| Measure | Result | Target |\n|---|---|---|")

    def add(self, name: str, value: float, unit: str, most: float | None = None) -> None:
        missed = most is not None and value > most
        self.missed |= missed
        target = "" if most is None else f"{most} {unit}".strip() + (", MISSED" if missed else "")
        print(f"| {name} | {f'{value:.4g} {unit}'.strip()} | {target} |", flush=True)


class Server:
    def __init__(self, programs: Path, folder: Path, flags: list[str], db: str = "") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.command = [f"{programs}/gpuinv-collector", "--config", os.devnull, *flags]
        self.command += ["--listen", "127.0.0.1:0", "--db", db or f"{folder}/fleet.db"]

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> float:
        """Returns the seconds until it listens."""
        started = time.monotonic()
        log = self.folder / "log"
        with log.open("w") as file:
            self.process = subprocess.Popen(self.command, stderr=file)
        while not (found := re.search(r"listening on \S+:(\d+)", log.read_text())):
            if self.process.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.01)
        self.port = int(found[1])
        return time.monotonic() - started

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_resident_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.split("VmHWM:")[1].split()[0])

    def written_bytes(self) -> int:
        """To files: sockets are written with send(), which does not count."""
        return int(Path(f"/proc/{self.process.pid}/io").read_text().split("wchar:")[1].split()[0])

    def disk_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.folder.glob("fleet.db*"))


@dataclass
class Client:
    """One connection for each request, as agents have."""

    port: int
    tls: ssl.SSLContext | None

    async def get(self, target: str) -> bytes:
        return await self.request(f"GET {target}", bytes)

    async def post(self, make_body: Callable[[], bytes]) -> bytes:
        return await self.request("POST /api/v1/inventories", make_body)

    async def request(self, line: str, make_body: Callable[[], bytes]) -> bytes:
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port, ssl=self.tls)
        try:
            body = make_body()
            writer.write(f"{line} HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
            del body
            head, _, answer = (await reader.read()).partition(b"\r\n\r\n")
        finally:
            writer.close()
        if not head or head[9:12] == b"408":
            raise ConnectionError
        if head[9:12] != b"200":
            raise RuntimeError(f"{line}: {head[9:12]!r} {answer!r}")
        return answer


class Fleet:
    """Copies of one inventory, each with a name, UUIDs and serials of its own."""

    def __init__(self, inventory: bytes, size: int, gpus: list[Any] | None = None) -> None:
        """`gpus` are those of the same node when it is well."""
        self.size = size
        document = json.loads(inventory)
        self.gpus: list[Any] = gpus or [
            device for device in document["devices"] if device["serial"]
        ]
        document["report_id"] = "@report@"
        document["node"]["hostname"] = "@hostname@"
        document["collected_at"] = "@collected@"
        document["node"]["uptime_ms"] = "@uptime@"
        text = json.dumps(document, separators=(",", ":")).replace('"@uptime@"', "@uptime@")
        for index, gpu in enumerate(self.gpus):
            text = text.replace(gpu["id"][4:], f"@uuid{index}@")
            text = text.replace(gpu["serial"], f"@serial{index}@")
        self.pieces = re.split(rb"@(\w+)@", text.encode())

    def hostname(self, number: int) -> str:
        return f"gpu{number:05}"

    def serial(self, number: int, index: int = 0) -> str:
        return str(1650 * 10**9 + (number * 64 + index) * 7919 % 10**9)

    def report_id(self, number: int, round_number: int) -> bytes:
        return uuid_of(f"report {number} {round_number}").encode()

    def report(self, number: int, round_number: int, ago: int = 0, spare: int = -1) -> bytes:
        """The GPU at `spare` is another card than the first that was there."""
        values = {"hostname": self.hostname(number), "collected": stamp(ago)}
        values["uptime"] = str(uptime_ms(ago))
        values["report"] = self.report_id(number, round_number).decode()
        for index in range(len(self.gpus)):
            card = index + 32 * (index == spare)
            values[f"uuid{index}"] = uuid_of(f"gpu {number} {card}")
            values[f"serial{index}"] = self.serial(number, card)
        pieces = self.pieces.copy()
        pieces[1::2] = [values[name.decode()].encode() for name in pieces[1::2]]
        return b"".join(pieces)


def uuid_of(seed: str) -> str:
    digits = hashlib.sha256(seed.encode()).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:32]}"


def stamp(ago: int = 0) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - ago))


def uptime_ms(ago: int = 0) -> int:
    """Every node was booted in 2020."""
    return int(1000 * (time.time() - ago - 1_600_000_000))


def simulated_inventory(*changes: str) -> bytes:
    command = ["/usr/bin/python3", "-B", "-m", "support.simulated_fleet", "--print", *changes]
    return subprocess.check_output(command, cwd=ROOT / "tests")


def make_certificate(folder: Path) -> tuple[list[str], ssl.SSLContext]:
    chain, key = f"{folder}/cert.pem", f"{folder}/key.pem"
    kind = "req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=127.0.0.1"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", chain, "-keyout", key]
    subprocess.run(["openssl", *kind.split(), *names], check=True, capture_output=True)
    return ["--cert-file", chain, "--key-file", key], ssl.create_default_context(cafile=chain)


async def p95_ms(client: Client, fleet: Fleet, query: str, runs: int = 60) -> float:
    """Each run has another {node} and {serial}, and a {time} anywhere in the last year."""
    times = []
    for run in range(runs):
        number = run * 7919 % fleet.size
        names = {"node": fleet.hostname(number), "serial": fleet.serial(number)}
        target = query.format(**names, time=stamp(random.randrange(365 * DAY)))
        started = time.monotonic()
        await client.get(target)
        times.append(1000 * (time.monotonic() - started))
    return sorted(times)[int(0.95 * runs)]
