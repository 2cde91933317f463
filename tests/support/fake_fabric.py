"""The PCIe switches and RDMA adapters of a fake machine."""

import struct
import zlib

from support.fake_sysfs import bridge, link, prefixed, put, write_function, write_pci

STATES = {"down": "1: DOWN", "init": "2: INIT", "active": "4: ACTIVE"}
COUNTERS = ["link_downed", "link_error_recovery", "symbol_error", "port_rcv_errors"]


def bus_of(address):
    return int(address.split(":")[1], 16)


def bridge_config(address, buses, acs):
    """A type 1 header with the buses below it, and what only root can read: AER, and then ACS."""
    config = bytearray(64 if acs == "unreadable" else 4096)
    struct.pack_into("<HH6xH2xB", config, 0, 0x1000, 1, 0x0604, 1)
    config[0x18:0x1B] = bus_of(address), min(buses), max(buses)
    if acs != "unreadable":
        struct.pack_into("<I", config, 0x100, 0x148 << 20 | 1 << 16 | 0x0001)
        struct.pack_into("<IHH", config, 0x148, 1 << 16 | 0x000D, 0x5F, int(acs, 16))
    return bytes(config)


def write_bridges(description, root):
    folders, below = {}, {}
    for part in description.devices + description.adapters:
        path = part.get("path", "").split()
        for depth, address in enumerate(path):
            folders[address] = root.joinpath(f"sys/devices/pci{path[0][:-5]}", *path[: depth + 1])
            lower = map(bus_of, [*path[depth + 1 :], part["address"]])
            below.setdefault(address, (part, set()))[1].update(lower)
    settings = description.section("bridges")
    for address, (part, buses) in below.items():
        own = prefixed(settings, "*.") | prefixed(settings, f"{address}.")
        files = bridge("1000", "16", part.get("speed", "16.0 GT/s PCIe"))
        files["config"] = bridge_config(address, buses, own.pop("acs", "0"))
        files["numa_node"] = part.get("numa", "-1")
        write_function(root, folders[address], files | own)


def vpd(keywords):
    name = b"An adapter card"
    fields = b"".join(
        key.encode() + bytes([len(text) + 2]) + f"{text}  ".encode()
        for key, text in keywords.items()
    )
    resources = [(0x82, name), (0x90, fields + b"RV\x01\x00")]
    return b"".join(struct.pack("<BH", tag, len(data)) + data for tag, data in resources) + b"\x78"


def verbs_files(adapter, hostname):
    digits = f"ec0d9a03{zlib.crc32((hostname + adapter['section']).encode()):08x}"
    files = {
        "node_guid": adapter.get("guid", ":".join(digits[at : at + 4] for at in (0, 4, 8, 12))),
        "node_type": "1: CA",
        "fw_ver": adapter.get("firmware", ""),
        "board_id": adapter.get("board", "absent"),
        "hca_type": adapter.get("type", "absent"),
        "ports/1/state": STATES.get(adapter["state"], adapter["state"]),
        "ports/1/phys_state": "2: Polling" if adapter["state"] == "down" else "5: LinkUp",
        "ports/1/rate": f"{10 if adapter['state'] == 'down' else adapter['gbps']} Gb/sec (4X NDR)",
        "ports/1/link_layer": adapter["layer"],
    }
    return files | {f"ports/1/counters/{name}": adapter.get(name, 0) for name in COUNTERS}


def write_adapter(host, adapter, number, root):
    folder = write_pci(host, adapter, number, root)
    if keywords := prefixed(adapter, "vpd."):
        put(folder / "vpd", vpd(keywords))
    if "driver" not in adapter or "name" not in adapter:
        return
    kind = "cxi" if adapter["name"].startswith("cxi") else "infiniband"
    own = folder / kind / adapter["name"]
    link(own / "device", folder)
    link(root / "sys/class" / kind / own.name, own)
    files = verbs_files(adapter, host["hostname"]) if kind == "infiniband" else {}
    for name, content in (files | prefixed(adapter, "rdma.")).items():
        put(own / name, content)
    netdev = folder / "net" / adapter.get("netdev", f"ib{adapter['section'][7:]}")
    is_up = adapter.get("state", "active") == "active"
    put(netdev / "operstate", adapter.get("operstate", "up" if is_up else "down"))
    put(netdev / "dev_port", 0)
    put(netdev / "carrier_down_count", adapter.get("carrier_down_count", 1))


def write(description, root):
    write_bridges(description, root)
    for number, adapter in enumerate(description.adapters, len(description.devices)):
        write_adapter(description.host, adapter, number, root)
