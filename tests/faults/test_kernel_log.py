"""The node's own log, without an agent."""

import json
import os

import pytest

from support.kernel import DOUBLE_BIT, findings_of, job, log, reboot, recovery_action, xid

FATAL_AER = "PCIe Bus Error: severity=Uncorrectable (Fatal), type=Transaction Layer"


@pytest.fixture
def node(machine):
    return machine("h100x8")


def check(node, *flags):
    return findings_of(node.run("check", "--quick", "--json", *flags, status=None))


def faults(node, *flags):
    return json.loads(node.run("faults", "--json", *flags).stdout)["faults"]


def states(node):
    return [device["state"] for device in node.inventory("--quick")["devices"]]


def test_a_critical_fault_takes_its_gpu_out_until_a_new_boot(node):
    node.change(*job(4411, 81234))
    log(node, xid(48, DOUBLE_BIT, pid=4411), at=86400 - 600)
    assert states(node) == ["ok"] * 2 + ["unavailable"] + ["ok"] * 5
    assert node.run("check", status=2).stdout.startswith("CRITICAL: gpu_fault 0000:3a:00.0: Xid 48")
    assert "Xid 48" in node.run("slurm", "gres", status=1).stderr
    gpu = node.inventory()["devices"][2]
    text = node.run("faults").stdout
    for part in [
        "(10 minutes ago): critical",
        f"0000:3a:00.0, slot 3, serial {gpu['serial']}, {gpu['id']}",
        "Xid 48: an uncorrectable memory error",
        "Slurm job 81234, user u1042, process 4411 (python)",
        "once on this card",
        "gpuinv clear 0000:3a:00.0",
    ]:
        assert part in text
    assert [len(faults(node, *flags)) for flags in (["2"], ["3"], ["--since", "5m"])] == [1, 0, 0]
    assert [len(faults(node, "--job", number)) for number in ("81234", "8123")] == [1, 0]
    node.run("validate", node.save())
    reboot(node)
    assert check(node) == []


def test_a_fault_ends_when_the_recovery_action_goes_back_to_none(node):
    node.change("[gpu2]", "nvml.FieldValues.230 = error 3", "nvml.FieldValues.226 = error 3")
    log(node, xid(119), recovery_action(0, 1))
    assert "gpu_fault" in check(node)
    log(node, recovery_action(1, 0))
    assert check(node) == []
    log(node, xid(48), at=86300)  # The driver asked for nothing this time, so nothing has ended.
    assert check(node) == ["gpu_fault"]


def test_the_drivers_own_answer_ends_it_too_and_status_agrees(node):
    log(node, xid(119), recovery_action(0, 1))
    node.change("[gpu2]", "nvml.FieldValues.230 = 1")
    assert "gpu_fault" in check(node)
    node.change("[gpu2]", "nvml.FieldValues.230 = 0")
    assert check(node) == findings_of(node.run("status", "--json")) == []


def test_only_a_reset_ends_faults_and_only_those_that_it_mends(node):
    def active():
        return sorted(fault["code"] or 0 for fault in faults(node) if fault["active"])

    fatal_link = "NETIR_LINK_EVT  Fatal   XC0 i0 Link 00 (0x002001c6 0x00000000)"
    log(node, f"nvidia 0000:3a:00.0: {FATAL_AER}", xid(149, fatal_link), recovery_action(0, 5))
    assert active() == [0, 149]
    log(node, recovery_action(5, 0), recovery_action(0, 1), recovery_action(1, 0))
    assert active() == [0]
    log(node, xid(48), recovery_action(0, 1))
    log(node, xid(48), at=86399)  # After a reset that no line tells of.
    assert active() == [0, 48]


def test_a_link_error_that_ends_jobs_is_a_warning_that_names_each(node):
    node.change(*job(4411, 81234), *job(4412, 81235))
    log(node, xid(145, "RLW_SRC_TRACK Nonfatal XC0 i0 Link 03 (0x040a28e2 0x00000004)"))
    assert check(node) == []
    for pid in 4411, 4411, 4412:
        log(node, xid(45, "Ch 00000001 caused by previous Xid 145", pid=pid))
    assert check(node) == ["gpu_warning"]
    struck = [(fault["code"], fault["process"]["job"]) for fault in faults(node, "--serious")]
    assert struck == [(145, "81235"), (145, "81234")]


