"""A command starts only the drivers whose answers it prints, and each of them once."""

import pytest

from support.inventories import findings_of


@pytest.mark.parametrize(
    "command",
    [
        "best --id",
        "topology",
        "slurm gres",
        "--quick",
        "check --quick",
        "labels --quick",
        "metrics --quick",
        "condor -extra --quick",
    ],
)
def test_nvml_is_enough(machine, command):
    node = machine("h100x8")
    assert node.run(*command.split()).stdout
    assert node.started() == ["nvml"]


def test_quick_shows_what_it_left_out_and_finds_no_fault_in_that(machine):
    inventory = machine("h100x8").inventory("--quick")
    skipped = [probe["name"] for probe in inventory["probes"] if probe["status"] == "skipped"]
    assert skipped == ["cuda", "opencl"] and findings_of(inventory) == []
    assert {gpu["compute_units"] for gpu in inventory["devices"]} == {132}


def test_a_source_is_added_without_asking_the_others_again(machine):
    node = machine("h100x8", "[gpu3]", "ordinal = -1")
    best = node.run("best", "--id", env={"CUDA_VISIBLE_DEVICES": "0"}).stdout.strip()
    assert sorted(node.started()) == ["cuda", "nvml", "opencl.nvidia"]
    assert best == node.inventory()["devices"][3]["id"]


def test_a_row_of_the_nvml_table_reaches_the_inventory_and_show(machine):
    node = machine("h100", "[gpu0]", "nvml.MemoryBusWidth = 5120", "nvml.FieldValues.83 = 77")
    properties = node.inventory()["devices"][0]["nvidia"]["properties"]
    assert (properties["memory_bus_width_bits"], properties["energy_millijoules"]) == (5120, 77)
    assert "Memory bus width" in node.run("show").stdout
