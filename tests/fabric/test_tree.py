"""Paths, distances and nearest adapters."""

import itertools
import json
import random
import xml.etree.ElementTree as ElementTree

import pytest

from support.fake_sysfs import put
from support.inventories import assert_fields, column
from support.programs import gpuinv, require_tool, run
from support.released import RELEASES, load

GUEST = ["[host]", "virtual = yes"]
FLAT = [f"[{part}{n}]\npath =" for part in ("gpu", "adapter") for n in range(4)]
FLAT = "\n".join([*FLAT, "[adapter4]\npresent = no\n[adapter5]\npresent = no"]).splitlines()


def topology(node):
    return json.loads(node.run("topology", "--json").stdout)


def distances(node):
    """By the two buses, such as "18-19"."""
    return {f"{pair['a'][5:7]}-{pair['b'][5:7]}": pair["pcie"] for pair in topology(node)["pairs"]}


def nearest(node):
    return [",".join(names) for names in topology(node)["nearest_adapters"].values()]


def test_each_distance(machine):
    node = machine("rails", "[gpu1]", "path = 0000:15:02.0")
    expected = {"18-19": "PIX", "9c-a2": "PXB", "18-3a": "PHB", "18-3b": "NODE", "18-9c": "SYS"}
    assert distances(node).items() >= (expected | {"1a-1a": "PIX", "9c-a3": "PXB"}).items()
    pairs = [frozenset((pair["a"], pair["b"])) for pair in topology(node)["pairs"]]
    assert len(pairs) == len(set(pairs)) == 45


def test_the_path_and_its_narrowest_link(machine):
    node = machine("rails", "[bridges]", "0000:99:00.0.max_link_speed = 8.0 GT/s PCIe")
    pci = node.inventory("--quick")["devices"][2]["pci"]
    assert pci["root"] == "0000:97"
    assert [bridge["address"][5:7] for bridge in pci["path"]] == ["97", "98", "99", "9a", "9b"]
    assert pci["narrowest_link"] == {"address": "0000:9a:00.0", "width": 16, "generation": 3}


def test_the_link_inside_a_card_is_not_the_narrowest(machine):
    arc = machine("intel").inventory("--quick")["devices"][1]["pci"]
    assert arc["narrowest_link"]["width"] == arc["link"]["width"] > 1


@pytest.mark.parametrize(
    "changes, expected",
    [
        ([], "mlx5_0 mlx5_1 mlx5_2 mlx5_3"),
        (["[adapter2]", "state = down"], "mlx5_0 mlx5_1 mlx5_3 mlx5_3"),
        (["[adapter1]", "state = init"], "mlx5_0 mlx5_0 mlx5_2 mlx5_3"),
        (["[adapter4]", "gbps = 400"], "mlx5_0,mlx5_10 mlx5_1 mlx5_2 mlx5_3"),
        (GUEST, "mlx5_0 mlx5_1 mlx5_2 mlx5_3"),
    ],
)
def test_nearest_adapters_are_active_near_and_fast(machine, changes, expected):
    assert nearest(machine("rails", *changes)) == expected.split()


def test_a_guests_flat_tree_is_unknown(machine):
    node = machine("rails", *GUEST, *FLAT)
    assert set(distances(node).values()) == {None}
    assert nearest(node) == [""] * 4
    assert node.run("topology", "--ucx").stdout == "mlx5_0:1,mlx5_1:1,mlx5_2:1,mlx5_3:1\n"
    assert "does not say" in node.run("topology", "--ucx", "0", status=1).stderr


def test_without_numa_nodes_only_one_socket_is_known_to_be_near(machine):
    unplaced = [line for n in range(4) for line in (f"[gpu{n}]", "numa = -1")]
    assert distances(machine("rails", *unplaced))["18-9c"] is None
    assert distances(machine("rails", *unplaced, "[host]", "sockets = 1"))["18-9c"] == "NODE"


def test_the_values_for_nccl_and_ucx_leave_out_storage_and_dead_ports(machine):
    node = machine("rails", "[adapter0]", "state = down")
    assert node.run("topology", "--nccl").stdout == "=mlx5_1:1,mlx5_2:1,mlx5_3:1\n"
    assert node.run("topology", "--ucx", "9c:00.0").stdout == "mlx5_2:1\n"
    assert node.run("topology", "--ucx", "0").stdout == "mlx5_1:1\n"
    assert topology(node)["environment"]["NCCL_IB_HCA"] == "=mlx5_1:1,mlx5_2:1,mlx5_3:1"
    assert "NCCL_IB_HCA==mlx5_1:1," in node.run("topology").stdout
    node.change("[adapter1]", "name = a,b $(reboot)")
    assert node.run("topology", "--nccl").stdout == "=mlx5_2:1,mlx5_3:1\n"


