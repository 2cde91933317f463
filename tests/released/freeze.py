"""Saves what the built programs store and answer, for test_promises.py. Run it once at a release:

    cd tests && python3 -m released.freeze released/VERSION
"""

import gzip
import json
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from support.agent import AGENT, Agent
from support.collector import COLLECTOR, Collector
from support.machine import Machine
from support.programs import GPUINV, gpuinv
from support.released import flags_in_help

NODES = {
    "h100": ["h100"],
    "h100x8": ["h100x8"],
    "mig": ["mig"],
    "mi210x4": ["mi210x4"],
    "mi300x-cpx": ["mi300x-cpx"],
    "intel": ["intel"],
    "no-gpu": ["no-gpu"],
    "lost": ["mixed", "[gpu1]", "nvml.fault = 15"],
    "narrow": ["mixed", "[gpu1]", "width = 4"],
    "vfio": ["mixed", "[gpu1]", "driver = vfio-pci"],
    "blind": ["mixed", "[nvidia]", "nvml.init = error 18", "cuda.init = error 803"],
    "broken-icd": ["h100", "[platform.rusticl]", "init = crash"],
}
COMMANDS = [
    "--json",
    "--json --type gpu",
    "check --json",
    "check --json --expect-gpus 9",
    "best --id",
    "best --id --by memory",
    "slurm gres",
    "slurm gres --skip-failed",
    "slurm node",
    "slurm dynamic",
    "condor -extra",
    "labels",
    "labels --gfd",
    "metrics",
]
SUBCOMMANDS = ["", "best", "capture", "labels", "pause", "slurm"]
ROUTES = [
    "nodes",
    "nodes?vendor=amd",
    "nodes/gpu001",
    "nodes/gpu001/summary",
    "nodes/gpu001/inventories",
    "devices",
    "devices?model=T4",
    "devices.csv",
    "devices/1650000000042",
    "events",
    "outliers",
    "summary",
    "map",
    "slurm/nodes.conf",
    "slurm/gres.conf",
]
# A card is lost, and then replaced under a new driver.
STORY = [
    ["[gpu1]", "serial = 1650000000042"],
    ["[gpu1]", "nvml.fault = 15"],
    ["[gpu1]", "nvml.fault = -", "uuid = GPU-11111111-2222-4333-8444-555555555555", "serial = 43"],
    ["[nvidia]", "version = 590.44.01"],
]


def save(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    data = value if isinstance(value, bytes) else json.dumps(value, indent=1).encode()
    path.write_bytes(gzip.compress(data, mtime=0))


def machine_in(folder, name, *changes):
    folder.mkdir()
    return Machine(folder, name, changes)


def freeze_node(node):
    capture = node.run("capture").stdout.replace(str(node.folder), "")
    replay = ("--config", "/dev/null", "--replay", "-")
    results = {
        line: gpuinv(*line.split(), *replay, input=capture, status=None) for line in COMMANDS
    }
    return {
        "capture": capture,
        "inventory": results["--json"].stdout,
        "commands": {line: [result.returncode, result.stdout] for line, result in results.items()},
    }


def freeze_spool(scratch, target):
    """Gives the reports, oldest first."""
    node = machine_in(scratch / "reporter", "mixed")
    agent = Agent(scratch, node, node_name="gpu001", collectors=[{"url": "http://127.0.0.1:1/"}])
    for step, lines in enumerate(STORY):
        node.change(*lines, "[files]", f"proc/uptime = {90000 + step}.00 1.00")
        agent.once(status=1)
    reports = []
    for file in agent.spooled():
        reports.append(gzip.decompress(file.read_bytes()).replace(bytes(node.folder), b""))
        save(target / file.relative_to(scratch), reports[-1])
    return reports


def freeze_collector(scratch, target, reports):
    collector = Collector(scratch, "--stale-after", "36500d").start()
    for report in reports:
        collector.send(report)
    answers = {route: collector.request("GET", f"/api/v1/{route}").text for route in ROUTES}
    collector.stop()
    sqlite3.connect(collector.db, isolation_level=None).execute("VACUUM").connection.close()
    save(target / "fleet.db.gz", collector.db.read_bytes())
    save(target / "answers.json.gz", answers)


def freeze(scratch, target):
    others = []
    for name, description in NODES.items():
        host = ("[host]", f"hostname = {name}")
        frozen = freeze_node(machine_in(scratch / name, *description, *host))
        save(target / f"nodes/{name}.json.gz", frozen)
        others += [frozen["inventory"]] if name in ("mi210x4", "mig", "blind") else []
    freeze_collector(scratch, target, freeze_spool(scratch, target) + others)
    flags = {f"gpuinv {name}": flags_in_help(GPUINV, *name.split()) for name in SUBCOMMANDS}
    flags |= {program.name: flags_in_help(program) for program in (AGENT, COLLECTOR)}
    save(target / "flags.json.gz", flags)
    save(target / "schema.json.gz", gpuinv("schema").stdout.encode())


if __name__ == "__main__":
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    with tempfile.TemporaryDirectory() as temporary:
        freeze(Path(temporary), Path(sys.argv[1]))
