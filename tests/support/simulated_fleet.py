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

# The kind of node, how many in a hundred, and the states that it goes through.
STORIES = [
    ("train", 3, [OLD_DRIVER, ""]),
    ("train", 4, [OLD_DRIVER]),
    ("infer", 20, ["[nvidia]; version = 550.163.01; cuda = 12040"]),
    ("train", 1, ["[gpus]; vbios = 96.00.74.00.01"]),
    ("shared", 2, ["", "[gpu1]; mig = 3g.20gb 3g.20gb"]),
    ("train", 0.5, ["", LOST, ""]),
    ("train", 0.5, ["", "[gpu5]; present = no"]),
    ("train", 1, ["", "[gpu6]; nvlinks = switch*16 down*2"]),
    ("shared", 2, ["", "[gpu3]; nvml.RemappedRows = 1 0 1 0"]),
    ("sim", 2, ["", NARROW]),
    ("shared", 1, ["", "[gpu1]; nvml.RemappedRows = 0 8 0 1"]),
    ("infer", 1, ["", "[nvidia]; library_version = 590.44.01; nvml.init = error 18"]),
    ("train", 0.5, ["", LOST]),
]


@functools.cache
def scan(kind, state):
    _, machine, lines = KINDS[kind]
    with tempfile.TemporaryDirectory() as folder:
        inventory = Machine(Path(folder), machine, f"{lines}; {state}".split(";")).inventory()
        return re.sub(rf"{re.escape(folder)}/\w+", "/usr", json.dumps(inventory))


class Node:
    def __init__(self, kind, number):
        self.kind = kind
        self.hostname = f"{kind}-{number:03}"
        self.rack = f"{kind[0]}{(number - 1) // 8 + 1:02}"
        self.states = [""]
        self.is_quiet = False
        self.borrowed = {}  # The host names of the nodes that these cards were made for.

    def report(self, state):
        def own(match):
            seed = self.borrowed.get(match[0], self.hostname) + match[0]
            unique = uuid.uuid5(uuid.NAMESPACE_DNS, seed)
            return (
                f"{match[1]}-{unique}" if match[1] else str(1650 * 10**9 + unique.int % 10**9)
            )

        identities = r'(GPU|MIG)-[-0-9a-f]{16,}|(?<="serial": ")\d+'
        inventory = json.loads(re.sub(identities, own, scan(self.kind, state)))
        inventory["report_id"] = str(uuid.uuid4())
        inventory["collected_at"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        inventory["node"] |= {"hostname": self.hostname, "labels": {"rack": self.rack}}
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
    for node in untold[: count // 150]:
        node.is_quiet = True
    return nodes, told


def fill(send, count):
    """Sends each node's first report, and then what happens to some. Returns the nodes."""
    nodes, told = plan(count)
    for node in nodes:
        send(node.report(node.states[0]))
    # A pulled card turns up in another node.
    donors = [node for node in told if "present = no" in node.states[-1]]
    for donor, taker in zip(donors, [n for n in nodes if n.kind == "train" and n not in told]):
        card = json.loads(scan("train", ""))["devices"][5]
        taker.borrowed = {card["id"]: donor.hostname, card["serial"]: donor.hostname}
        taker.states = ["", ""]
        told.insert(told.index(donor) + 1, taker)
    for node in told:
        for state in node.states[1:]:
            send(node.report(state))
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

    def send(inventory):
        url = f"{options.url.rstrip('/')}/api/v1/inventories"
        request = urllib.request.Request(url, json.dumps(inventory).encode(), headers)
        try:
            urllib.request.urlopen(request, timeout=60).close()
        except urllib.error.HTTPError as error:
            sys.exit(f"{url}: {error.code} {error.read().decode().strip()}")
        except OSError as error:
            sys.exit(f"{url}: {error}")

    nodes = fill(send, options.nodes)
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
