"""One record for each physical device."""

import pytest

from support.inventories import assert_fields, column, findings_of

SAME_UUID = "GPU-11111111-2222-4333-8444-555555555555"


def test_the_three_orders_differ_and_are_each_labelled(machine):
    devices = machine("mixed").inventory()["devices"]
    assert column(devices, "pci.address") == ["0000:17:00.0", "0000:3b:00.0", "0000:af:00.0"]
    assert column(devices, "nvidia.minor_number") == [1, 0, 2]
    assert column(devices, "cuda.ordinal") == [0, 2, 1]
    assert column(devices, "cuda.multiprocessors") == [108, 40, 108]
    assert column(devices, "opencl.0.properties.max_compute_units") == [108, 40, 108]


def test_addresses_that_differ_only_in_the_domain(machine):
    addresses = ["0001:00:00.0", "05f4:00:00.0", "1000a:00:00.0"]
    lines = [text for n, at in enumerate(addresses) for text in (f"[gpu{n}]", f"address = {at}")]
    devices = machine("mixed", "[gpus]", "slot_width = none", *lines).inventory()["devices"]
    assert column(devices, "pci.address") == addresses
    assert column(devices, "cuda.multiprocessors") == [108, 40, 108]
    assert [len(device["opencl"]) for device in devices] == [1, 1, 1]


@pytest.mark.parametrize("uuid", [SAME_UUID, "GPU-00000000-0000-0000-0000-000000000000"])
def test_repeated_and_zero_uuids_are_absent(machine, uuid):
    devices = machine("mixed", "[gpus]", f"uuid = {uuid}").inventory()["devices"]
    assert column(devices, "uuid") == [None] * 3
    assert column(devices, "id") == ["pci-0000:17:00.0", "pci-0000:3b:00.0", "pci-0000:af:00.0"]
    assert column(devices, "cuda.multiprocessors") == [108, 40, 108]


def test_a_uuid_that_an_icd_made_up_is_no_identity(machine):
    arc = machine("intel").inventory()["devices"][1]
    assert arc["opencl"][0]["properties"]["uuid_khr"]
    assert (arc["uuid"], arc["id"]) == (None, "pci-0000:03:00.0")


def test_several_platforms_give_views_of_one_device(machine):
    (gpu,) = machine("radeon-890m").inventory()["devices"]
    assert sorted(column(gpu["opencl"], "properties.max_compute_units")) == [6, 12]
    assert_fields(gpu, {"name": "AMD Radeon 890M Graphics", "compute_units": 12, "vbios": None})


def test_a_view_without_an_address_joins_the_only_candidate(machine):
    clover = ["platforms = amdocl64 clover", 'opencl:clover.extensions = "cl_khr_fp64"']
    (gpu,) = machine("radeon-890m", "[gpu0]", *clover).inventory()["devices"]
    assert sorted(column(gpu["opencl"], "matched_by")) == ["inferred", "pci_address"]


def test_views_that_fit_several_devices_stay_unmatched(machine):
    # AMD's own extension has no domain.
    same_bus = ["[gpu0]", "address = 0000:05:00.0", "[gpu1]", "address = 0001:05:00.0"]
    inventory = machine("mi210x4", *same_bus).inventory()
    assert [len(device["opencl"]) for device in inventory["devices"]] == [0, 1, 1, 0]
    assert len(inventory["unmatched_opencl_views"]) == 2 and findings_of(inventory) == []


def test_nvidias_address_without_a_domain(machine):
    old = [
        'opencl.extensions = "cl_nv_device_attribute_query"',
        "opencl.pci_domain_id_nv = error -30",
    ]
    devices = machine("mixed", "[gpus]", *old).inventory()["devices"]
    assert column(devices, "opencl.0.properties.max_compute_units") == [108, 40, 108]


def test_amds_placeholder_for_a_board_name_is_no_name(machine):
    lines = ["[gpu0]", "platforms = amdocl64", 'opencl:amdocl64.board_name_amd = "Device 6860"']
    assert machine("radeon-890m", *lines).inventory()["devices"][0]["name"] == "gfx1150"


def test_an_fpga_emulator_is_a_view_of_the_cpu(machine):
    emulator = ["model = cpu", "platforms = emulation", "opencl.type = CL_DEVICE_TYPE_ACCELERATOR"]
    node = machine("h100", "[device1]", *emulator, "name = Intel(R) FPGA Emulation Device")
    devices = node.inventory()["devices"]
    assert column(devices, "type") == ["gpu", "cpu"]
    assert (devices[1]["name"], len(devices[1]["opencl"])) == ("Example Xeon 8480", 2)
