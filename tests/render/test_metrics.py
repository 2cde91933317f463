"""gpuinv metrics. tests/consumers gives the same text to promtool and node_exporter."""

import json
import re

import pytest

from support.golden import assert_golden
from support.hostile import HOSTILE_TEXTS, with_text_everywhere

LABEL = r'\w+="(?:[^"\\\n]|\\["\\])*"'
SAMPLE = re.compile(rf"(gpuinv_\w+(?:\{{{LABEL}(?:,{LABEL})*\}})?) ([\d.e+-]+)")


def samples(node, *flags, **options):
    text = node.run("metrics", *flags, **options).stdout
    lines = [line for line in text.removesuffix("\n").split("\n") if not line.startswith("# ")]
    found = dict(SAMPLE.fullmatch(line).groups() for line in lines)
    assert len(found) == len(lines)
    return found


@pytest.mark.parametrize("name", ["mig", "radeon-890m", "no-gpu"])
def test_golden(machine, name):
    node = machine(name)
    inventory = node.inventory() | {"collected_at": "2026-01-31T12:00:00Z"}
    inventory["generator"]["version"] = "0.1.0"
    for probe in inventory["probes"]:
        probe["duration_ms"] = 25
    text = node.run("metrics", "--from", "-", input=json.dumps(inventory)).stdout
    assert_golden(f"metrics/{name}.prom", text)


def test_a_lost_gpu_keeps_its_series_and_has_no_made_up_values(machine):
    got = samples(machine("h100x8", "[gpu2]", "nvml.fault = 15"))
    assert (got['gpuinv_gpus{state="ok"}'], got['gpuinv_gpus{state="unavailable"}']) == ("7", "1")
    assert got['gpuinv_gpu_state{gpu="0000:3a:00.0",state="unavailable"}'] == "1"
    assert got['gpuinv_finding{code="device_lost",severity="critical",gpu="0000:3a:00.0"}'] == "1"
    assert got['gpuinv_gpu_memory_bytes{gpu="0000:18:00.0"}'] == "85520809984"
    assert 'gpuinv_gpu_memory_bytes{gpu="0000:3a:00.0"}' not in got


def test_a_crashed_probe_fails_and_an_absent_one_does_not(machine):
    got = samples(machine("h100", "[nvidia]", "nvml.init = crash"))
    assert got['gpuinv_probe_status{probe="nvml",status="crashed"}'] == "1"
    assert got['gpuinv_probe_success{probe="nvml"}'] == "0"
    assert got['gpuinv_probe_success{probe="kfd"}'] == "1"
    assert got['gpuinv_gpus{state="unknown"}'] == "1"


def test_hostile_text_adds_no_series_or_label(machine):
    def shapes(found):
        return [re.sub(LABEL, lambda label: label[0].split("=")[0], name) for name in found]

    node = machine("mig")
    inventory = node.inventory()
    clean = shapes(samples(node, "--from", "-", input=json.dumps(inventory)))
    for text in HOSTILE_TEXTS.values():
        got = samples(node, "--from", "-", input=with_text_everywhere(inventory, text))
        assert shapes(got) == clean


def test_gpus_are_not_counted_where_the_bus_could_not_be_read(machine):
    node = machine("mi210x4", "[gpu0]", "sysfs.vendor = hang", "[host]", "kfd = no")
    inventory = node.run("--json", "--timeout", "1s", status=None).stdout
    got = samples(node, "--from", "-", input=inventory)
    assert got['gpuinv_probe_success{probe="pci"}'] == "0"
    assert not [name for name in got if name.startswith("gpuinv_gpus{")]
    assert "none found" not in node.run("show", "--from", "-", input=inventory, status=None).stdout
