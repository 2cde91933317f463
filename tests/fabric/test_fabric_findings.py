"""Each fault of the tree and the adapters, and each thing that only looks like one."""

import json

import pytest

from support.inventories import column, findings_of
from support.programs import gpuinv

NO_PEERMEM = "[files] | sys/module/nvidia_peermem/version = absent"
NO_DMA_BUF = "[gpus] | cuda.dma_buf_supported = 0"
NARROW_SWITCH = "[bridges] | 0000:9a:00.0.current_link_width = 8"
ACS = "[bridges] | *.acs = 1d"
SPARE = "[adapter9] | name = mlx5_9 | address = 0000:3c:00.0 | numa = 0 | path = 0000:37:0"
SPARE_BESIDE = SPARE + "1.0 0000:38:00.0 0000:39:02.0"
SICK = {
    "down": ("[adapter1] | state = down", ["critical adapter_port_down"], "mlx5_1 (0000:3b:00.0)"),
    "an ethernet rail down": (
        "[adapters] | layer = Ethernet | [adapter1] | state = down",
        ["critical adapter_port_down"],
        "mlx5_1",
    ),
    "stuck": ("[adapter1] | state = init", ["critical adapter_port_down"], "subnet manager"),
    "down at boot": (
        "[adapter1] | state = down | [files] | proc/uptime = 40.0 1.0",
        ["warning adapter_port_down"],
        "is down",
    ),
    "down beside a spare": (
        f"{SPARE_BESIDE} | [adapter0] | state = down",
        ["critical adapter_port_down"],
        "mlx5_0",
    ),
    "slow": ("[adapter2] | gbps = 200", ["warning adapter_port_slow"], "200 Gb/s, but 3 like"),
    "interface": ("[adapter2] | operstate = down", ["warning adapter_netdev_down"], "ib2"),
    "firmware": ("[adapter3] | firmware = 28.39.2", ["warning adapter_firmware_differs"], "on 3"),
    "no driver": ("[adapter3] | driver = -", ["critical adapter_missing"], "0000:a3:00.0"),
    "narrow adapter": ("[adapter0] | width = 8", ["warning pcie_link_narrow"], "mlx5_0"),
    "untrained adapter": (
        "[adapter0] | sysfs.current_link_speed = 2.5 GT/s PCIe",
        ["warning adapter_pcie_slow"],
        "generation 1",
    ),
    "narrow switch": (
        NARROW_SWITCH,
        ["warning pcie_link_narrow 2", "warning pcie_link_narrow"],
        "switch 0000:9a:00.0 is x8",
    ),
    "acs": ("[bridges] | 0000:39:00.0.acs = 1d", ["warning acs_redirects"], "at 0000:39:00.0"),
    "acs everywhere": (ACS, ["warning acs_redirects"] * 4, "at 0000:17:00.0, 0000:17:01.0"),
    "no gpudirect": (f"{NO_PEERMEM} | {NO_DMA_BUF}", ["warning gpudirect_unavailable"], "dma-buf"),
}
WELL = {
    "a spare storage port": "[host]",
    "a spare card of the same model": f"{SPARE_BESIDE} | state = down",
    "a slower one for storage": f"{SPARE_BESIDE} | gbps = 200",
    "one far from the GPUs": f"{SPARE}2.0 | state = down",
    "half of them cabled": "[adapter1] | state = down | [adapter3] | state = down",
    "all at one lower rate": "[adapters] | gbps = 200",
    "no IP over InfiniBand": "[adapters] | operstate = down | [adapter0] | operstate = up",
    "a saturated old counter": "[adapter1] | link_downed = 255 | symbol_error = 65535",
    "one given to a guest": "[adapter3] | driver = vfio-pci | name = -",
    "a guest's bridges": f"[host] | virtual = yes | {NARROW_SWITCH} | *.acs = 1d",
    "a switch's port above a narrower card": "[adapter4] | width = 8 | sysfs.max_link_width = 8",
    "acs on other ports": "[bridges] | 0000:17:02.0.acs = 1d | 0000:99:00.0.acs = 1d | "
    "0000:15:01.0.acs = 1d",
    "source validation alone": "[bridges] | *.acs = 01",
    "acs that only root can read": "[bridges] | *.acs = unreadable",
    "acs on grace": f"{ACS} | [files] | proc/sys/kernel/arch = aarch64",
    "dma-buf alone": NO_PEERMEM,
    "peermem alone": NO_DMA_BUF,
    "cards without gpudirect": f"{NO_PEERMEM} | {NO_DMA_BUF} | cuda.gpu_direct_rdma_supported = 0",
}


