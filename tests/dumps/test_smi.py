"""`--from` with what nvidia-smi prints."""

import gzip
import json
import os

import pytest

from support.collector import Collector
from support.dumps import TEXT, XML, address, dump, from_pdsh, nvlinks, shared_fields
from support.programs import ROOT, gpuinv

UNSEEN = "not seen: NVLinks, PCIe slots, kernel log, CUDA, adapters"
LOST = "Unable to determine the device handle for GPU0000:11:00.0: GPU is lost.  Reboot\n"


def on(text, *words, **options):
    command = [*words, "--config", os.devnull, "--from", "-"]
    return gpuinv(*command, input=text, env={"TZ": "UTC"}, **options)


def inventory_of(text):
    return json.loads(on(text, "--json").stdout)


def codes_in(text, *flags):
    findings = json.loads(on(text, "check", "--json", *flags, status=None).stdout)["findings"]
    return sorted({finding["code"] for finding in findings})


def test_the_real_h100s_dump_agrees_with_its_scan():
    scanned = json.loads(gpuinv("--json", "--replay", ROOT / "tests/captures/h100.json").stdout)
    inventory = inventory_of(XML)
    shared = shared_fields(inventory["devices"][0], scanned["devices"][0])
    # The two were taken on different days, and from two cards of one cloud.
    own = ("id", "uuid", "serial", "nvidia.module_id", "location", "readings")
    assert {path for path, (a, b) in shared.items() if a != b and not path.startswith(own)} == set()
    assert len(shared) > 40
    assert inventory["collected_at"] == "2026-12-25T10:55:39Z"
    for key in "nvidia_driver", "cuda_driver":
        assert inventory["software"][key] == scanned["software"][key]


def test_text_and_xml_give_the_same_inventory():
    text, xml = inventory_of(TEXT), inventory_of(XML)
    assert text | {"report_id": ""} == xml | {"report_id": ""}
    gpu = text["devices"][0]
    assert (gpu["readings"]["power_watts"], gpu["readings"]["slowdown"]) == (122.29, [])
    assert gpu["compute_units"] is gpu["nvidia"]["nvlinks_up"] is gpu["pci"]["numa_node"] is None
    assert set(gpu["heat_limits"].values()) == {None}
    assert on(TEXT, "check").stdout == f"OK: 1 GPU, no fault found; {UNSEEN}\n"


JOINED = {"State": "Completed", "Status": "Success"}
DEAD = ["GPU Current Temp", "Average Power Draw", "Instantaneous Power Draw", "ECC Mode/Current"]


@pytest.mark.parametrize(
    "changes, codes",
    [
        ({"SW Power Cap": "Active", "Addressing Mode": "Unknown Error"}, []),
        ({"Aggregate/DRAM Uncorrectable": 4, "GPU Current Temp": "[Unknown Error]"}, []),
        ({"HW Slowdown": "Active", "HW Power Brake Slowdown": "Active"}, ["power_brake"]),
        ({"SRAM Uncorrectable SEC-DED": 2}, ["uncorrected_errors"]),
        ({"Remapped Rows/Pending": "Yes"}, ["row_remap_pending"]),
        ({"Remapping Failure Occurred": "Yes"}, ["row_remap_failed"]),
        ({"Pending Page Blacklist": "Yes"}, ["page_retirement_pending"]),
        ({"ECC Mode/Pending": "Disabled"}, ["ecc_change_pending"]),
        ({"GPU Recovery Action": "Drain and Reset"}, ["reset_required"]),
        ({"GPU Recovery Action": "Node Reboot"}, ["reboot_required"]),
        ({"Channel Repair Pending": "[GPU requires reset]"}, ["reset_required"]),
        ({"Fan Speed": "GPU is lost"}, ["device_lost"]),
        (dict.fromkeys(DEAD, "Unknown Error"), ["device_not_responding"]),
        ({"VBIOS Version": "96.00.01"}, ["vbios_differs"]),
        (JOINED | {"Status": "Insufficient Resources"}, ["fabric_not_joined"]),
        (JOINED | {"Route Unhealthy": "True"}, ["fabric_unhealthy"]),
    ],
)
def test_the_rules_of_a_scan_judge_it(changes, codes):
    assert codes_in(dump({}, changes, {})) == codes