def test_without_adapters_there_is_no_value(machine):
    node = machine("h100x8")
    assert "no active" in node.run("topology", "--nccl", status=1).stderr
    assert_fields(topology(node), {"pairs.0.link": "NS18", "environment.NCCL_IB_HCA": None})


def test_an_inventory_of_version_1_0_has_no_tree():
    saved = load(RELEASES[0] / "nodes/h100x8.json.gz")["inventory"]
    answer = json.loads(gpuinv("topology", "--json", "--from", "-", input=saved).stdout)
    assert set(column(answer["pairs"], "pcie")) == {None}


def random_machine(chance):
    """Lines for a tree of switches, with its buses numbered depth first, as firmware does."""
    buses, lines = itertools.count(0x10), []

    def grow(path, numa):
        bus = next(buses)
        if len(path) < 7 and chance.random() < 0.9 / len(path):
            inner = next(buses)
            for port in range(chance.randint(1, 3)):
                grow([*path, f"0000:{bus:02x}:00.0", f"0000:{inner:02x}:{port:02x}.0"], numa)
            return
        kind, model = chance.choice([("gpu", "t4"), ("adapter", "connectx7")])
        lines.extend([f"[{kind}{bus}]", f"model = {model}", f"name = card{bus}", f"numa = {numa}"])
        lines.extend([f"address = 0000:{bus:02x}:00.0", f"path = {' '.join(path)}"])

    for numa in (0, 0, 1):
        root = next(buses)
        for port in range(2):
            grow([f"0000:{root:02x}:{port:02x}.0"], numa)
    return lines


def ancestors_by_hwloc(node):
    """hwloc builds its tree from the bridges' bus numbers, and not from sysfs's folders."""
    system = node.sysroot / "sys/devices/system"
    masks = ["00ff00ff", "ff00ff00"]
    for cpu in range(32):
        put(system / f"cpu/cpu{cpu}/topology/thread_siblings", f"{0x10001 << cpu % 16:08x}")
        put(system / f"cpu/cpu{cpu}/topology/core_siblings", masks[cpu % 16 // 8])
    for numa, mask in enumerate(masks):
        put(system / f"node/node{numa}/cpumap", mask)
    for numa in node.sysroot.glob("sys/bus/pci/devices/*/numa_node"):
        put(numa.parent / "local_cpus", masks[int(numa.read_text())])
    env = {"HWLOC_FSROOT": str(node.sysroot.resolve()), "HWLOC_COMPONENTS": "-x86"}
    output = run("lstopo-no-graphics", "--whole-io", "--of", "xml", env=env).stdout
    found = {}

    def visit(element, above):
        if element.get("type") == "PCIDev":
            found[element.get("pci_busid")] = above
        for child in element.findall("object"):
            visit(child, [*above, element])

    visit(ElementTree.fromstring(output), [])
    return found


def distance_by_hwloc(one, other):
    shared = [element for element in one if element in other]
    if shared[-1].get("type") != "Bridge":
        return "SYS" if shared[-1].get("type") == "Machine" else "NODE"
    if shared[-1].get("pci_busid") is None:
        return "PHB"
    return "PIX" if len(one) == len(other) == len(shared) + 1 else "PXB"


def test_hwloc_sees_the_same_tree(machine):
    require_tool("lstopo-no-graphics")
    seen = set()
    for seed in range(4):
        node = machine("no-gpu", *random_machine(random.Random(seed)))
        above = ancestors_by_hwloc(node)
        inventory = node.inventory("--quick")
        for pci in column(inventory["devices"] + inventory["adapters"], "pci"):
            bridges = [element.get("pci_busid") for element in above[pci["address"]]]
            assert column(pci["path"], "address") == list(filter(None, bridges))
        for pair in topology(node)["pairs"]:
            assert pair["pcie"] == distance_by_hwloc(above[pair["a"]], above[pair["b"]]), pair
            seen.add(pair["pcie"])
    assert seen == {"PIX", "PXB", "PHB", "NODE", "SYS"}