@pytest.mark.parametrize("name", SICK)
def test_a_fault_takes_no_gpu_from_the_scheduler(machine, name):
    lines, findings, says = SICK[name]
    saved = machine("rails", *lines.split(" | ")).save()
    inventory = json.loads(saved.read_text())
    assert findings_of(inventory) == findings
    assert says in inventory["findings"][0]["message"]
    flags = ["--from", saved, "--config", "/dev/null"]
    gpuinv("check", *flags, status=2 if "critical" in findings[0] else 1)
    assert gpuinv("slurm", "gres", *flags).stdout.count("Name=gpu") == 4
    assert "NUM_DETECTED_GPUs=4" in gpuinv("condor", "-config", *flags).stdout


@pytest.mark.parametrize("name", WELL)
def test_no_false_alarm(machine, name):
    inventory = machine("rails", *WELL[name].split(" | ")).inventory()
    assert findings_of(inventory) == [] and len(inventory["adapters"]) >= 5


def test_a_node_without_adapters_needs_no_gpudirect(machine):
    assert findings_of(machine("h100", *NO_DMA_BUF.split(" | ")).inventory()) == []


@pytest.mark.parametrize(
    "lines, codes",
    [
        ("[adapters] | gbps = 200", ["adapter_port_slow"] * 4),
        ("[adapter0] | name = mlx5_1 | [adapter1] | name = mlx5_0", ["adapter_renamed"] * 2),
        ("[adapter1] | state = down", ["adapter_port_down"]),
        ("[adapter1] | present = no", ["adapter_missing"]),
        ("[adapter1] | guid = 0001:0002:0003:0004 | [adapter5] | present = no", []),
    ],
)
def test_against_a_saved_inventory(machine, lines, codes):
    node = machine("rails")
    good = node.save("good.json", "--quick")
    node.change(*lines.split(" | "))
    assert column(node.inventory("--quick", "--expect", good)["findings"], "code") == codes


def test_a_finding_can_be_ignored_for_one_adapter(machine):
    node = machine("rails", "[adapter1]", "state = down")
    for adapter, status in [("mlx5_1", 0), ("3b:00.0", 0), ("mlx5_10", 2)]:
        node.run("check", "--quick", "--ignore", f"adapter_port_down@{adapter}", status=status)


def test_an_adapter_that_only_the_expect_file_knows_can_be_ignored(machine):
    node = machine("rails")
    good = node.save("good.json", "--quick")
    node.change("[adapter1]", "present = no")
    for adapter, status in [("mlx5_1", 0), ("3b:00.0", 0), ("mlx5_2", 2)]:
        ignore = "--ignore", f"adapter_missing@{adapter}"
        node.run("check", "--quick", "--expect", good, *ignore, status=status)
    saved = node.save("now.json", "--quick", "--expect", good)
    gpuinv("check", "--from", saved, "--ignore", "adapter_missing@3b:00.0")


def test_a_missing_adapter_is_not_named_after_that_of_a_sibling_node(machine):
    good = machine("rails", "[adapter1]", "guid = 0001:0002:0003:0004").save("good.json", "--quick")
    node = machine("rails", "[adapter1]", "present = no")
    findings = node.inventory("--quick", "--expect", good)["findings"]
    assert column(findings, "adapter") == ["adapter-at-0000:3b:00.0"]


def ethernet_cards(count, gbps, ports=2):
    """Lines for RoCE cards that share no switch with a GPU."""
    lines = []
    for number in range(count * ports):
        address = f"0000:{0xE0 + number // ports:02x}:00.{number % ports}"
        lines += [f"[adapter{number}]", "model = connectx6-dx", f"name = mlx5_{number}"]
        lines += [f"address = {address}", f"gbps = {gbps}"]
    return lines


@pytest.mark.parametrize(
    "cards, gbps, severity",
    [(1, 10, "warning"), (1, 25, "warning"), (2, 200, "warning"), (4, 200, "critical")],
)
def test_an_ethernet_port_is_critical_only_as_a_rail(machine, cards, gbps, severity):
    node = machine("h100x8", *ethernet_cards(cards, gbps))
    good = node.save("good.json", "--quick")
    node.change("[adapter1]", "state = down")
    inventory = node.inventory("--quick", "--expect", good)
    assert findings_of(inventory) == [f"{severity} adapter_port_down"]


@pytest.mark.parametrize("shared, codes", [("N", []), ("Y", ["adapter_missing"])])
def test_an_expected_adapter_may_have_moved_into_a_pod(machine, shared, codes):
    node = machine("rails", "[files]", f"sys/module/ib_core/parameters/netns_mode = {shared}")
    good = node.save("good.json", "--quick")
    node.change("[adapter3]", "name = -", "[adapter4]", "name = -")
    found = column(node.inventory("--quick", "--expect", good)["findings"], "code")
    assert found == codes * 2
