#!/usr/bin/python3
"""Plays saved `nvidia-smi -q` dumps, text or XML, on the fake drivers, and prints each verdict.

Needs the dev build. Exits 1 if a file could not be played.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.machine import Machine  # type: ignore[import] # noqa: E402

# Each value of a GPU under its path, such as "ecc_mode/current", in lower case.
Values = list[tuple[str, str]]

SWITCH = {"enabled": 1, "disabled": 0, "yes": 1, "no": 0, "true": 1, "false": 0}
COMPUTE_MODES = {"default": 0, "exclusive_thread": 1, "prohibited": 2, "exclusive_process": 3}
VIRTUALIZATION = {"none": 0, "pass-through": 1, "vgpu": 2, "host vgpu": 3}
RECOVERY = {"none": 0, "reset": 1, "reboot": 2, "drain p2p": 3, "drain and reset": 4}
FABRIC_STATES = {"not started": 1, "in progress": 2, "completed": 3}
ERRORS = {"unknown error": 999, "gpu requires reset": 16, "gpu is lost": 15}
# In the order of NVML's bits.
SLOWDOWNS = "idle applications_clocks_setting sw_power_cap hw_slowdown sync_boost".split() + [
    f"{cause}_slowdown" for cause in ("sw_thermal", "hw_thermal", "hw_power_brake")
]

# The fake's key, and for each of its numbers the end of a path, as text and XML have it.
ANSWERS: dict[str, list[str]] = {
    "PersistenceMode": ["persistence_mode"],
    "EccMode": ["ecc_mode/current(_ecc)?", "ecc_mode/pending(_ecc)?"],
    "SramEccErrorStatus": ["sram_threshold_exceeded"],
    "RepairStatus": ["channel_repair_pending", "tpc_repair_pending"],
    "UnrepairableMemoryFlag": ["unrepairable_memory"],
    "RemappedRows": [
        "remapped_rows/(correctable_error|remapped_row_corr)",
        "remapped_rows/(uncorrectable_error|remapped_row_unc)",
        "remapped_rows/(remapped_row_)?pending",
        "remapped_rows/(remapping_failure_occurred|remapped_row_failure)",
    ],
    "RowRemapperHistogram": [
        f"histogram[/_]{spare}" for spare in ("max", "high", "partial", "low", "none")
    ],
    "RetiredPagesPendingStatus": ["retired_pages/pending.*"],
    "FieldValues.29": ["retired_pages/.*single_bit(_ecc|.*/retired_count)"],
    "FieldValues.30": ["retired_pages/double_bit(_ecc|.*/retired_count)"],
    "FieldValues.82": ["temperature/memory(_current)?_temp"],
    "FieldValues.94": ["replays_since_reset|replay_counter"],
    "FieldValues.226": ["reset_required"],
    "FieldValues.227": ["drain_and_reset_recommended"],
    "Temperature.0": ["temperature/gpu(_current)?_temp"],
    "TemperatureThreshold.0": ["gpu_shutdown_temp|gpu_temp_max_threshold"],
    "TemperatureThreshold.1": ["gpu_slowdown_temp|gpu_temp_slow_threshold"],
    "TemperatureThreshold.2": ["memory_max_operating_temp|gpu_temp_max_mem_threshold"],
    "TemperatureThreshold.3": ["gpu_max_operating_temp|gpu_temp_max_gpu_threshold"],
    "UtilizationRates": ["utilization/gpu(_util)?", "utilization/memory(_util)?"],
    "FanSpeed": ["fan_speed"],
    "MaxPcieLinkWidth": ["link_width/max|max_link_width"],
    "CurrPcieLinkGeneration": ["pcie_generation/current|pcie_gen/current_link_gen"],
}


def gpus_in_text(text: str) -> dict[str, Values]:
    gpus: dict[str, Values] = {}
    headings: list[tuple[int, str]] = []
    for line in text.splitlines():
        if start := re.match(r"GPU ([0-9A-Fa-f:.]+)\s*$", line):
            values = gpus[start[1]] = []
        elif gpus and line.startswith(" "):
            depth = len(line) - len(line.lstrip())
            name, _, value = line.partition(" :")
            headings = [heading for heading in headings if heading[0] < depth]
            headings.append((depth, "_".join(name.lower().split())))
            values.append(("/".join(word for _, word in headings), value.strip()))
    return gpus


def leaves(element: ElementTree.Element, above: str = "") -> Iterator[tuple[str, str]]:
    for child in element:
        yield above + child.tag.lower(), (child.text or "").strip()
        yield from leaves(child, f"{above}{child.tag.lower()}/")


class Gpu:
    def __init__(self, values: Values) -> None:
        self.values = [(path, value) for path, value in values if value not in ("", "N/A")]

    def all(self, pattern: str) -> list[str]:
        return [value for path, value in self.values if re.search(f"(^|[/_])({pattern})$", path)]

    def text(self, pattern: str) -> str:
        return next(iter(self.all(pattern)), "")

    def number(self, pattern: str, words: dict[str, int] = SWITCH) -> str:
        """A number, an error as the fakes write it, or nothing."""
        text = self.text(pattern).lower()
        if text in ERRORS:
            return f"error {ERRORS[text]}"
        digits = re.match(r"-?\d+", text)
        return digits[0] if digits else str(words.get(text, ""))

    def ecc_errors(self, counter: str, kind: str, bits: str) -> str:
        pattern = f"^ecc_errors/{counter}/({bits}_bit/total|[sd]ram_{kind}.*)"
        counts = [int(count) for count in self.all(pattern) if count.isdigit()]
        return str(sum(counts)) if counts else ""


def fabric_answers(gpu: Gpu) -> dict[str, str]:
    state = gpu.number("fabric/state", FABRIC_STATES)
    status = 0 if gpu.text("fabric/status") in ("", "Success") else 999
    cluster = int(gpu.text("fabric/clusteruuid").strip("0-") != "")
    flags = [
        gpu.text("health/bandwidth") == "Degraded",
        gpu.text("route_recovery_in_progress") == "True",
        gpu.text("route_unhealthy") == "True",
        gpu.text("access_timeout_recovery") == "True",
    ]
    mask = sum(flag << 2 * place for place, flag in enumerate(flags))
    mask |= (gpu.text("incorrect_configuration") not in ("", "None")) << 9
    clique = gpu.number("fabric/cliqueid") or 0
    return {
        "GpuFabricInfo": state and f"{status} {clique} {state} {cluster}",
        "GpuFabricHealth": str(mask),
    }


def nvml_answers(gpu: Gpu) -> dict[str, str]:
    answers = fabric_answers(gpu)
    for key, patterns in ANSWERS.items():
        numbers = [gpu.number(pattern) for pattern in patterns]
        errors = [number for number in numbers if number.startswith("error")]
        answers[key] = errors[0] if errors else " ".join(numbers) if all(numbers) else ""
    for key, counter in (("Total", "volatile"), ("Aggregate", "aggregate")):
        answers[f"{key}EccErrors.0"] = gpu.ecc_errors(counter, "correctable", "single")
        answers[f"{key}EccErrors.1"] = gpu.ecc_errors(counter, "uncorrectable", "double")
    reasons = [gpu.text(f"(event|throttle)_reasons/(.*[/_])?{reason}") for reason in SLOWDOWNS]
    mask = sum((reason == "Active") << bit for bit, reason in enumerate(reasons))
    total, used = (gpu.number(f"^fb_memory_usage/{part}") for part in ("total", "used"))
    licence = gpu.text("license_status").lower().split()
    return answers | {
        "CurrentClocksEventReasons": str(mask) if any(reasons) else "",
        "MemoryInfo": f"{int(total) << 20} 0 {int(used) << 20} 0"
        if (total + used).isdigit()
        else "",
        "ComputeMode": gpu.number("^compute_mode", COMPUTE_MODES),
        "VirtualizationMode": gpu.number("virtualization_mode", VIRTUALIZATION),
        "FieldValues.230": gpu.number("gpu_recovery_action", RECOVERY),
        "PowerUsage": re.sub(r"^\d+$", r"\g<0>000", gpu.number("power_draw")),
        "GridLicensableFeatures": licence[0] if licence else "",
    }


def machine_lines(address: str, gpu: Gpu) -> Iterator[str]:
    def ids(pattern: str) -> str:
        digits = gpu.text(pattern).lower().removeprefix("0x")
        return f"10de:{digits[:4]}" if re.fullmatch("[0-9a-f]{8}", digits) else "10de:ffff"

    keys = {
        "address": address.lower()[-12:],
        "ids": ids("pci/(pci_)?device_id"),
        "subsystem": ids("sub_system_id"),
        "class": "030200",
        "driver": "nvidia",
        "name": gpu.text("^product_name"),
        "serial": gpu.text("^serial(_number)?"),
        "vbios": gpu.text("vbios_version"),
        "slot_width": "none",  # A dump does not tell it.
        "width": gpu.number("link_width/current|current_link_width"),
    }
    if gpu.number("mig_mode/current(_mig)?") == "1":
        # Nor does it name the instances' profiles.
        keys |= {"mig": "1g " * len(gpu.all("mig_device/index")) or "on", "mig.1g": "14 4864"}
    keys |= {f"nvml.{call}": answer for call, answer in nvml_answers(gpu).items()}
    return (f"{key} = {value or '-'}" for key, value in keys.items())


def verdict_on(file: Path) -> str:
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    if "<nvidia_smi_log>" in text:
        log = ElementTree.fromstring(text[text.index("<nvidia_smi_log>") :])
        gpus = {gpu.get("id", ""): list(leaves(gpu)) for gpu in log.findall("gpu")}
    else:
        gpus = gpus_in_text(text)
    version = re.search(r"(?i)driver.version\W+(\d[\d.]+)", text)
    if not gpus or not version:
        raise ValueError("no GPU or driver version is in it")
    lines = ["[nvidia]", f"version = {version[1]}"]
    for number, (address, values) in enumerate(gpus.items()):
        lines += [f"[gpu{number}]", *machine_lines(address, Gpu(values))]
    with tempfile.TemporaryDirectory() as folder:
        result = Machine(Path(folder), "no-gpu", lines).run("check", status=None)
    return str(result.stdout or result.stderr).splitlines()[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="dumps, or folders of .txt and .xml")
    status = 0
    for path in parser.parse_args().paths:
        for file in sorted([*path.glob("*.txt"), *path.glob("*.xml")]) if path.is_dir() else [path]:
            try:
                print(f"{file.name:40} {verdict_on(file)}", flush=True)
            except (OSError, ValueError, ElementTree.ParseError) as error:
                print(f"{file.name:40} {error}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
