"""The parts of the collector's benchmark: the server, a client, and the reports of a fleet."""

import asyncio
import hashlib
import json
import os
import re
import ssl
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


class Server:
    def __init__(self, programs: Path, folder: Path, flags: list[str]) -> None:
        folder.mkdir()
        self.folder = folder
        self.command = [f"{programs}/gpuinv-collector", "--config", os.devnull, *flags]
        self.command += ["--listen", "127.0.0.1:0", "--db", f"{folder}/fleet.db"]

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

    def __init__(self, inventory: bytes, size: int) -> None:
        self.size = size
        document = json.loads(inventory)
        self.gpus = [device for device in document["devices"] if device["serial"]]
        document["report_id"] = "@report@"
        document["node"]["hostname"] = "@hostname@"
        text = json.dumps(document, separators=(",", ":"))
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

    def report(self, number: int, round_number: int) -> bytes:
        values = {"hostname": self.hostname(number)}
        values["report"] = self.report_id(number, round_number).decode()
        for index in range(len(self.gpus)):
            values[f"uuid{index}"] = uuid_of(f"gpu {number} {index}")
            values[f"serial{index}"] = self.serial(number, index)
        pieces = self.pieces.copy()
        pieces[1::2] = [values[name.decode()].encode() for name in pieces[1::2]]
        return b"".join(pieces)


def uuid_of(seed: str) -> str:
    digits = hashlib.sha256(seed.encode()).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:32]}"
