import json
import re

import pytest

from support.inventories import column, leaves
from support.programs import ROOT, gpuinv

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def replayed(capture):
    return json.loads(
        gpuinv("--json", "--config", "/dev/null", "--replay", "-", input=capture).stdout
    )


def test_a_real_h100s_capture_gives_the_example_inventory():
    capture = (ROOT / "tests/captures/h100.json").read_text()
    ours, example = replayed(capture), json.loads((ROOT / "schema/examples/h100.json").read_text())
    # Both files are of format 1.0 and never change. A later release may only add to them.
    for part in ("node", "software", "devices", "opencl_platforms"):
        assert leaves(example[part]).items() <= leaves(ours[part]).items()
    assert gpuinv("check", "--replay", "-", input=capture).stdout.startswith("OK: 1 GPU")


@pytest.mark.parametrize(
    "name, lines",
    [
        ("mig", ["[nvidia]", "version = 535.104.05"]),
        ("mi300x-cpx", []),
        ("mixed", ["[gpu1]", "nvml.fault = 15", "[platform.bad]", "init = crash"]),
    ],
)
def test_a_replay_is_the_same_inventory(machine, name, lines):
    node = machine(name, *lines)
    live, replay = node.inventory(), replayed(node.run("capture").stdout)
    assert all(live[key] == replay[key] for key in ("fingerprint", "devices", "findings"))


@pytest.mark.parametrize("name", ["mig", "mixed", "mi210x4"])
def test_anonymizing_hides_identifiers_and_keeps_their_relations(machine, name):
    node = machine(name, "[nvidia]", "cuda.init = print hello from gpu001; ")
    real = node.inventory()
    capture = node.run("capture", "--anonymize").stdout
    secrets = {"gpu001", *re.findall(UUID, json.dumps(real)), *column(real["devices"], "serial")}
    for amd in filter(None, column(real["devices"], "amd")):
        secrets |= {amd["unique_id"], str(int(amd["unique_id"], 16))}
    assert [secret for secret in secrets if secret in capture] == []

    def shape(inventory):
        ids = column(inventory["devices"], "id")
        return [
            (
                device["state"],
                len(device["opencl"]),
                len(device["partitions"]),
                device["uuid"] is None,
            )
            + tuple(ids.index(link["peer"]) for link in device["links"])
            for device in inventory["devices"]
        ]

    assert shape(replayed(capture)) == shape(real)


@pytest.mark.parametrize(
    "text, cause",
    [
        ('{"schema_version": "1.0"}', "read it with --from"),
        ('{"capture_version": "2.0"}', "major version 1"),
        ('{"capture_version": "1.0", "pci": {"report": 7}}', "capture: pci: report: "),
        ("[]", "not a capture"),
    ],
)
def test_what_is_no_capture(text, cause):
    assert cause in gpuinv("--replay", "-", input=text, status=1).stderr
