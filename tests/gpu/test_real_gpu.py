"""Every value of a real NVIDIA GPU against the CUDA runtime, nvidia-smi and clinfo."""

import json
import shutil
import xml.etree.ElementTree as xml
from pathlib import Path

import pytest

from support.agent import wait_for
from support.clinfo import differences_from_clinfo
from support.programs import BUILD, gpuinv, run, table
from support.real_gpu import require_gpu

pytestmark = pytest.mark.gpu
require_gpu()


@pytest.fixture(scope="module")
def inventory():
    # Utilisation is of the last second, which may hold another test's work, and the driver takes
    # some seconds more to call a GPU idle.
    query = ["nvidia-smi", "--query-gpu=utilization.gpu,clocks_event_reasons.gpu_idle"]
    wait_for(
        lambda: set(run(*query, "--format=csv,noheader").stdout.splitlines()) == {"0 %, Active"}
    )
    return json.loads(gpuinv("--json").stdout)


@pytest.fixture(scope="module")
def gpus(inventory):
    return {device["uuid"]: device for device in inventory["devices"] if device["nvidia"]}


def test_the_inventory_is_valid_and_the_node_healthy(inventory, gpus):
    gpuinv("validate", "-", input=json.dumps(inventory))
    assert {gpu["state"] for gpu in gpus.values()} == {"ok"}
    assert gpuinv("check").stdout.startswith("OK")


def test_cuda_values_equal_the_runtimes(inventory, gpus):
    program = BUILD / "bin/runtime_values"
    if not program.exists():
        pytest.skip("was built without the CUDA Toolkit")
    names = {str(id): name for name, id in table("cuda").items()}
    by_ordinal = {gpu["cuda"]["ordinal"]: gpu for gpu in gpus.values() if gpu["cuda"]}
    major, minor = map(int, inventory["software"]["cuda_driver"].split("."))
    lines = run(program).stdout.splitlines()
    assert len(lines) > 100
    for ordinal, key, value in (line.split(" ", 2) for line in lines):
        gpu = by_ordinal[int(ordinal)]
        ours = gpu["cuda"]["attributes"] | {
            "driver": major * 1000 + minor * 10,
            "name": gpu["cuda"]["name"],
            "uuid": gpu["uuid"][4:].replace("-", ""),
            "memory": gpu["cuda"]["global_memory_bytes"],
        }
        assert str(ours[names.get(key, key)]) == value, names.get(key, key)


def test_nvml_values_equal_nvidia_smis(inventory, gpus):
    log = xml.fromstring(run("nvidia-smi", "-q", "-x").stdout)
    assert inventory["software"]["nvidia_driver"] == log.findtext("driver_version")
    assert len(gpus) == int(log.findtext("attached_gpus"))

    def switch(value):
        return {True: "Enabled", False: "Disabled", None: None}[value]

    def shown(pattern, value):
        return None if value is None else pattern.format(value)

    for theirs in log.findall("gpu"):
        gpu = gpus[theirs.findtext("uuid")]
        nvidia, pci, readings = gpu["nvidia"], gpu["pci"], gpu["readings"]
        ours = {
            "product_name": gpu["name"],
            "serial": gpu["serial"],
            "board_part_number": gpu["part_number"],
            "vbios_version": gpu["vbios"],
            "minor_number": shown("{}", nvidia["minor_number"]),
            "platformInfo/module_id": shown("{}", nvidia["module_id"]),
            "persistence_mode": switch(nvidia["persistence_mode"]),
            "compute_mode": nvidia["compute_mode"].title(),
            "mig_mode/current_mig": switch(nvidia["mig"]["enabled"]),
            "mig_mode/pending_mig": switch(nvidia["mig"]["enabled_after_reset"]),
            "ecc_mode/current_ecc": switch(gpu["ecc"]["enabled"]),
            "ecc_mode/pending_ecc": switch(gpu["ecc"]["enabled_after_reset"]),
            "pci/pci_bus_id": pci["address"].upper().zfill(16),
            "pci/pci_device_id": (pci["device_id"] + pci["vendor_id"]).upper(),
            "pci/pci_sub_system_id": (
                pci["subsystem_device_id"] + pci["subsystem_vendor_id"]
            ).upper(),
            "pci/pci_gpu_link_info/link_widths/current_link_width": f"{pci['link']['width']}x",
            "pci/pci_gpu_link_info/pcie_gen/max_device_link_gen": str(
                pci["link"]["card_max_generation"]
            ),
            "fb_memory_usage/total": f"{-(-gpu['memory_bytes'] // 2**20)} MiB",
            "gpu_power_readings/current_power_limit": shown("{:.2f} W", gpu["power_limit_watts"]),
            "max_clocks/graphics_clock": shown("{} MHz", gpu["max_clock_mhz"]),
            "max_clocks/mem_clock": shown("{} MHz", gpu["max_memory_clock_mhz"]),
        }
        for path, value in ours.items():
            assert (value or "N/A") == theirs.findtext(path).removeprefix("0x"), path
        assert theirs.findtext("product_architecture").startswith(gpu["architecture"])
        assert (
            abs(readings["temperature_celsius"] - int(theirs.findtext("temperature/gpu_temp")[:-2]))
            < 10
        )
        if gpu["cuda"]:
            assert gpu["cuda"]["cores"] == nvidia["cores"]


