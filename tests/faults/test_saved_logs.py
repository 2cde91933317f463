"""`faults --log`: what each message means, and the forms in which people save them."""

import bz2
import gzip
import json
import lzma
import os
from pathlib import Path

import pytest

from support.kernel import DOUBLE_BIT, recovery_action, xid
from support.programs import gpuinv

SEVERITIES = ["info", "warning", "critical"]
BLOCKS = (Path(__file__).parent / "cases.txt").read_text().strip().split("\n\n== ")[1:]
LINE = xid(48, DOUBLE_BIT, pid=4411)


def read(text, *flags, config=os.devnull, **options):
    command = ["faults", "--config", config, "--log", "-", *flags]
    return gpuinv(*command, input=text, env={"TZ": "UTC"}, **options)


def faults_in(*lines, flags=(), **options):
    return json.loads(read("\n".join(lines), "--json", *flags, **options).stdout)["faults"]


def verdict_on(*lines, **options):
    faults = [fault for fault in faults_in(*lines, **options) if fault["active"]]
    worst = max((SEVERITIES.index(fault["severity"]) for fault in faults), default=0)
    if worst < 2:
        return ["ok", "warn"][worst]
    actions = {fault["action"] for fault in faults}
    return next(action for action in ("replace", "reboot", "reset") if action in actions)


@pytest.mark.parametrize("block", BLOCKS, ids=range(len(BLOCKS)))
def test_public_reports(block):
    title, *lines = block.splitlines()
    assert verdict_on(*lines) == title.split(":")[0]


def test_each_xid_has_the_severity_that_its_action_asks_for():
    critical = {46, 48, 54, 62, 64, 74, 79, 95, 110, 119, 120, 136, 140, 142, 143, 155, 156, 158}
    expected = dict.fromkeys(critical | {171, 172}, "critical")
    expected |= dict.fromkeys([63, 92, 94, 109, 0, 999], "warning")
    expected |= dict.fromkeys([8, 13, 31, 32, 38, 43, 45, 68, 69, 121, 137], "info")
    faults = faults_in(*map(xid, expected))
    assert {fault["code"]: fault["severity"] for fault in faults} == expected
    assert {fault["code"] for fault in faults if fault["blame"] == "job"} >= {13, 31, 43, 45}


@pytest.mark.parametrize(
    "line, verdict",
    [
        (xid(94, "Contained: SM (0x1). RST: Yes, D-RST: No"), "reset"),
        (xid(74, "NVLink: fatal error detected on link 4(0x800001, 0x0, 0x0)"), "ok"),
        (xid(145, "RLW_SRC_TRACK Fatal   XC0 i0 Link 03 (0x040a28e2 0x00000020)"), "reset"),
        (xid(149, "NETIR_LINK_EVT  Fatal   XC0 i0 Link 03 (0x026001c6 0x00000000)"), "ok"),
        (recovery_action(0, 2), "reboot"),
        (f"{LINE}\n{recovery_action(0, 1)}\n{recovery_action(1, 0)}", "ok"),
        (f"{LINE}\n{recovery_action(1, 0, '0000:18:00')}", "reset"),
        (f"{LINE}\nLinux version 6.8.0", "ok"),
        (
            "NVRM: The NVIDIA GPU 0000:3a:00.0\n"
            "NVRM: (PCI ID: 10de:2330) installed in this system has\n"
            "NVRM: fallen off the bus and is not responding to commands.",
            "reboot",
        ),
        (
            "amdgpu 0000:03:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block",
            "ok",
        ),
        (
            "amdgpu 0000:03:00.0: {2}3 new uncorrectable hardware errors detected in umc block",
            "reset",
        ),
        ("amdgpu 0000:03:00.0: amdgpu: Saved bad pages 260 reaches threshold value 256", "replace"),
        ("amdgpu 0000:03:00.0: amdgpu: ASIC reset failed with error, -62 for drm dev", "reboot"),
        ("amdgpu 0000:03:00.0: [drm] device wedged, needs recovery", "reboot"),
        ("i915 0000:00:02.0: [drm] GPU HANG: ecode 12:1:85dffffb, in app [1001]", "ok"),
        ("i915 0000:00:02.0: [drm] *ERROR* GT0: Failed to reset chip", "reboot"),
    ],
)
def test_the_words_of_a_message_decide(line, verdict):
    assert verdict_on(line) == verdict


