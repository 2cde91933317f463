import json

import pytest

from support.programs import gpuinv


def best_position(node, *flags, **variables):
    devices = node.inventory()["devices"]
    chosen = node.run("best", "--id", *flags, env=variables).stdout
    return [device["id"] + "\n" for device in devices].index(chosen)


def test_it_names_platform_units_and_largest_allocation(machine):
    text = machine("redwood").run("best").stdout
    assert all(part in text for part in ("Redwood", "AMD Accelerated", " 5\n", "536870912 bytes"))


def test_measures_and_ties(machine):
    node = machine("mixed", "[gpu1]", "nvml.MemoryInfo = 99000000000 0 0 0")
    assert best_position(node) == 0
    assert best_position(node, "--by", "memory") == 1
    node.change("[gpu2]", "nvml.MaxClockInfo.0 = 1500")
    assert best_position(node, "--by", "flops") == 2


def test_a_cpu_only_when_asked_for(machine):
    node = machine("redwood", "[device0]", "opencl.max_compute_units = 64")
    assert [
        best_position(node, *flags) for flags in ([], ["--type", "cpu"], ["--type", "all"])
    ] == [0, 1, 1]


def test_an_unusable_gpu_is_passed_over(machine):
    assert best_position(machine("mixed", "[gpu0]", "nvml.RemappedRows = 0 8 0 1")) == 2


@pytest.mark.parametrize(
    "name, variables, position",
    [
        ("mixed", {"CUDA_VISIBLE_DEVICES": "2"}, 1),
        ("mixed", {"CUDA_VISIBLE_DEVICES": "2", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, 2),
        ("mixed", {"CUDA_VISIBLE_DEVICES": "2,1"}, 2),
        ("mixed", {"CUDA_VISIBLE_DEVICES": "2,-1,0"}, 1),
        ("mi210x4", {"ROCR_VISIBLE_DEVICES": "3,2"}, 2),
        ("mi210x4", {"ROCR_VISIBLE_DEVICES": "2,3", "HIP_VISIBLE_DEVICES": "1"}, 3),
        ("mi210x4", {"ROCR_VISIBLE_DEVICES": "3", "GPU_DEVICE_ORDINAL": "3"}, 3),
    ],
)
def test_a_job_gets_only_its_own(machine, name, variables, position):
    assert best_position(machine(name), **variables) == position


def test_a_job_with_a_mig_instance_gets_that_instance(machine):
    node = machine("mig")
    instance = node.inventory()["devices"][0]["partitions"][2]["id"]
    assert (
        node.run("best", "--id", env={"CUDA_VISIBLE_DEVICES": instance}).stdout == instance + "\n"
    )


def test_a_saved_inventory_is_not_this_jobs_node(machine):
    saved = machine("mixed").save()
    result = gpuinv("best", "--json", "--from", saved, env={"CUDA_VISIBLE_DEVICES": ""})
    assert json.loads(result.stdout) == json.loads(saved.read_text())["devices"][0]


@pytest.mark.parametrize(
    "name, flags, visible, cause",
    [
        ("no-gpu", [], None, "no usable GPU"),
        ("mixed", [], "", "CUDA_VISIBLE_DEVICES"),
        ("mixed", [], "NoDevFiles", "CUDA_VISIBLE_DEVICES"),
        ("redwood", ["--by", "flops"], None, "known value"),
    ],
)
def test_without_a_candidate(machine, name, flags, visible, cause):
    variables = {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible}
    result = machine(name).run("best", "--id", *flags, env=variables, status=1)
    assert result.stdout == "" and cause in result.stderr


OLD_RADEON = ["ids = 1002:67df", "kfd = unlisted", "sysfs.product_number = -"]


@pytest.mark.parametrize(
    "changes, visible, position",
    [
        (["[gpus]", "power = suspended"], None, 0),
        (["[gpu0]", "power = suspended"], "1", 1),
        (["[gpu0]", "config = ff"], "1", 1),
        (["[gpu3]", *OLD_RADEON], "1", 1),
    ],
)
def test_rocm_numbers_what_kfd_lists(machine, changes, visible, position):
    variables = {} if visible is None else {"ROCR_VISIBLE_DEVICES": visible}
    assert best_position(machine("mi210x4", *changes), **variables) == position


def test_a_gpu_that_cuda_leaves_out_takes_no_number(machine):
    node = machine("mixed", "[gpu1]", "cuda = unlisted")
    assert best_position(node, CUDA_VISIBLE_DEVICES="1") == 2
