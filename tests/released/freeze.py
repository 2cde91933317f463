"""Saves what the built programs store and answer, for test_promises.py. Run it once at a release:

    cd tests && python3 -m released.freeze released/VERSION

Then add a config.yaml with the release's keys.
"""

import gzip
import json
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from support.agent import AGENT, Agent
from support.clock import Clock, stamp
from support.collector import COLLECTOR, Collector, reissued
from support.gpu_test import Rack
from support.kernel import DOUBLE_BIT, job, log, reboot, xid
from support.machine import Machine
from support.postgres import Postgres
from support.programs import BUILD, GPUINV, gpuinv, run
from support.released import flags_in_help, what_is_remembered
from support.repair import Patient
from support.repeats import Sender
from support.slurm import running_cluster

DAY = 86400

NODES = {
    "h100": ["h100"],
    "h100x8": ["h100x8"],
    "mig": ["mig"],
    "mi210x4": ["mi210x4"],
    "mi300x-cpx": ["mi300x-cpx"],
    "mi300x8": ["mi300x8"],
    "gb200": ["gb200"],
    "rails": ["rails"],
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
    "list --fields host,serial,pci.address --csv",
    "condor -extra",
    "labels",
    "labels --gfd",
    "metrics",
]
SUBCOMMANDS = ["", "best", "capture", "labels", "pause", "slurm"]
SUBCOMMANDS += ["check", "clear", "faults", "list", "status", "test", "topology"]
SUBCOMMANDS += ["accept", "profile", "repair"]
SUBCOMMANDS += [f"slurm {name}" for name in "check topology health prolog epilog test".split()]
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
    "slurm/topology.conf",
    "nodes.csv",
    "nodes?at=2026-01-04T12:00:00Z",
    "nodes/gpu002/summary",
    "nodes/gpu003/summary",
    "devices?at=2026-01-04T12:00:00Z",
    "devices/1650000000042/rma",
    "devices/1650000000077/rma",
    "events.csv",
    "incidents",
    "incidents.csv",
    "faults",
    "faults.csv",
    "acknowledgements",
    "search?q=gpu00",
    "report?from=2026-01-01&to=2026-01-31",
]
# A card is lost, and then replaced under a new driver.
STORY = [
    ["[gpu1]", "serial = 1650000000042"],
    ["[gpu1]", "nvml.fault = 15"],
    ["[gpu1]", "nvml.fault = -", "uuid = GPU-11111111-2222-4333-8444-555555555555", "serial = 43"],
    ["[nvidia]", "version = 590.44.01"],
]

