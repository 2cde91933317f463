#!/usr/bin/env python3
"""What gpuinv-agent costs on a fake node with eight GPUs, and what it loses to kill -9.

Needs a release build, the fake drivers of the dev build, and openssl.
"""

import argparse
import os
import re
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.agent import Agent, wait_for  # type: ignore[import] # noqa: E402
from support.kills import kill_at_random  # type: ignore[import] # noqa: E402
from support.machine import Machine  # type: ignore[import] # noqa: E402
from support.mock_collector import MockCollector  # type: ignore[import] # noqa: E402


def status_field(process: Path, name: str) -> int:
    text = (process / "status").read_text()
    return int(re.findall(rf"^{name}:\s+(\d+)", text, re.MULTILINE)[0])


def cpu_seconds(process: Path) -> float:
    """Its own and its probes'."""
    fields = (process / "stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def wake_ups(process: Path) -> int:
    return sum(status_field(task, "voluntary_ctxt_switches") for task in process.glob("task/*"))


def tls_collector(agent: Any) -> Any:
    new = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=collector"
    command = ["openssl", *new.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=agent.folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(agent.folder / "cert.pem", agent.folder / "key.pem")
    collector = MockCollector(context)
    agent.configure(collectors=[{"url": collector.url, "ca_file": "cert.pem"}])
    return collector


def measure_cost(agent: Any, options: argparse.Namespace, stack: ExitStack) -> None:
    collector = stack.enter_context(tls_collector(agent))
    formats = ["slurm-gres", "slurm-node", "condor", "labels", "metrics"]
    agent.configure(files=[{"format": name, "path": name} for name in formats])
    process = Path(f"/proc/{agent.start().process.pid}")
    wait_for(lambda: collector.requests)
    before = cpu_seconds(process)
    print("| Scans | Resident | Of that, its own | Peak | Descriptors |\n|---|---|---|---|---|")
    for number in range(1, options.scans + 1):
        collector.forget()
        agent.ask_for_scan()
        wait_for(lambda: collector.requests)
        if number in (10, 100, 1000, options.scans):
            time.sleep(1)
            sizes = [status_field(process, name) / 1024 for name in ("VmRSS", "RssAnon", "VmHWM")]
            cells = " | ".join(f"{size:.1f} MiB" for size in sizes)
            print(f"| {number} | {cells} | {len(list(process.glob('fd/*')))} |", flush=True)
    each = 1000 * (cpu_seconds(process) - before) / options.scans
    print(f"\nCPU for a scan with its five files and its delivery over TLS: {each:.0f} ms")


def measure_idleness(agent: Any, options: argparse.Namespace, stack: ExitStack) -> None:
    collector = stack.enter_context(tls_collector(agent))
    manager = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(str(agent.folder / "notify"))
    agent.env |= {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "20000000"}
    process = Path(f"/proc/{agent.start().process.pid}")
    wait_for(lambda: collector.requests)

    def messages_during(seconds: float) -> list[bytes]:
        heard, end = [], time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            manager.settimeout(left)
            try:
                heard.append(manager.recv(4096))
            except socket.timeout:
                break
        return heard

    messages_during(3)
    before = wake_ups(process)
    feeds = messages_during(options.seconds).count(b"WATCHDOG=1")
    woken = wake_ups(process) - before
    print(f"In {options.seconds} s between scans: {woken} wake-ups, {feeds} watchdog messages")


def measure_kills(agent: Any, options: argparse.Namespace, stack: ExitStack) -> None:
    collector = stack.enter_context(MockCollector())
    agent.configure(collectors=[{"url": collector.url, "max_backoff": "20ms"}])
    tally = kill_at_random(agent, collector, options.rounds, options.seed)  # Fails on any loss.
    print(f"{options.rounds} kills, seed {options.seed}: {tally.shown} states had reached a file,")
    print(f"{tally.delivered} arrived in order, none was lost and no file was torn")


def main() -> None:
    measures = {"cost": measure_cost, "idle": measure_idleness, "kills": measure_kills}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--bin", type=Path, default=Path("build/release/bin"))
    parser.add_argument("--scans", type=int, default=10_000, help="for cost")
    parser.add_argument("--seconds", type=int, default=60, help="for idle")
    parser.add_argument("--rounds", type=int, default=1000, help="for kills")
    parser.add_argument("--seed", type=int, default=1, help="for kills")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "node").mkdir()
        agent = Agent(folder, Machine(folder / "node", "h100x8"))
        agent.command[0] = options.bin / "gpuinv-agent"
        stack.callback(agent.close)
        measures[options.measure](agent, options, stack)


if __name__ == "__main__":
    main()