def test_what_only_the_site_or_two_warnings_make_critical_is_inferred(node, tmp_path):
    (config := tmp_path / "config.yaml").write_text("faults: {severity: {xid: {13: critical}}}")
    log(node, xid(13, address="0000:18:00"), xid(48), *(xid(1000 + n) for n in range(128)))
    log(
        node,
        "NVRM: GPU1 knvlinkDiscoverPostRxDetLinks_GH100: Getting peer0's postRxDetLinkMask failed!",
    )
    node.change("[gpu4]", "nvlinks = switch*16 down*2")
    inventory = node.inventory("--quick", "--config", config)
    ids = [device["id"] for device in inventory["devices"]]
    critical = (one for one in inventory["findings"] if one["code"] == "gpu_fault")
    bases = {ids.index(finding["device"]): finding["basis"] for finding in critical}
    assert bases == {0: "inferred", 2: "stated", 4: "inferred"}


def test_clear_ends_what_has_happened_to_that_card_and_no_more(node):
    log(node, xid(48), xid(79, address="0000:18:00"))
    assert "Xid 48" in node.run("clear", "0000:3a:00.0").stdout
    assert {fault["code"]: fault["active"] for fault in faults(node)} == {48: False, 79: True}
    node.run("clear", "--all")
    assert check(node) == []
    log(node, xid(48), at=86001)
    assert check(node) == ["gpu_fault"]
    node.run("clear", status=2)
    assert "no device" in node.run("clear", "0000:77:00.0", status=1).stderr


