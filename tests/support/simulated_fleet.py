"""Fills a collector with a simulated fleet: what gpuinv says of fake machines, many times over."""

import argparse
import functools
import json
import os
import random
import re
import sys
import tempfile
import time
import urllib.error
import urllib.request
import uuid
from pathlib import Path

from support import kernel
from support.clock import stamp
from support.machine import Machine

PRODUCT = "sys/class/dmi/id/product_name"
MORE_A100S = "[gpu2]; address = 0000:b7:00.0; numa = 1; [gpu3]; address = 0000:c7:00.0; numa = 1"
ONLY_T4S = "[gpu0]; model = t4; nvlinks = -; [gpu2]; model = t4; nvlinks = -"

# By the stem of their host names: the share of the fleet, the fake machine, and lines added to it.
KINDS = {
    "train": (0.5, "h100x8", ""),
    "shared": (0.2, "mig", f"{MORE_A100S}; [files]; {PRODUCT} = GPU Server 4000"),
    "sim": (0.15, "mi210x4", f"[files]; {PRODUCT} = Compute Sled 4"),
    "infer": (0.15, "mixed", f"{ONLY_T4S}; [files]; {PRODUCT} = Edge Server 1U"),
}

OLD_DRIVER = "[nvidia]; version = 570.133.20; cuda = 12080"
LOST = "[gpu2]; nvml.fault = 15; cuda = unlisted; platforms = -"
NARROW = "[gpu1]; width = 8"

PAUSED = "paused"
MEMORY_ERROR = "[gpu2]; nvml.RemappedRows = 0 8 0 1"
DAY = 86400
HISTORY = 28 * DAY

# The kind of node, how many in a hundred, and the states that it goes through.
STORIES = [
    ("train", 3, [OLD_DRIVER, ""]),
    ("train", 4, [OLD_DRIVER]),
    ("infer", 20, ["[nvidia]; version = 550.163.01; cuda = 12040"]),
    ("train", 1, ["[gpus]; vbios = 96.00.74.00.01"]),
    ("shared", 2, ["", "[gpu1]; mig = 3g.20gb 3g.20gb"]),
    ("train", 0.5, ["", LOST, "", LOST, "", MEMORY_ERROR, ""]),
    ("train", 0.5, ["", "[gpu5]; present = no"]),
    ("train", 1, ["", "[gpu6]; nvlinks = switch*16 down*2"]),
    ("shared", 2, ["", "[gpu3]; nvml.RemappedRows = 1 0 1 0"]),
    ("sim", 2, ["", NARROW]),
    ("shared", 1, ["", "[gpu1]; nvml.RemappedRows = 0 8 0 1"]),
    ("infer", 1, ["", "[nvidia]; library_version = 590.44.01; nvml.init = error 18"]),
    ("train", 0.5, ["", LOST]),
    ("train", 0.5, ["", PAUSED]),
    ("infer", 1, ["[gpu0]; model = a100; [gpu2]; model = a100"]),
]


@functools.cache
def scan(kind, state):
    _, machine, lines = KINDS[kind]
    changes = f"{lines}; {state.replace(PAUSED, '')}".split(";")
    with tempfile.TemporaryDirectory() as folder:
        node = Machine(Path(folder), machine, changes)
        config = Path(folder, "config.yaml")
        config.write_text("run_dir: run")
        if state == PAUSED:
            node.run("pause", "--config", config)
        if state == MEMORY_ERROR:
            kernel.log(node, kernel.xid(48, kernel.DOUBLE_BIT))
        inventory = node.inventory("--config", config)
        return re.sub(rf"{re.escape(folder)}/\w+", "/usr", json.dumps(inventory))


class Node:
    def __init__(self, kind, number):
        self.kind = kind
        self.hostname = f"{kind}-{number:03}"
        self.rack = f"{kind[0]}{(number - 1) // 8 + 1:02}"
        self.states = [""]
        self.is_quiet = False
        self.borrowed = {}  # The host names of the nodes that these cards were made for.
        self.booted = int(time.time()) - HISTORY - DAY

    def report(self, state, ago=0):
        def own(match):
            seed = self.borrowed.get(match[0], self.hostname) + match[0]
            unique = uuid.uuid5(uuid.NAMESPACE_DNS, seed)
            return (
                f"{match[1]}-{unique}" if match[1] else str(1650 * 10**9 + unique.int % 10**9)
            )

        identities = r'(GPU|MIG)-[-0-9a-f]{16,}|(?<="serial": ")\d+'
        inventory = json.loads(re.sub(identities, own, scan(self.kind, state)))
        now = int(time.time()) - ago
        machine = uuid.uuid5(uuid.NAMESPACE_URL, self.hostname)
        inventory |= {"report_id": str(uuid.uuid4()), "collected_at": stamp(now)}
        inventory["node"] |= {"hostname": self.hostname, "labels": {"rack": self.rack}}
        inventory["node"] |= {"boot_id": str(machine), "uptime_ms": 1000 * (now - self.booted)}
        inventory["node"]["dmi"]["serial"] = f"CH{machine.hex[:7].upper()}1"
        for fault in inventory["faults"]:
            fault["time"] = fault["last_time"] = stamp(now)
        return inventory