@pytest.mark.parametrize(
    "prefix, time, uptime_ms",
    [
        ("", None, None),
        ("[ 8123.456789] ", None, 8123456),
        ("<4>[ 8123.456789] ", None, 8123456),
        ("[ 8123.456789][ T1234] ", None, 8123456),
        ("[ 8123.456789 <    0.000012>] ", None, 8123456),
        ("[  +0.000012] ", None, None),
        ("kern  :warn  : [ 8123.456789] ", None, 8123456),
        ("\x1b[32m[ 8123.456789] \x1b[0m", None, 8123456),
        ("4,901,8123456789,-;", None, 8123456),
        ("\ufeff> [Fri Jan 31 02:58:11 2025] ", "2025-01-31T02:58:11Z", None),
        ("2025-01-31T03:58:11,123456+01:00 ", "2025-01-31T02:58:11Z", None),
        ("2025-01-31T02:58:11+0000 gpu042 kernel: ", "2025-01-31T02:58:11Z", None),
        ("Jan 31 02:58:11 gpu042 kernel: [ 8123.456789] ", "-01-31T02:58:11Z", 8123456),
        ("Feb  1 02:58:11 gpu042 kernel: ", "-02-01T02:58:11Z", None),
    ],
)
def test_forms_of_a_saved_line(prefix, time, uptime_ms):
    (fault,) = faults_in(f"{prefix}{LINE}\r", "\r")
    assert (fault["code"], fault["pci_address"], fault["detail"]) == (
        48,
        "0000:3a:00.0",
        DOUBLE_BIT,
    )
    assert (fault["process"]["pid"], fault["process"]["name"]) == (4411, "python")
    assert fault["uptime_ms"] == uptime_ms
    assert fault["time"].endswith(time) if time else fault["time"] is None


@pytest.mark.parametrize(
    "line",
    [
        f"Jan 31 02:58:11 gpu042 u1042[77]: {LINE}",
        f"Jan 31 02:58:11 gpu042 u1042[77]: kernel: {LINE}",
        f"<12>[ 8123.456789] {LINE}",
        f"12,901,8123456789,-;{LINE}",
        f"[ 8123.456789] app[77]: segfault at 0 in {LINE}",
        xid(43, pid=77, name="a): 79, b"),
        xid(45, pid=77, name="previous Xid 79"),
        xid(145, "RLW Nonfatal XC0 i0 Link 1 (0x0)", pid=77, name="a, Fatal XC0"),
    ],
)
def test_a_user_cannot_pose_as_the_driver(line):
    assert verdict_on(line) == "ok"


def test_a_line_that_was_pasted_from_a_browser():
    assert faults_in(f"[ 8123.456789] {LINE}".replace(" ", "\xa0"))[0]["detail"] == DOUBLE_BIT


def test_a_site_changes_a_severity(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("faults: {severity: {xid: {63: critical, 48: info}}}")
    assert verdict_on(xid(63), config=config) == "reset"
    assert verdict_on(LINE, config=config) == "ok"
    config.write_text("faults: {severity: {xid: {63: fatal}}}")
    assert "info, warning or critical" in read(LINE, config=config, status=1).stderr


def test_the_log_names_the_card_and_the_text_says_what_to_do():
    identity = "NVRM: GPU at PCI:0000:3a:00: GPU-5a1c0de0\nNVRM: GPU Board Serial Number: 165\n"
    text = read(identity + LINE).stdout
    for part in "0000:3a:00.0, serial 165, GPU-5a1c0de0", "Xid 48", "the hardware", "Reset the GPU":
        assert part in text


def test_a_device_and_a_time_narrow_it():
    lines = [f"[Fri Jan 31 02:58:11 2020] {LINE}", xid(79, address="0000:18:00")]
    assert [fault["code"] for fault in faults_in(*lines, flags=["3a:00.0"])] == [48]
    assert [fault["code"] for fault in faults_in(*lines, flags=["--since", "2h"])] == [79]


@pytest.mark.parametrize(
    "text, doubt",
    [
        ("", "empty"),
        ("-- No entries --\n", "empty"),
        ("dmesg: read kernel buffer failed: Operation not permitted\n", "empty"),
        (f"[    1.000000] eth0: link up\r\n\r\n{json.dumps({'MESSAGE': LINE})}", "line 3 "),
    ],
)
def test_what_could_not_be_read_is_not_taken_for_a_clean_log(text, doubt):
    assert doubt in json.loads(read(text, "--json").stdout)["notes"][0]
    assert "no fault is known" in read(text).stdout
    assert read("[    1.000000] eth0: link up").stdout.endswith(": no fault\n")


def test_what_is_no_log_is_refused(tmp_path):
    for packer, advice in (gzip, " zcat"), (lzma, "xzcat"), (bz2, "bzcat"):
        (tmp_path / "log").write_bytes(packer.compress(LINE.encode()))
        assert advice in gpuinv("faults", "--log", tmp_path / "log", status=1).stderr
    assert "No such file" in gpuinv("faults", "--log", tmp_path / "none", status=1).stderr
