import pytest

from support.inventories import assert_fields, at, leaves


def gpu_of(machine, *lines):
    return machine("h100", "[gpu0]", *lines).inventory()["devices"][0]


def test_on_cuda_11_0_what_is_newer_is_null_and_nothing_else_changes(machine):
    new = leaves(gpu_of(machine))
    old = leaves(gpu_of(machine, "[nvidia]", "cuda = 11000", "last_attribute = 111"))
    # The old call counts the driver's reserve as used.
    changed = {path for path in new if old[path] != new[path]} - {".readings.memory_used_bytes"}
    assert old.keys() == new.keys() and {old[path] for path in changed} == {None}
    assert {".nvidia.cores", ".cuda.attributes.cluster_launch"} <= changed
    assert not {".memory_bytes", ".uuid", ".cuda.cores", ".readings.temperature_celsius"} & changed


@pytest.mark.parametrize(
    "line, field",
    [
        ("cuda.clock_rate = error 1", "cuda.attributes.clock_rate"),
        ("cuda.memory = error 999", "cuda.global_memory_bytes"),
        ("nvml.Serial = error 3", "serial"),
        ("nvml.EnforcedPowerLimit = error 4", "power_limit_watts"),
        ("nvml.Temperature.0 = error 999", "readings.temperature_celsius"),
    ],
)
def test_each_query_fails_alone(machine, line, field):
    gpu = gpu_of(machine, line)
    assert at(gpu, field) is None
    assert_fields(gpu, {"state": "ok", "cuda.cores": 16896, "memory_bytes": 85520809984})


@pytest.mark.parametrize("counted, per_sm, cores", [("16896", 128, 16896), ("-", None, None)])
def test_an_unknown_capability_is_not_guessed(machine, counted, per_sm, cores):
    future = ["cuda.compute_capability_major = 42", "nvml.CudaComputeCapability = 42 0"]
    gpu = gpu_of(machine, *future, f"nvml.NumGpuCores = {counted}")
    expected = {"architecture": None, "cuda.cores_per_multiprocessor": per_sm, "cuda.cores": cores}
    assert_fields(gpu, expected | {"cuda.compute_capability": "42.0"})


def test_a_garbled_name_gives_way_to_another_sources(machine):
    assert gpu_of(machine, "nvml.Name = hex f895a081")["name"] == "NVIDIA H100 80GB HBM3"


def test_the_runtime_version_is_null_without_a_runtime(machine):
    software = machine("mixed").inventory()["software"]
    assert (software["cuda_driver"], software["cuda_runtime"]) == ("13.0", None)


def test_slurm_does_not_wait_for_sensors(machine):
    node = machine("h100", "[gpu0]", "nvml.MaxClockInfo.0 = crash")
    assert "Type=h100" in node.run("slurm", "gres").stdout and node.started() == ["nvml"]