# On a node without an agent, a lost card has no driver after the reboot, and is then replaced.
SWAP = [
    ["[gpu1]", "serial = 1650000000077"],
    ["[gpu1]", "nvml.fault = 15"],
    ["[gpu1]", "nvml.fault = -", "driver = -"],
    ["[gpu1]", "driver = nvidia", "uuid = GPU-22222222-2222-4333-8444-555555555555", "serial = 78"],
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


def freeze_memory(scratch, target):
    """Gives the node's reports: healthy, and then with a fault of each kind that it remembers."""
    node = machine_in(scratch / "remembering", "h100x8", "[host]", "hostname = gpu002")
    agent = Agent(node.folder, node, node_name="gpu002", state_dir="memory")

    def scan():
        agent.once()
        return json.dumps(agent.inventory()).replace(str(node.folder), "")

    reports = [scan()]
    node.change(*job(4411, 81234))
    log(node, xid(48, DOUBLE_BIT, pid=4411), xid(63, address="0000:18:00"))
    reports.append(scan())
    reboot(node, "[gpu6]", "present = no", "[gpu7]", "present = no")
    reports.append(scan())
    agent.gpuinv("clear", "0000:db:00.0")
    node.change("[gpu0]", "cuda.bad_sm.fp32 = 7")
    agent.gpuinv("test", "0", status=2)
    reports.append(scan())
    agent.gpuinv("test", "1")
    for file in (node.folder / "memory").glob("*.json"):
        save(target / f"memory/{file.name}.gz", file.read_bytes())
    remembered = {"machine": node.lines, "answers": what_is_remembered(agent)}
    (remembered["passed"],) = json.loads(agent.gpuinv("faults", "--json").stdout)["passes"]
    save(target / "remembered.json.gz", remembered)
    return reports


def freeze_private_names(scratch, target):
    node = machine_in(scratch / "private", "h100x8", *job(4411, 81234))
    agent = Agent(node.folder, node, faults={"share_processes": False})
    log(node, xid(48, DOUBLE_BIT, pid=4411))
    agent.once()
    files = {file.name: file.read_text() for file in (node.folder / "state").glob("*.json")}
    save(target / "private-names.json.gz", files)


def reports_of_a_swap(scratch):
    node = machine_in(scratch / "swapped", "mixed", "[host]", "hostname = gpu003")
    reports = []
    for lines in SWAP:
        reboot(node, *lines)
        reports.append(node.run("--json").stdout.replace(str(node.folder), ""))
    return reports


def freeze_delivery(scratch, target):
    """Four nodes' inventories and test results, one of them slow, and the judgement of them."""
    node = machine_in(scratch / "delivered", "mixed")
    rack = Rack(scratch / "delivery", Rack.example(node), 4)
    rack.slow_down("n3", 0.8)
    files = {f.name: f.read_text().replace(str(node.folder), "") for f in rack.folder.iterdir()}
    result = gpuinv("accept", rack.folder, "--json", "--config", "/dev/null", status=1)
    save(target / "delivery.json.gz", {"files": files, "answer": json.loads(result.stdout)})


def freeze_repair(scratch, target):
    """A repair that has come as far as the reboot. Gives the node's reports on the way."""
    folder = scratch / "repaired"
    folder.mkdir()
    with running_cluster(folder) as cluster:
        patient = Patient(cluster, lambda *lines: machine_in(folder / "machine", *lines))
        patient.set("command: 'true'")
        patient.node.change("[host]", "hostname = gpu004")
        patient.run("test")
        reports = [patient.run("--json").stdout]
        patient.fall_ill()
        reports.append(patient.run("--json").stdout)
        assert patient.steps(2) == ["evidence", "reboot"]
        reports.append(patient.run("--json").stdout)
        attempts = json.loads((patient.folder / "state/repair/attempts-1.json").read_text())
        service = (patient.folder / "state/service-1.json").read_text()
        stored = {"reason": cluster.reason(), "attempts": attempts, "service": service}
        save(target / "repair.json.gz", stored)
    return [report.replace(str(patient.node.folder), "") for report in reports]


def fill_collector(scratch, stories, db=None):
    """Each story gives one report a day. Returns the stopped collector, and its answers."""
    clock = Clock(scratch)
    collector = Collector(scratch, "--stale-after", "36500d", prefix=clock.prefix, db=db).start()
    for day in range(max(map(len, stories))):
        clock.advance(DAY)
        for story in stories:
            for report in story[day : day + 1]:
                collector.send(json.loads(report) | {"collected_at": stamp(clock.now)})
        if day == 1:
            collector.acknowledge("gpu001", "ends with its fault")
            collector.acknowledge("gpu003", "the card is being swapped")
    collector.acknowledge("gpu002", "ticket 7", code="test_failed")
    collector.acknowledge("blind", "ticket 8", until="3650d")
    sender, last = Sender(), json.loads(stories[-1][-1])
    for rack in "aabb":  # A heartbeat that a change has followed, and one that none has.
        clock.advance(300)
        report = reissued(last, labels={"rack": rack})
        sender.send(collector, report | {"collected_at": stamp(clock.now)})
    assert sender.repeats == 2
    clock.advance(DAY)
    answers = {route: collector.request("GET", f"/api/v1/{route}").text for route in ROUTES}
    return collector.stop(), {"now": clock.now, "answers": answers}


def freeze_collector(scratch, target, stories):
    collector, answers = fill_collector(scratch, stories)
    sqlite3.connect(collector.db, isolation_level=None).execute("VACUUM").connection.close()
    save(target / "fleet.db.gz", collector.db.read_bytes())
    save(target / "answers.json.gz", answers)
    with Postgres() as postgres:
        collector, answers = fill_collector(scratch, stories, postgres.create())
        dump = run(postgres.programs / "pg_dump", "--no-owner", collector.db).stdout
    save(target / "fleet.sql.gz", dump.encode())
    save(target / "postgresql-answers.json.gz", answers)


def freeze(scratch, target):
    stories = [freeze_spool(scratch, target), freeze_memory(scratch, target)]
    stories += [reports_of_a_swap(scratch), freeze_repair(scratch, target)]
    freeze_delivery(scratch, target)
    freeze_private_names(scratch, target)
    for name, description in NODES.items():
        host = ("[host]", f"hostname = {name}")
        frozen = freeze_node(machine_in(scratch / name, *description, *host))
        save(target / f"nodes/{name}.json.gz", frozen)
        stories += [[frozen["inventory"]]] if name in ("mi210x4", "mig", "gb200", "blind") else []
    freeze_collector(scratch, target, stories)
    flags = {f"gpuinv {name}": flags_in_help(GPUINV, *name.split()) for name in SUBCOMMANDS}
    flags |= {program.name: flags_in_help(program) for program in (AGENT, COLLECTOR)}
    for name in ("nodes", "devices", "events", "incidents", "faults", "ack", "rma", "report"):
        flags[f"gpuinv-fleet {name}"] = flags_in_help(BUILD / "bin/gpuinv-fleet", name)
    save(target / "flags.json.gz", flags)
    save(target / "schema.json.gz", gpuinv("schema").stdout.encode())


if __name__ == "__main__":
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    with tempfile.TemporaryDirectory() as temporary:
        freeze(Path(temporary), Path(sys.argv[1]))
