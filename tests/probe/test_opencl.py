import json

import pytest

from support.clinfo import differences_from_clinfo
from support.inventories import assert_fields, column, findings_of, probes_of
from support.programs import gpuinv, lacking


def test_the_real_icds_of_this_machine_against_clinfo():
    inventory = json.loads(gpuinv("--json").stdout)
    if not any(device["opencl"] for device in inventory["devices"]):
        lacking("an OpenCL device, such as PoCL's")
    differences, compared = differences_from_clinfo(inventory)
    assert differences == [] and compared > 70


@pytest.mark.parametrize(
    "fault, status",
    [
        ("init = crash", "crashed"),
        ("init = exit", "crashed"),
        ("init = hang", "timeout"),
        ("devices = crash", "crashed"),
        ("library = absent", "failed"),
    ],
)
def test_a_bad_icd_costs_its_own_platform_and_is_named(machine, fault, status):
    inventory = machine("h100", "[platform.bad]", fault).inventory("--timeout", "4s")
    assert probes_of(inventory)["opencl:bad.icd"]["status"] == status
    assert [len(device["opencl"]) for device in inventory["devices"]] == [1, 1]
    assert column(inventory["devices"], "state") == ["ok", "ok"]
    assert findings_of(inventory) == ["warning opencl_icd_broken"]
    assert "bad.icd" in inventory["findings"][0]["message"]


def test_a_printing_icd_is_named_and_is_no_fault(machine):
    inventory = machine("h100", "[platform.pocl]", "init = print beignet says hello; ").inventory()
    assert "beignet says hello" in probes_of(inventory)["opencl:pocl.icd"]["diagnostics"]
    assert probes_of(inventory)["opencl:nvidia.icd"]["diagnostics"] is None
    assert len(inventory["opencl_platforms"]) == 2 and inventory["findings"] == []


def test_no_platform_and_no_device_are_told_apart(machine):
    nothing = machine("no-gpu").inventory()
    assert (
        nothing["opencl_platforms"] == []
        and "no platform" in probes_of(nothing)["opencl"]["detail"]
    )
    empty = machine("no-gpu", "[platform.rusticl]").inventory()
    assert probes_of(empty)["opencl"]["status"] == "ok"
    assert (column(empty["opencl_platforms"], "name"), empty["devices"]) == (["rusticl"], [])


def test_each_property_fails_alone_and_text_is_cleaned(machine):
    node = machine(
        "redwood",
        "[gpu0]",
        "opencl.max_clock_frequency = error -30",
        "opencl.max_samplers = hex 01",
        "opencl.name = hex " + b" Red\xf8\x1b[31mwood \0junk".hex(),
        "opencl.extensions = hex " + b"cl_khr_a  cl_khr_last\0\0\0".hex(),
    )
    expected = {
        "max_clock_frequency": None,
        "max_samplers": None,
        "max_compute_units": 5,
        "name": "Red\ufffd\\x1b[31mwood",
        "extensions": ["cl_khr_a", "cl_khr_last"],
        "type": ["gpu"],
    }
    assert_fields(node.inventory()["devices"][0]["opencl"][0]["properties"], expected)