def test_names_of_other_drivers_and_of_a_vgpu():
    text = """Driver Version : 610.57.04 [Deprecated; use KMD Version]
GPU 0000:3B:00.0
    Product Name : GRID V100-8Q
    GPU Virtualization Mode
        Virtualization Mode : VGPU
    vGPU Software Licensed Product
        Product Name : NVIDIA Virtual Compute Server
        License Status : Unlicensed (Restricted)
    Clocks Throttle Reasons
        HW Slowdown : Active
    Ecc Errors
        Volatile
            Double Bit
                Device Memory : 3
                Total : 3
    Power Readings
        Enforced Power Limit : 250.00 W
"""
    inventory = inventory_of(text)
    gpu = inventory["devices"][0]
    assert inventory["software"]["nvidia_driver"] == "610.57.04"
    assert (gpu["name"], gpu["power_limit_watts"]) == ("GRID V100-8Q", 250)
    assert gpu["readings"]["uncorrected_errors"] == 3
    assert codes_in(text) == ["hardware_slowdown", "uncorrected_errors", "vgpu_unlicensed"]


def test_a_gpu_in_a_rack_has_its_place_and_clique():
    cluster = "0a1b2c3d-0000-4000-8000-000000000001"
    place = {"Chassis Serial Number": "1820000000001", "Slot Number": 14, "Tray Index": 4}
    text = dump(JOINED | place | {"CliqueId": 7, "ClusterUUID": cluster})
    gpu = inventory_of(text)["devices"][0]
    assert gpu["location"] == {
        "chassis_serial": "1820000000001",
        "slot": 14,
        "tray": 4,
        "module": 5,
    }
    assert gpu["nvidia"]["fabric_clique"] == f"{cluster}.7"
    text = dump(*[JOINED | {"CliqueId": 7, "ClusterUUID": cluster}] * 3)
    assert codes_in(text[: text.rindex(cluster) + 5]) == []


def test_mig_instances_are_listed_once_and_their_values_are_not_the_gpus():
    instance = """    MIG Device
        GPU Instance ID : {}
        Shared FB Memory Usage
            Total : 40448 MiB
"""
    text = dump({"MIG Mode/Current": "Enabled", "MIG Mode/Pending": "Enabled"})
    text = text.replace("    Serial N", instance.format(1) + instance.format(2) + "    Serial N")
    gpu = inventory_of(text * 2)["devices"][0]
    assert [part["mig"]["gpu_instance"] for part in gpu["partitions"]] == [1, 2]
    assert [gpu["partitions"][0]["memory_bytes"], gpu["memory_bytes"]] == [40448 << 20, 81559 << 20]


@pytest.mark.parametrize(
    "error, code",
    [
        ("Failed to initialize NVML: Driver/library version mismatch", "driver_mismatch"),
        ("NVIDIA-SMI has failed because it couldn't communicate with", "driver_unreachable"),
        ("NVIDIA-SMI couldn't find libnvidia-ml.so library in your system.", "management_missing"),
        ("No devices were found", "driver_unreachable"),
        (LOST, "device_lost"),
        (
            "Unable to determine the device handle for GPU6: 0000:C1:00.0: Unknown Error",
            "device_not_responding",
        ),
    ],
)
def test_an_error_alone_is_a_finding_and_no_gpu_is_missed(error, code):
    assert codes_in(error, "--expect-gpus", "8") == [code]


def test_nvlinks_and_warnings_beside_the_dump_are_read():
    warning = f"WARNING: infoROM is corrupted at gpu {address(0)}\n"
    text = dump(JOINED, JOINED) + warning + nvlinks(0, 1)
    assert codes_in(text) == ["inforom_corrupt", "nvlink_down"]