def plan(count):
    chance = random.Random(1)
    nodes = []
    for kind, (share, _, _) in KINDS.items():
        nodes += [Node(kind, number + 1) for number in range(max(round(share * count), 1))]
    untold = chance.sample(nodes, len(nodes))
    told = []
    for kind, percent, states in STORIES:
        wanted = max(round(KINDS[kind][0] * count * percent / 100), 1)
        for node in [node for node in untold if node.kind == kind][:wanted]:
            node.states = states
            untold.remove(node)
            told.append(node)
    for node in untold[: count // 150] + [one for one in told if one.states[-1] == LOST][:1]:
        node.is_quiet = True
    for node in [node for node in told if node.states[-1] == NARROW][:1]:
        node.hostname += ".row-4.hall-b.north-campus.research-computing.example.org"
    return nodes, told


def fill(send, count, ask=None):
    """Sends each node's first report, and then what has happened to some. Returns the nodes.

    With `ask(METHOD, PATH, BODY)`, an admin has been at work too.
    """
    chance = random.Random(2)
    nodes, told = plan(count)
    for node in nodes:
        send(node.report(node.states[0], HISTORY))
    for node in told:
        ages = sorted(chance.sample(range(DAY, HISTORY * 2 // 3), len(node.states) - 1))
        for state in node.states[1:]:
            send(node.report(state, 600 if state == PAUSED else ages.pop()))
    # A pulled card turns up in another node.
    donors = [node for node in told if "present = no" in node.states[-1]]
    for donor, taker in zip(donors, [n for n in nodes if n.kind == "train" and n not in told]):
        card = json.loads(scan("train", ""))["devices"][5]
        taker.borrowed = {card["id"]: donor.hostname, card["serial"]: donor.hostname}
        send(taker.report("", DAY // 2))
    if ask:
        sold = Node("sim", 0)
        send(sold.report("", HISTORY))
        ask("DELETE", f"nodes/{sold.hostname}", None)
        for node in [node for node in told if "down*2" in node.states[-1]][:1]:
            note = "The board is swapped at the next maintenance"
            ask("POST", "acknowledgements", {"node": node.hostname, "note": note, "until": "7d"})
    return nodes


def main():
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--url", default="http://127.0.0.1:8790", help="the collector")
    parser.add_argument("--token-file", type=Path, help="its write token")
    parser.add_argument("--nodes", type=int, default=300)
    parser.add_argument("--once", action="store_true", help="do not go on reporting")
    parser.add_argument("--print", nargs="?", const="", help="only print an inventory of 8 GPUs")
    options = parser.parse_args()
    if options.print is not None:
        return print(scan("train", options.print))
    headers = {"Content-Type": "application/json"}
    if options.token_file:
        headers["Authorization"] = f"Bearer {options.token_file.read_text().strip()}"
    os.environ["no_proxy"] = f"127.0.0.1,localhost,{os.environ.get('no_proxy', '')}"

    def ask(method, path, body):
        url = f"{options.url.rstrip('/')}/api/v1/{path}"
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(url, data, headers, method=method)
        try:
            urllib.request.urlopen(request, timeout=60).close()
        except urllib.error.HTTPError as error:
            sys.exit(f"{url}: {error.code} {error.read().decode().strip()}")
        except OSError as error:
            sys.exit(f"{url}: {error}")

    send = functools.partial(ask, "POST", "inventories")
    nodes = fill(send, options.nodes, None if options.token_file else ask)
    print(f"{len(nodes)} simulated nodes are at {options.url}", flush=True)
    while not options.once:
        for node in nodes:
            time.sleep(60 / len(nodes))
            if not node.is_quiet:
                send(node.report(node.states[-1]))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        pass
