"""The accelerators that only sysfs describes."""

import re

import pytest

from support.accelerators import NEURON, chips
from support.inventories import assert_fields, column, findings_of
from support.programs import gpuinv

EXPECTED = {
    "trainium": ("trainium2", "/dev/neuron", {"serial": None, "device_files": []}),
    "gaudi": ("gaudi3", "/dev/accel/accel", {"vbios": "1.19", "serial": None}),
    "tpu": ("tpu_v4", "/dev/accel", {"name": "Google TPU v4", "memory_bytes": None}),
    "vfio tpu": ("tpu_v6e", "/dev/vfio/1", {"presence": "bus_only"}),
    "tenstorrent": ("n150", "/dev/tenstorrent/", {"serial": "0100018611700000"}),
    "ascend": ("ascend_910b", "/dev/davinci", {"name": "Huawei Ascend 910B"}),
    "max": ("max_1100", "/dev/dri/renderD13", {"type": "gpu", "memory_bytes": 48 << 30}),
}


@pytest.mark.parametrize("kind", EXPECTED)
def test_each_reaches_the_labels_the_metrics_and_slurm(machine, kind):
    gres_type, file, fields = EXPECTED[kind]
    node = machine("no-gpu", *chips(kind))
    inventory = node.inventory()
    assert column(inventory["devices"], "state") == ["ok", "ok"] and findings_of(inventory) == []
    assert_fields(inventory["devices"][0], {"type": "accelerator"} | fields)
    assert "/count=2\n" in node.run("labels").stdout
    assert 'gpuinv_gpus{state="ok"} 2' in node.run("metrics").stdout
    lines = re.findall(r"Name=gpu Type=(\S+) File=(\S+)", node.run("slurm", "gres").stdout)
    assert lines == [(gres_type, file + "0"), (gres_type, file + "1")]


def test_neuron_chips_are_only_matched_where_there_is_no_doubt(machine):
    lone = machine("no-gpu", *chips("trainium", 1)).inventory()
    assert_fields(lone["devices"][0], {"serial": "0" * 14 + "a0", "device_files": ["/dev/neuron0"]})
    node = machine("no-gpu", *chips("trainium"))
    assert column(node.inventory()["unmatched_chips"], "serial")[1] == "0" * 14 + "a1"
    assert "Cores=" not in node.run("slurm", "gres").stdout
    assert "000a1" not in node.run("capture", "--anonymize").stdout
    assert node.run("check").stdout.startswith("OK: 2 accelerators")
    node.change("[files]", NEURON.format(n=1) + "/stats/hardware/sram_ecc_uncorrected = 2")
    assert "chip_errors: /dev/neuron1 has had 2" in node.run("check", status=2).stdout


def test_an_ascend_that_tells_its_number(machine):
    numbers = ["[device0]", "sysfs.dev_id = 1", "[device1]", "sysfs.dev_id = 0"]
    devices = machine("no-gpu", *chips("ascend"), *numbers).inventory()["devices"]
    assert column(devices, "device_files") == [["/dev/davinci1"], ["/dev/davinci0"]]


def test_the_two_functions_of_a_tpu7x_are_one_chip(machine):
    second = ["address = 0000:20:00.1", "ids = 1ae0:0076", "[device0]", "ids = 1ae0:0076"]
    node = machine("no-gpu", *chips("vfio tpu"), "[device1]", *second)
    assert "MultipleFiles=/dev/vfio/10,/dev/vfio/11 " in node.run("slurm", "gres").stdout
    assert len(node.inventory()["devices"]) == 1


@pytest.mark.parametrize(
    "kind, line, state, status",
    [
        ("gaudi", "sysfs.status = Needs reset", "unavailable", 2),
        ("gaudi", "sysfs.status = In reset", "unknown", 3),
        ("gaudi", "sysfs.status = In reset after device release", "ok", 0),
        ("gaudi", "driver = vfio-pci", "unavailable", 0),
        ("trainium", "driver = -", "unavailable", 2),
        ("vfio tpu", "driver = -", "unavailable", 2),
        ("ascend", "config = ff", "unavailable", 2),
    ],
)
def test_states(machine, kind, line, state, status):
    node = machine("no-gpu", *chips(kind), "[device1]", line)
    assert column(node.inventory()["devices"], "state") == ["ok", state]
    node.run("check", status=status)
    node.run("slurm", "gres", status=min(status, 1))


def test_a_processors_own_engines_need_no_driver(machine):
    engine = ["[device0]", "address = 0000:75:00.0", "ids = 19e5:a250", "class = 120000"]
    machine("no-gpu", *engine).run("check")


def test_a_card_without_a_uuid_is_known_by_its_serial(machine):
    node = machine("no-gpu", *chips("tenstorrent"))
    before = node.save("before.json")
    node.change("[device1]", "sysfs.tenstorrent/tenstorrent!1/tt_serial = 77")
    assert "serial 77" in gpuinv("diff", before, node.save(), status=1).stdout
