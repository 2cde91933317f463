"""Whatever a driver does, there is a valid inventory that says so."""

import json
import os
import shlex
import time
from pathlib import Path

import pytest

from support.inventories import assert_fields, column, gpus_of, probes_of
from support.programs import GPUINV, gpuinv, run

# Long enough for the healthy probes of a busy machine.
DEADLINE = ("--timeout", "3s")


def processes_of(node):
    def is_its(folder):
        try:
            return str(node.sysroot).encode() in (folder / "cmdline").read_bytes()
        except OSError:
            return False

    return [folder.name for folder in Path("/proc").glob("[0-9]*") if is_its(folder)]


@pytest.mark.parametrize(
    "answer, status, detail",
    [
        ("error 999", "failed", "999"),
        ("crash", "crashed", "signal 11"),
        ("exit", "crashed", "exit status"),
        ("hang", "timeout", "no answer within 3s"),
        ("flood", "timeout", "no answer within 3s"),
    ],
)
def test_both_nvidia_libraries_misbehave(machine, answer, status, detail):
    node = machine("h100", "[nvidia]", f"cuda.init = {answer}", f"nvml.init = {answer}")
    result = node.run("--json", *DEADLINE)
    gpuinv("validate", "-", input=result.stdout)
    assert result.stderr == ""
    inventory = json.loads(result.stdout)
    probes = probes_of(inventory)
    for name, call in (("cuda", "cuInit"), ("nvml", "nvmlInit")):
        assert probes[name]["status"] == status
        assert detail in probes[name]["detail"] and call in probes[name]["detail"]
        assert len(probes[name]["diagnostics"] or "") < 20000
    assert probes["opencl"]["status"] == "ok"
    expected = {"name": "NVIDIA H100 80GB HBM3", "state": "unknown", "cuda": None, "serial": None}
    assert_fields(inventory["devices"][0], expected)


def test_a_hung_driver_holds_neither_a_pipe_nor_a_process(machine):
    node = machine("h100", "[nvidia]", "cuda.init = hang", "[platform.nvidia]", "init = hang")
    flags = ["--sysroot", node.sysroot, "--config", os.devnull, "--timeout", "1s", "--json"]
    command = shlex.join(map(str, [GPUINV, *flags]))
    piped = run("bash", "-c", f"{command} 2>&1 4>&1 | cat", env=node.env)
    assert probes_of(json.loads(piped.stdout))["cuda"]["status"] == "timeout"
    limit = time.monotonic() + 30
    while processes_of(node) and time.monotonic() < limit:
        time.sleep(0.05)
    assert processes_of(node) == []


@pytest.mark.parametrize("command", ["slurm gres", "condor"])
def test_a_command_that_scans_twice_has_one_deadline(machine, command):
    arc = ["[gpu1]", "model = arc-a380", "address = 0000:03:00.0", "render = 129"]
    node = machine("h100", *arc, "[nvidia]", "nvml.init = hang")
    node.run(*command.split(), *DEADLINE, status=1)
    assert node.started().count("nvml") == 1


def test_what_was_reported_before_a_hang_is_kept(machine):
    inventory = machine("mixed", "[gpu2]", "nvml.Serial = hang").inventory(*DEADLINE)
    assert "nvmlDeviceGetSerial" in probes_of(inventory)["nvml"]["detail"]
    assert column(inventory["devices"], "state") == ["ok", "ok", "unknown"]
    assert inventory["devices"][1]["serial"]


def test_sysfs_can_hang_too(machine):
    node = machine("h100", "[gpu0]", "sysfs.current_link_width = hang")
    inventory = node.inventory(*DEADLINE)
    probe = probes_of(inventory)["pci"]
    assert probe["status"] == "timeout" and "0000:00:06.0" in probe["detail"]
    assert_fields(inventory["devices"][0], {"pci.driver": "nvidia", "cuda.cores": 16896})


def test_what_a_driver_prints_is_a_diagnostic(machine):
    result = machine("h100", "[nvidia]", "cuda.init = print {oops; ").run("--json")
    cuda = probes_of(json.loads(result.stdout))["cuda"]
    assert (cuda["status"], result.stderr) == ("ok", "")
    assert "{oops" in cuda["diagnostics"]


def test_a_jobs_variables_change_nothing(machine):
    node = machine("mixed")
    whole = node.inventory()["fingerprint"]
    for value in ("", "2"):
        job = {"CUDA_VISIBLE_DEVICES": value, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
        assert node.inventory(env=job)["fingerprint"] == whole


def test_missing_libraries_are_absent_and_the_gpu_stays(machine):
    node = machine("h100", "[nvidia]", "libcuda = absent", "libnvidia-ml = absent")
    inventory = node.inventory()
    if probes_of(inventory)["nvml"]["library"]:
        pytest.skip("this machine has a real driver")
    assert [probes_of(inventory)[name]["status"] for name in ("nvml", "cuda")] == ["absent"] * 2
    assert column(gpus_of(inventory), "id") == ["GPU-5a1c0de0-7b3e-4c11-9d42-0f6e8a2b7c55"]


def test_a_caller_that_closed_its_streams_and_ignores_children(machine):
    node = machine("h100")
    file = node.folder / "out.json"
    flags = ["--sysroot", node.sysroot, "--config", os.devnull, "--json", "-o", file]
    command = shlex.join(map(str, [GPUINV, *flags]))
    run("bash", "-c", f"trap '' CHLD; exec {command} <&- >&- 2>&-", env=node.env)
    assert json.loads(file.read_text())["fingerprint"] == node.inventory()["fingerprint"]


def test_a_sleeping_gpu_is_left_asleep(machine):
    blocking = [f"sysfs.{name} = hang" for name in ("config", "current_link_width")]
    node = machine("h100", "[gpu0]", "power = suspended", *blocking)
    inventory = node.inventory()
    assert node.started() == ["opencl.pocl"]
    statuses = {name: probe["status"] for name, probe in probes_of(inventory).items()}
    assert (statuses["pci"], statuses["nvml"], statuses["cuda"]) == ("ok", "skipped", "skipped")
    assert column(inventory["devices"], "state") == ["unknown", "ok"]
    assert node.run("check").stdout.startswith("OK")


def test_wake_asks_a_sleeping_gpu(machine):
    inventory = machine("h100", "[gpu0]", "power = suspended").inventory("--wake")
    assert_fields(inventory["devices"][0], {"state": "ok", "cuda.cores": 16896})


def test_nvidias_libraries_are_not_started_on_a_vfio_host(machine):
    node = machine("mixed", "[gpus]", "driver = vfio-pci")
    assert column(node.inventory()["devices"], "state") == ["unavailable"] * 3
    assert node.started() == []
