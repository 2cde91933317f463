import pytest

from support.inventories import assert_fields, column, findings_of, probes_of

A100_TOTALS = {"name": "NVIDIA A100-SXM4-40GB", "memory_bytes": 42949672960, "cuda": None}


@pytest.mark.parametrize("driver, ordinal", [("580.178.04", 1), ("535.104.05", None)])
def test_mig_beside_a_whole_gpu(machine, driver, ordinal):
    inventory = machine("mig", "[nvidia]", f"version = {driver}").inventory()
    sliced, whole = inventory["devices"]
    assert_fields(sliced, A100_TOTALS | {"state": "ok"})
    assert sliced["compute_units"] != 42
    assert column(sliced["partitions"], "profile") == ["3g.20gb", "2g.10gb", "1g.5gb"]
    assert column(sliced["partitions"], "compute_units") == [42, 28, 14]
    assert sliced["partitions"][1]["device_files"] == [
        "/dev/nvidia1",
        "/dev/nvidia-caps/nvidia-cap165",
        "/dev/nvidia-caps/nvidia-cap166",
    ]
    assert_fields(whole, {"state": "ok", "cuda.cores": 6912, "cuda.ordinal": ordinal})
    assert ("cuda:by-uuid" in probes_of(inventory)) == (ordinal is None)
    assert inventory["findings"] == []


def test_a_parents_refused_memory_is_not_the_sum_of_its_instances(machine):
    sliced = machine("mig", "[gpu0]", "nvml.MemoryInfo = error 4").inventory()["devices"][0]
    assert_fields(sliced, {"memory_bytes": None, "partitions.0.memory_bytes": 20096 << 20})


def test_mig_without_instances_where_cuda_finds_no_device(machine):
    lines = ["[gpus]", "mig = on", "[gpu0]", "mig = on", "[nvidia]", "cuda.init = error 100"]
    inventory = machine("mig", *lines).inventory()
    assert findings_of(inventory) == [f"warning mig_without_instances {n}" for n in (0, 1)]
    assert_fields(inventory["devices"][0], A100_TOTALS | {"state": "unavailable", "partitions": []})


def test_without_nvml_cudas_instance_is_not_taken_for_the_gpu(machine):
    sliced = machine("mig", "[nvidia]", "nvml.init = error 999").inventory()["devices"][0]
    assert_fields(sliced, {"memory_bytes": None, "compute_units": None, "cuda": None})
    assert column(sliced["partitions"], "compute_units") == [42]


def test_mi300_partitions_belong_to_one_gpu(machine):
    first, second = machine("mi300x-cpx").inventory()["devices"]
    assert_fields(first, {"compute_units": 304, "amd.gfx_target": "gfx942"})
    assert column(second["partitions"], "compute_units") == [38] * 8
    files = [[f"/dev/dri/renderD{minor}"] for minor in range(136, 144)]
    assert column(second["partitions"], "device_files") == files
    assert [(link["kind"], link["peer"]) for link in first["links"]] == [("xgmi", second["id"])]


def test_seven_of_eight_partitions_do_not_add_up_to_the_gpu(machine):
    node = machine("mi300x-cpx", "[gpu1]", "partitions = 7", f"kfd.simd_count = {7 * 152}")
    assert column(node.inventory()["devices"], "compute_units") == [304, None]