def test_links_that_a_dump_does_not_show_are_not_missing(tmp_path):
    good, config = tmp_path / "good.json", tmp_path / "config.yaml"
    good.write_text(on(dump({}, {}) + nvlinks(0, 0), "--json").stdout)
    config.write_text(f"expect: {good}\nprofiles: [{{nvlinks: 4}}]")
    words = "check", "--config", config, "--from", "-"
    assert UNSEEN in gpuinv(*words, input=dump({}, {})).stdout
    found = gpuinv(*words, input=dump({}, {}) + nvlinks(1, 1), status=1).stdout
    assert "links_missing" in found and "profile_mismatch" in found


def test_cards_that_nvidia_smi_cannot_show_are_not_missing(machine):
    lines = ["[gpu0]", f"address = {address(0)}"]
    lines += ["[gpu1]", "model = arc-a380", "address = 0000:03:00.0", "render = 129"]
    lines += ["[gpu2]", "model = t4", "address = 0000:04:00.0", "driver = vfio-pci"]
    lines += ["nvml = unlisted", "cuda = unlisted", "procfs = absent"]
    good = machine("h100", *lines).save("good.json", "--quick")
    assert codes_in(dump({}), "--expect", good) == []
    elsewhere = dump({}).replace(address(0), address(1))
    assert codes_in(elsewhere, "--expect", good) == ["device_missing"]


@pytest.mark.parametrize("form", [TEXT, XML], ids=["text", "xml"])
def test_a_cut_dump_has_no_fault_and_no_missing_gpu(form):
    whole = dump({}, {}, {}, form=form)
    assert codes_in(whole, "--expect-gpus", "4") == ["too_few_gpus"]
    for value in "H100 80GB", "96.00.DA", "81559", "16x":
        text = whole[: whole.index(value, whole.index(address(1).upper())) + 1]
        summary = on(text, "check", "--expect-gpus", "3").stdout
        assert summary.startswith("OK: 2 GPUs, no fault found; not seen: 1 more GPU, "), value
        assert "ECC errors" in summary
    assert "shows 2 of 3 GPUs" in on(text, "slurm", "gres", status=1).stderr
    assert on(whole[: whole.index(address(0)) - 9], "check", status=3).stdout.startswith("UNKNOWN")


def test_sections_of_different_models_are_not_compared():
    block = "GPU 00000000:{}:00.0\n    FB Memory Usage\n        Total : {} MiB\n"
    summary = on(block.format(11, 81559) + block.format(12, 4096), "check").stdout
    assert summary.startswith("OK: 2 GPUs") and "models, slowdowns, ECC errors" in summary


def test_the_newest_of_several_dumps_counts():
    well, sick = dump({}), dump({"HW Slowdown": "Active"})
    assert codes_in(sick + well) == []
    assert codes_in(well + sick + well[:900]) == ["hardware_slowdown"]
    assert codes_in(XML + XML.replace("<remapped_row_failure>No", "<remapped_row_failure>Yes")) == [
        "row_remap_failed"
    ]
    assert "several nodes" in on(well + well.replace("GPU-5a", "GPU-6a"), status=1).stderr


def test_the_name_of_a_process_hides_no_later_gpu():
    process = "<processes><process_name>a <b & c</process_name>"
    assert len(inventory_of(dump({}, {}, form=XML).replace("<processes>", process))["devices"]) == 2


SAVED_AS = {
    "prompt": lambda text: f"[root@login ~]# nvidia-smi -q\n{text}[root@login ~]# ".encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "indented": lambda text: "".join(f"    {line}\n" for line in text.splitlines()).encode(),
    "pasted": lambda text: text.replace("  ", " \u00a0").encode(),
    "unended": lambda text: text.strip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "pdsh": lambda text: from_pdsh(gpu001=text).encode(),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, way):
    clean = inventory_of(TEXT)["devices"]
    for name, text in ("gpu001.txt", TEXT), ("gpu001.xml.gz", XML):
        (tmp_path / name).write_bytes(SAVED_AS[way](text))
        inventory = json.loads(gpuinv("--json", "--from", tmp_path / name).stdout)
        assert (inventory["node"]["hostname"], inventory["devices"]) == ("gpu001", clean)


