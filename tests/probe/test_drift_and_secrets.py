"""What the fields' rules promise: a steady fingerprint, and nothing left after --anonymize."""

import random
import uuid

import pytest


@pytest.mark.parametrize(
    "lines",
    [
        ["[host]", "memory_kib = 2113480000"],
        ["[gpu0]", "nvml.EnforcedPowerLimit = 650000", "nvml.Temperature.0 = 60"],
        ["[device0]", "opencl.max_clock_frequency = 1200", "opencl.global_mem_size = 999424"],
    ],
)
def test_drift_leaves_the_fingerprint_alone(machine, lines):
    node = machine("h100", "[host]", "memory_kib = 2113480016")
    before = node.inventory()
    node.change(*lines)
    after = node.inventory()
    assert before["fingerprint"] == after["fingerprint"]
    assert (before["node"]["memory_bytes"], before["devices"]) != (
        after["node"]["memory_bytes"],
        after["devices"],
    )


@pytest.mark.parametrize("lines", [["[host]", "memory_kib = 1056740000"], ["[gpu0]", "vbios = 1"]])
def test_a_change_does_not(machine, lines):
    node = machine("h100", "[host]", "memory_kib = 2113480016")
    before = node.inventory()["fingerprint"]
    node.change(*lines)
    assert node.inventory()["fingerprint"] != before


@pytest.mark.parametrize("seed", range(12))
def test_no_identifier_survives_anonymize(machine, seed):
    chance = random.Random(seed)
    host, board, serial = (f"{word}{chance.getrandbits(40):x}" for word in ("host", "BRD", "SN"))
    chip, hive = chance.getrandbits(63) | 1 << 60, chance.getrandbits(63) | 1 << 60
    identity, boot = (str(uuid.UUID(int=chance.getrandbits(128))) for _ in range(2))
    name = chance.choice(["h100", "mig", "mixed", "mi210x4", "mi300x-cpx"])
    lines = ["[host]", f"hostname = {host}.example.org", "[files]"]
    lines += [
        f"sys/class/dmi/id/product_serial = {board}",
        f"proc/sys/kernel/random/boot_id = {boot}",
    ]
    if name.startswith("mi") and name[2].isdigit():
        lines += ["[gpu0]", f"sysfs.serial_number = {serial}", f"sysfs.unique_id = {chip:016x}"]
        lines += [f"kfd.hive_id = {hive}"]
        secrets = [f"{chip:x}", str(chip), str(hive)]
    else:
        lines += ["[gpu0]", f"serial = {serial}", f"uuid = GPU-{identity}"]
        secrets = [identity]
    secrets += [host, board, serial, boot]
    quoted = [chance.choice([word, word.upper(), word.lower()]) for word in secrets]
    lines += ["[nvidia]", f"nvml.init = print {' '.join(quoted)}; "]
    node = machine(name, *lines)
    plain, anonymous = (
        node.run("capture", *flags).stdout.lower() for flags in ([], ["--anonymize"])
    )
    assert [word for word in secrets if word.lower() not in plain] == []
    assert [word for word in secrets if word.lower() in anonymous] == []
