"""Every value of a real NVIDIA GPU against the CUDA runtime, nvidia-smi and clinfo."""

import json
import shutil
import xml.etree.ElementTree as xml

import pytest

from support.clinfo import differences_from_clinfo
from support.fake_drivers import cuda_attribute_ids
from support.programs import BUILD, gpuinv, run

pytestmark = pytest.mark.gpu
if not shutil.which("nvidia-smi") or run("nvidia-smi", "-L", status=None).returncode != 0:
    pytest.skip("there is no NVIDIA GPU", allow_module_level=True)


@pytest.fixture(scope="module")
def inventory():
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
    names = {str(id): name for name, id in cuda_attribute_ids().items()}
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


def test_opencl_values_equal_clinfos(inventory, gpus):
    differences, compared = differences_from_clinfo(inventory)
    assert differences == [] and compared > 100
    assert all(len(gpu["opencl"]) == 1 for gpu in gpus.values())


def test_a_jobs_variables_change_nothing(inventory):
    hidden = json.loads(gpuinv("--json", env={"CUDA_VISIBLE_DEVICES": ""}).stdout)
    assert hidden["fingerprint"] == inventory["fingerprint"]
