import json

import pytest

from support.programs import gpuinv

T4 = "0000:3b:00.0"
NEW_UUID = "uuid = GPU-11111111-2222-4333-8444-555555555555"


def changes_after(node, *lines):
    before = node.save("before.json")
    node.change(*lines)
    result = gpuinv("diff", "--json", before, node.save("after.json"), status=None)
    changes = json.loads(result.stdout)["changes"]
    assert result.returncode == (1 if changes else 0)
    return [(change["kind"], change["pci_address"]) for change in changes]


@pytest.mark.parametrize(
    "lines, expected",
    [
        (["[gpu3]", "model = t4", "address = 0000:d8:00.0"], ("device_added", "0000:d8:00.0")),
        (["[gpu1]", "present = no"], ("device_removed", T4)),
        (["[gpu1]", NEW_UUID, "vbios = 90.04.96.00.01"], ("device_replaced", T4)),
        (["[gpu1]", "address = 0000:d8:00.0"], ("device_moved", "0000:d8:00.0")),
        (["[nvidia]", "version = 590.44.01"], ("driver_changed", None)),
        (["[gpu1]", "vbios = 90.04.96.00.01"], ("vbios_changed", T4)),
        (["[gpu0]", "mig = 3g.20gb 3g.20gb"], ("partitions_changed", "0000:17:00.0")),
        (["[gpu1]", "nvml.EccMode = 0 0"], ("ecc_changed", T4)),
        (["[gpu1]", "nvml.MemoryInfo = 8000000000 0 0 0"], ("memory_changed", T4)),
        (["[gpu1]", "nvml.fault = 15"], ("state_changed", T4)),
        (["[gpu1]", "driver = vfio-pci"], ("state_changed", T4)),
    ],
)
def test_each_kind_of_change(machine, lines, expected):
    assert changes_after(machine("mixed"), *lines) == [expected]


def test_readings_and_times_never_count(machine):
    node = machine("h100")
    fingerprint = node.inventory()["fingerprint"]
    readings = ["nvml.Temperature.0 = 80", "nvml.PowerUsage = 5", "nvml.CurrPcieLinkGeneration = 1"]
    assert changes_after(node, "[gpu0]", *readings, "[files]", "proc/uptime = 90000.0 1.0") == []
    assert node.inventory()["fingerprint"] == fingerprint


def test_a_blind_scan_removes_nothing(machine):
    blind = ["[nvidia]", "nvml.init = error 18", "cuda.init = error 803"]
    assert {kind for kind, _ in changes_after(machine("mig"), *blind)} == {"state_changed"}


def test_for_people_and_from_a_pipe(machine):
    node = machine("h100")
    before = node.save()
    node.change("[gpu0]", NEW_UUID, "serial = 42")
    text = gpuinv("diff", before, "-", input=node.run("--json").stdout, status=1).stdout
    assert text.startswith("0000:00:06.0: replaced NVIDIA H100") and "serial 42" in text
    assert gpuinv("diff", before, before).stdout == ""
    assert "missing.json" in gpuinv("diff", before, "missing.json", status=2).stderr


@pytest.mark.parametrize("name, parts", [("h100", "devices"), ("rails", "adapters")])
def test_more_cards_than_any_node_has_are_refused(machine, tmp_path, name, parts):
    node = machine(name)
    inventory = node.inventory()
    kept = {"id", "type", "state", "name"}
    card = {key: value for key, value in inventory[parts][0].items() if key in kept}
    inventory[parts] = [card | {"id": f"card-{number}"} for number in range(1025)]
    (tmp_path / "large.json").write_text(json.dumps(inventory))
    refusal = gpuinv("diff", node.save(), tmp_path / "large.json", status=2).stderr
    assert "large.json" in refusal and "at most 1024" in refusal