def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path):
    many = "".join(f"GPU 0000:{bus:02x}:00.0\n" for bus in range(129))
    flat = "\n".join(line.strip() for line in TEXT.splitlines())
    for text, cause in [
        ("| NVIDIA-SMI 580.178.04 |", "nor the output of `nvidia-smi -q`"),
        (flat, "indentation"),
        (many, "128 GPUs"),
        (TEXT + "x" * 2**24, "16 MiB"),
    ]:
        assert cause in on(text, status=1).stderr
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(b" " * 2**20) * 4096)
    assert "256 MiB" in gpuinv("--from", tmp_path / "bomb.gz", status=1).stderr


def verdicts(*files, **options):
    result = gpuinv("check", "--config", os.devnull, "--from", *files, **options)
    return [tuple(row.split()[:2]) for row in result.stdout.splitlines()]


def test_pdshs_output_reads_like_a_folder(tmp_path):
    nodes = {"a": dump({}, {}), "b": LOST, "c": XML, "d": "ssh: connect to host d: No route"}
    expected = [("a", "OK:"), ("b", "CRITICAL:"), ("c", "OK:"), ("d", "UNKNOWN:")]
    text = f"$ pdsh -a nvidia-smi -q\n{from_pdsh(**nodes)}pdsh@login: e: ssh exited with 255\n"
    assert verdicts("-", input=text, status=2) == [*expected, ("e", "UNKNOWN:")]
    assert "names several" in on(text, "show", status=2).stderr
    gathered = "".join(f"{'-' * 15}\n{name}\n{'-' * 15}\n{own}\n" for name, own in nodes.items())
    assert verdicts("-", input=gathered, status=2) == expected
    for name, own in nodes.items():
        (tmp_path / f"{name}.txt").write_text(own)
    (tmp_path / "README.md").write_text("The delivery of May.")
    assert verdicts(tmp_path, status=2) == [*expected[:3], ("d.txt", "UNKNOWN:")]


def test_an_inventory_that_quotes_a_syslog_is_one_node():
    inventory = inventory_of(dump({}))
    for probe, name in zip(inventory["probes"], "ab"):
        probe["diagnostics"] = f"Jan 1 {name} kernel: NVRM: Xid (PCI:0000:3a:00): 13"
    assert on(json.dumps(inventory, indent=1), "check").stdout.startswith("OK: 1 GPU")


def test_the_readers_own_name_and_labels_are_not_the_nodes(tmp_path):
    (tmp_path / "config.yaml").write_text("node_name: login\nlabels: {rack: r1}\n")
    result = gpuinv("--json", "--config", tmp_path / "config.yaml", "--from", "-", input=TEXT)
    node = json.loads(result.stdout)["node"]
    assert (node["hostname"], node["labels"]) == ("stdin", {})


def test_every_command_takes_it(tmp_path):
    for command in "list show topology labels metrics status faults profile validate".split():
        assert on(TEXT, command).stdout, command
    assert "H100" in on(TEXT, "best", "--by", "memory").stdout
    assert "File=/dev/nvidia0" in on(TEXT, "slurm", "gres").stdout
    (tmp_path / "old.txt").write_text(dump({"VBIOS Version": "96.00.01"}))
    assert "96.00.01" in gpuinv("diff", tmp_path / "old.txt", "-", input=dump({}), status=1).stdout


def test_the_collector_takes_it(tmp_path):
    collector = Collector(tmp_path).start()
    try:
        for name, text in ("a", dump({}, {})), ("b", LOST):
            collector.post(inventory_of(from_pdsh(**{name: text})))
        assert collector.hostnames() == ["a", "b"]
        assert collector.hostnames(state="critical") == ["b"]
    finally:
        collector.stop()