def test_health_values_equal_nvidia_smis(gpus):
    def shown(value, unit=""):
        return {True: "Yes", False: "No"}[value] if isinstance(value, bool) else f"{value}{unit}"

    for theirs in xml.fromstring(run("nvidia-smi", "-q", "-x").stdout).findall("gpu"):
        gpu = gpus[theirs.findtext("uuid")]
        nvidia, readings = gpu["nvidia"], gpu["readings"]
        repair = nvidia["memory_repair"]
        ours = {
            "sram_threshold_exceeded": shown(repair["sram_threshold_exceeded"]),
            "channel_repair_pending": shown(repair["channel_repair_pending"]),
            "tpc_repair_pending": shown(repair["tpc_repair_pending"]),
            "unrepairable_memory": shown(repair["unrepairable"]),
            "remapped_row_corr": shown(repair["rows_remapped_for_corrected"]),
            "remapped_row_unc": shown(repair["rows_remapped_for_uncorrected"]),
            "row_remapper_histogram_none": shown(repair["banks_without_spare_row"], " bank(s)"),
            "replay_counter": shown(readings["pcie_replays"]),
            "fabric/state": shown(nvidia["fabric_state"]).title(),
        }
        for path, value in ours.items():
            assert value.replace("None", "N/A") == theirs.findtext(f".//{path}", "N/A"), path
        assert nvidia["recovery_action"] == theirs.findtext("gpu_recovery_action").lower()
        assert nvidia["inforom_valid"] is True
        counts = {count.tag: count.text for count in theirs.find("ecc_errors/aggregate")}
        for key, word in (("corrected", "_correctable"), ("uncorrected", "_uncorrectable")):
            total = sum(int(count) for tag, count in counts.items() if word in tag)
            assert readings[f"lifetime_{key}_errors"] == total
        active = [one for one in theirs.find("clocks_event_reasons") if one.text == "Active"]
        assert len(readings["slowdown"]) == len(active)
        assert readings["utilization_percent"] == int(theirs.findtext(".//gpu_util")[:-2])
        memory_heat = int(theirs.findtext("temperature/memory_temp")[:-2])
        assert abs(readings["memory_temperature_celsius"] - memory_heat) < 10
        # nvidia-smi gives the limits as margins, to the highest operating temperature.
        limits = gpu["heat_limits"]
        margin = int(theirs.findtext("temperature/gpu_temp_slow_tlimit_threshold")[:-2])
        assert limits["operating_celsius"] - limits["slowdown_celsius"] == margin


def test_an_mps_daemon_is_left_alone(tmp_path):
    if not shutil.which("nvidia-cuda-mps-control") or Path("/tmp/nvidia-mps").exists():
        pytest.skip("needs MPS, and no daemon of anyone else's")
    run("nvidia-cuda-mps-control", "-d", env={"CUDA_MPS_LOG_DIRECTORY": str(tmp_path)})
    try:
        assert gpuinv("check").stdout.startswith("OK")
        assert run("nvidia-cuda-mps-control", input="get_server_list\n").stdout.strip() == ""
        run("clinfo", "-l")  # Any other client does start a server.
        assert run("nvidia-cuda-mps-control", input="get_server_list\n").stdout.strip() != ""
        assert gpuinv("check").stdout.startswith("OK")
    finally:
        run("nvidia-cuda-mps-control", input="quit\n")
        shutil.rmtree("/tmp/nvidia-mps", ignore_errors=True)


def test_opencl_values_equal_clinfos(inventory, gpus):
    differences, compared = differences_from_clinfo(inventory)
    assert differences == [] and compared > 100
    assert all(len(gpu["opencl"]) == 1 for gpu in gpus.values())


def test_a_jobs_variables_change_nothing(inventory):
    hidden = json.loads(gpuinv("--json", env={"CUDA_VISIBLE_DEVICES": ""}).stdout)
    assert hidden["fingerprint"] == inventory["fingerprint"]
