import os

import pytest

from support.inventories import assert_fields, column, findings_of
from support.programs import gpuinv


@pytest.mark.parametrize(
    "lines, expected",
    [
        (["numa = -1"], {"pci.numa_node": None, "pci.local_cpus": None}),
        (["numa = 0", "[host]", "threads = 1"], {"pci.numa_node": 0, "pci.local_cpus": "0-7"}),
        (["sysfs.numa_node = absent"], {"pci.numa_node": None}),
        (["sysfs.revision ="], {"pci.revision": None}),
        (["sysfs.revision = 0x05\0\0\0"], {"pci.revision": "05"}),
        (["slot = PCIe 3"], {"pci.slot": "PCIe 3"}),
        (["speed = 8 GT/s"], {"pci.link.card_max_generation": 3}),
        (["speed = 64.0 GT/s PCIe"], {"pci.link.card_max_generation": 6}),
        (["speed = Unknown speed"], {"pci.link.card_max_generation": None}),
        (["width = 255"], {"pci.link.width": None}),
        (["width = 63"], {"pci.link.width": None}),
        (["width = 16", "inner_width = 1"], {"pci.link.width": 16}),
        (["address = 10001:80:05.0"], {"pci.address": "10001:80:05.0"}),
    ],
)
def test_a_pci_functions_files(machine, lines, expected):
    devices = machine("intel", "[gpu1]", "platforms = -", *lines).inventory()["devices"]
    (arc,) = (device for device in devices if device["pci"]["device_id"] == "56a5")
    assert_fields(arc, expected | {"state": "ok"})


@pytest.mark.parametrize(
    "ids, code, found",
    [
        ("10de:2330", "030200", "gpu"),
        ("1002:74a1", "120000", "gpu"),
        ("1da3:1020", "120000", "accelerator"),
        ("1a03:2000", "030000", "bmc_video"),
        ("102b:0536", "030000", "bmc_video"),
        ("10de:22a3", "068000", "nvswitch"),
        ("1414:008e", "030200", "wsl_adapter"),
        ("1234:1111", "030000", "emulated_video"),
        ("10de:22ba", "040300", None),
        ("10de:1ad8", "0c0330", None),
        ("8086:37c8", "0b4000", None),
    ],
)
def test_what_counts_as_a_device(machine, ids, code, found):
    lines = ["[device0]", f"ids = {ids}", f"class = {code}", "driver = -"]
    inventory = machine("no-gpu", *lines).inventory()
    kinds = column(inventory["devices"], "type") + column(inventory["other_pci_devices"], "role")
    assert kinds == ([found] if found else [])


def test_without_a_driver_the_name_comes_from_pci_ids(machine):
    database = (
        r"# Ids\n10de  NVIDIA\n\t2330  GH100 [H100 SXM5 80GB]\n\t\t10de 16c1  Board\n10df  Other"
    )
    node = machine("h100", "[gpu0]", "driver = -")
    assert node.inventory()["devices"][0]["name"] is None
    node.change("[files]", f"usr/share/hwdata/pci.ids = {database}")
    assert "H100 SXM5 80GB" in node.inventory()["devices"][0]["name"]


def test_virtual_functions_are_partitions_and_may_read_as_all_ones(machine):
    function = ["address = 0000:03:00.1", "ids = 8086:56a5", "class = 030000", "config = ff"]
    place = ["slot_width = none", "[gpu1]", "slot_width = none", "inner_width = -"]
    inventory = machine("intel", "[gpu2]", *function, "physfn = 0000:03:00.0", *place).inventory()
    assert len(inventory["devices"]) == 3 and findings_of(inventory) == []
    assert column(inventory["devices"][1]["partitions"], "id") == ["pci-0000:03:00.1"]


@pytest.mark.parametrize(
    "line, version",
    [
        (
            "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86.15  Release",
            "570.86.15",
        ),
        ("NVRM version: NVIDIA UNIX aarch64 Kernel Module  450.66  Wed Aug 12", "450.66"),
    ],
)
def test_the_kernel_modules_version(machine, line, version):
    node = machine("h100", "[files]", f"proc/driver/nvidia/version = {line}")
    assert node.inventory()["software"]["nvidia_driver"] == version


def test_procfs_placeholders_are_unknown(machine):
    information = r"Model: \t Unknown\nGPU UUID: \t GPU-????????-????\nVideo BIOS: \t ??.??.??"
    lines = ["[gpu0]", f"procfs = {information}", "nvml = unlisted"]
    expected = {"name": None, "uuid": None, "vbios": None, "id": "pci-0000:00:06.0"}
    assert_fields(machine("h100", *lines).inventory()["devices"][0], expected)


def test_the_cpus_are_the_machines_and_not_the_callers(machine):
    one_cpu = {min(os.sched_getaffinity(0))}
    node = machine("mixed").inventory(preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))["node"]
    assert_fields(node["cpu"], {"sockets": 2, "cores_per_socket": 8, "threads_per_core": 2})


def test_a_gpus_own_numa_nodes_have_no_cpus(machine):
    folder = "sys/devices/system/node/node2"
    files = [f"{folder}/cpulist =", f"{folder}/meminfo = Node 2 MemTotal:  1024 kB"]
    node = machine("mixed", "[files]", *files).inventory()["node"]
    assert node["numa_nodes"][2] == {"id": 2, "cpus": None, "memory_bytes": 1048576}
    assert node["cpu"]["sockets"] == 2


def test_an_empty_sysroot_gives_a_valid_inventory_of_unknowns(machine, tmp_path):
    flags = ["--json", "--sysroot", tmp_path, "--config", os.devnull]
    text = gpuinv(*flags, env=machine("no-gpu").env).stdout
    gpuinv("validate", "-", input=text)
    assert '"memory_bytes": null' in text and '"sockets": null' in text