def test_a_jobs_own_faults_change_nothing_however_many(node):
    before = node.inventory()["fingerprint"]
    log(node, xid(63, address="0000:18:00"), at=100)
    warned = node.inventory()["fingerprint"]
    log(node, *(xid([13, 31, 43, 45][n % 4], pid=1000 + n // 8) for n in range(20000)))
    inventory = node.inventory()
    assert before != warned == inventory["fingerprint"]
    assert len(inventory["faults"]) < 40
    assert sum(fault["count"] for fault in inventory["faults"]) == 20001
    assert states(node) == ["degraded"] + ["ok"] * 7
    text = node.run("faults").stdout
    assert "Xid 63" in text[:400] and len(text.splitlines()) < 110


def test_a_warning_that_asks_for_nothing_lapses_after_a_week(node):
    log(node, xid(999), at=100)
    assert check(node) == ["gpu_warning"]
    node.change("[files]", f"proc/uptime = {8 * 86400}.00 0")
    assert check(node) == []


def test_only_the_kernels_records_count(node):
    log(node, xid(79), priority=12)
    log(node, r"a[7]: segfault\x0a" + xid(79))
    assert faults(node) == []


def test_a_pid_that_was_used_again_names_no_job(node):
    node.change(*job(4411, 81234, started=50000))
    log(node, xid(31, pid=4411), at=40000)
    assert faults(node)[0]["process"]["job"] is None


def test_a_ports_error_counts_for_the_gpu_below_it_alone(node):
    above_the_bmc, above_gpu2 = "0000:00:11.1", "0000:00:10.2"
    log(node, f"pcieport {above_the_bmc}: {FATAL_AER}", f"ahci 0000:01:00.0: {FATAL_AER}")
    assert (check(node), faults(node)) == ([], [])
    corrected = f"pcieport {above_gpu2}: PCIe Bus Error: severity=Correctable, type=Physical Layer"
    log(node, *[corrected] * 5)
    assert check(node) == []
    log(node, *[corrected] * 100)
    assert check(node) == ["gpu_warning"]
    log(node, f"pcieport {above_gpu2}: {FATAL_AER}")
    assert states(node) == ["ok"] * 2 + ["unavailable"] + ["ok"] * 5


def test_a_switchs_fault_is_the_nodes(node):
    log(node, "nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 30 LTSSM Fault Up")
    assert "SXid 20034" in node.run("check", "--quick", status=2).stdout
    assert [fault["code"] for fault in faults(node, "2")] == [20034]
    node.run("clear", "2")
    assert check(node) == ["gpu_fault"]
    node.run("clear", "0000:05:00.0")
    assert check(node) == []


def test_a_gpu_that_could_not_start_is_taken_back_once_it_answers(node):
    log(node, "NVRM: GPU 0000:3a:00.0: RmInitAdapter failed! (0x25:0x40:1470)")
    assert check(node) == []
    node.change("[gpu2]", "nvml = unlisted")
    assert "gpu_fault" in check(node)


def test_a_probe_that_failed_counts_unless_the_driver_declined_the_device(node):
    node.change("[gpu2]", "driver = -")
    log(node, "NVRM: Ignoring probe for VF 0000:3a:01.0")
    log(node, "nvidia: probe of 0000:3a:01.0 failed with error -1")
    assert faults(node) == []
    invalid = "NVRM: This PCI I/O region assigned to your NVIDIA device is invalid:"
    log(node, invalid + r"\x0aNVRM: BAR1 is 0M @ 0x0 (PCI:0000:3a:00.0)")
    assert "gpu_fault" in check(node)


def test_an_adapters_fault_is_a_warning_on_it_until_it_is_cleared(machine):
    node = machine("rails")
    log(node, "mlx5_core 0000:3b:00.0 ib1: TX timeout detected")
    log(node, f"mlx5_core 0000:3b:00.0: {FATAL_AER}")
    inventory = node.inventory("--quick")
    (finding,) = inventory["findings"]
    assert (finding["code"], finding["severity"]) == ("adapter_fault", "warning")
    assert finding["message"].startswith("mlx5_1 (0000:3b:00.0): ") and finding["adapter"]
    assert len(inventory["faults"]) == 2 and "Adapter 0000:3b:00.0" in node.run("faults").stdout
    node.run("clear", "mlx5_1")
    assert check(node) == []


def test_a_processors_graphics_beside_the_cards_only_warn(machine):
    graphics = "address = 0000:00:02.0", "class = 030000", "ids = 8086:a780", "driver = i915"
    node = machine("h100x8", "[device5]", *graphics, "width = 0", "slot_width = none")
    log(
        node, "i915 0000:00:02.0: [drm] *ERROR* GT0: Failed to initialize GPU, declaring it wedged!"
    )
    assert check(node) == ["gpu_warning"]


def test_links_that_could_not_be_brought_up_drain_only_while_some_are_down(node):
    failure = "Getting peer0's postRxDetLinkMask failed!"
    log(node, f"NVRM: knvlinkDiscoverPostRxDetLinks_GH100: {failure}")
    assert check(node) == ["gpu_warning"]
    node.change("[gpu4]", "nvlinks = switch*16 down*2")
    node.run("check", "--quick", status=2)
    assert states(node).index("unavailable") == 4


def test_amd(machine):
    node = machine("mi210x4")
    log(node, "amdgpu 0000:43:00.0: amdgpu: uncorrectable hardware error(ERREVENT_ATHUB_INTERRUPT)")
    assert states(node) == ["ok", "unavailable", "ok", "ok"]


@pytest.mark.parametrize("trouble", ["missing", "null device", "overrun"])
def test_a_log_that_is_not_whole_is_said_so_and_is_no_finding(machine, trouble):
    node = machine("h100")
    assert "kernel_log" not in node.run("faults").stdout
    log(node, "first")
    log(node, "later", skip=500)
    if trouble != "overrun":
        node.kmsg.unlink()
    if trouble == "null device":
        node.kmsg.symlink_to(os.devnull)
    words = "500 records were overwritten" if trouble == "overrun" else "cannot read"
    (probe,) = (one for one in node.inventory()["probes"] if one["name"] == "kernel_log")
    assert words in probe["detail"] and (probe["status"] == "ok") == (trouble == "overrun")
    text = node.run("faults").stdout
    assert words in " ".join(text.split()) and "no fault\n" not in text
    assert words in json.loads(node.run("faults", "--json").stdout)["notes"][0]
    node.run("check")


def test_a_capture_holds_the_faults_and_can_leave_out_who_it_was(node):
    node.change(*job(4411, 81234, name="secret-model"))
    log(node, xid(48, pid=4411, name="secret-model"))
    serial = node.inventory()["devices"][2]["serial"]
    capture = node.folder / "capture.json"
    node.run("capture", "--anonymize", "-o", capture)
    assert not any(word in capture.read_text() for word in ("secret-model", "u1042", serial))
    reboot(node)
    assert check(node, "--replay", capture) == ["gpu_fault"]


def test_faults_are_told_while_the_driver_hangs(machine):
    node = machine("h100", "[nvidia]", "nvml.init = hang")
    log(node, xid(79, address="0000:00:06"))
    assert [fault["code"] for fault in faults(node, "--timeout", "2s")] == [79]


def test_metrics(node):
    log(node, xid(48), xid(31, pid=1), xid(31, pid=2))
    lines = [line for line in node.run("metrics").stdout.splitlines() if "gpuinv_fault" in line]
    counts = [line for line in lines if line.startswith("gpuinv_fault_lines{")]
    assert [line.split()[-1] for line in counts if 'code="31"' in line] == ["2"]
    assert any('code="48"' in line and 'blame="hardware"' in line for line in counts)
