"""The metrics in promtool and node_exporter, and the alert rules on those metrics."""

import re
import subprocess
import time
import urllib.request

import pytest
import yaml

from support.hostile import HOSTILE_TEXTS, with_text_everywhere
from support.kernel import log, recovery_action, xid
from support.ports import reserve_port
from support.programs import ROOT, gpuinv, require_tool, run

PROMTOOL = require_tool("promtool")
NODE_EXPORTER = require_tool("prometheus-node-exporter")
RULES = ROOT / "packaging/snippets/prometheus-alerts.yml"
LOST = "[gpu2]", "nvml.fault = 15"


def samples(text):
    return dict(line.rsplit(" ", 1) for line in text.split("\n") if line.startswith("gpuinv_"))


@pytest.mark.parametrize("case", [("h100x8", *LOST), ("mig",), ("mi300x-cpx",), ("no-gpu",)])
def test_promtool_has_no_complaint(machine, case):
    result = run(PROMTOOL, "check", "metrics", input=machine(*case).run("metrics").stdout)
    assert result.stdout + result.stderr == ""


def scrape(folder):
    address = f"127.0.0.1:{reserve_port()}"
    flags = ["--collector.disable-defaults", "--collector.textfile"]
    flags += [f"--collector.textfile.directory={folder}", f"--web.listen-address={address}"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen([NODE_EXPORTER, *flags]) as exporter:
        try:
            for _ in range(600):
                try:
                    return opener.open(f"http://{address}/metrics", timeout=30).read().decode()
                except OSError:
                    assert exporter.poll() is None
                    time.sleep(0.1)
            pytest.fail("node_exporter did not answer")
        finally:
            exporter.kill()


def test_node_exporter_serves_every_sample_whatever_the_texts(machine, tmp_path):
    inventory = with_text_everywhere(machine("mig").inventory(), "".join(HOSTILE_TEXTS.values()))
    file = tmp_path / "gpuinv.prom"
    gpuinv("metrics", "--from", "-", "-o", file, input=inventory)
    served = scrape(tmp_path)
    assert "\nnode_textfile_scrape_error 0\n" in served
    assert f'node_textfile_mtime_seconds{{file="{file}"}}' in served
    written = samples(file.read_text())
    assert len(written) > 50
    assert sorted(map(float, samples(served).values())) == sorted(map(float, written.values()))


def assert_alerts(tmp_path, before, after, expected, file_is_renewed=True):
    """Prometheus sees one text for 30 minutes and the other for an hour; then these alerts fire."""
    target = 'instance="gpu001",job="node"'
    before, after = samples(before), samples(after)
    series = {
        "up": "1x90",
        'node_textfile_mtime_seconds{file="/x/gpuinv.prom"}': f"0+{60 * file_is_renewed}x90",
    }
    for name in before | after:
        first = f"{before[name]}x29" if name in before else "_x30"
        series[name] = f"{first} {after[name]}x60" if name in after else f"{first} stale"
    inputs = [
        {"series": f"{name[:-1]},{target}}}" if "{" in name else f"{name}{{{target}}}", "values": v}
        for name, v in series.items()
    ]
    firing = {
        "expr": 'count by (alertname, code, gpu) (ALERTS{alertstate="firing"})',
        "eval_time": "90m",
        "exp_samples": [{"labels": labels, "value": 1} for labels in expected],
    }
    test = {"interval": "1m", "input_series": inputs, "promql_expr_test": [firing]}
    (tmp_path / "test.yml").write_text(yaml.dump({"rule_files": [str(RULES)], "tests": [test]}))
    run(PROMTOOL, "test", "rules", tmp_path / "test.yml")


@pytest.mark.parametrize(
    "changes, expected",
    [
        ([], []),
        (LOST, ['{alertname="GpuFault",code="device_lost",gpu="0000:af:00.0"}']),
        (
            ["[gpu1]", "width = 4"],
            ['{alertname="GpuWarning",code="pcie_link_narrow",gpu="0000:3b:00.0"}'],
        ),
        (
            ["[gpu0]", "nvml.RemappedRows = 1 0 0 0"],
            ['{alertname="GpuMemoryWearing",gpu="0000:17:00.0"}'],
        ),
        (
            ["[gpu0]", "nvml.CurrentClocksEventReasons = 0x88"],
            [
                '{alertname="GpuWarning",code="power_brake",gpu="0000:17:00.0"}',
                '{alertname="GpuSlowedOften",gpu="0000:17:00.0"}',
            ],
        ),
        (["[gpus]", "nvml.fault = 4"], ['{alertname="GpuHealthUnknown"}']),
        (["[gpu1]", "present = no"], ['{alertname="GpuDisappeared"}']),
    ],
)
def test_alerts_on_a_node_that_changes(machine, tmp_path, changes, expected):
    node = machine("mixed", "[gpu0]", "nvlinks = -", "[gpu2]", "nvlinks = -")
    before = node.run("metrics").stdout
    node.change(*changes)
    assert_alerts(tmp_path, before, node.run("metrics").stdout, expected)


def test_alerts_on_faults_in_the_log(machine, tmp_path):
    node = machine("h100x8")
    before = node.run("metrics", "--quick").stdout

    def assert_only(*expected):
        after = node.run("metrics", "--quick").stdout
        run(PROMTOOL, "check", "metrics", input=after)
        assert_alerts(tmp_path, before, after, expected)

    log(node, xid(31, pid=4411))
    assert_only()
    log(node, xid(48))
    assert_only('{alertname="GpuFault",code="gpu_fault",gpu="0000:3a:00.0"}')
    log(node, recovery_action(1, 0))
    assert_only('{alertname="GpuFaultCameAndWent",code="48",gpu="0000:3a:00.0"}')


def test_alerts_on_a_file_that_is_old_or_gone(machine, tmp_path):
    text = machine("h100").run("metrics").stdout
    assert_alerts(tmp_path, text, text, ['{alertname="GpuInventoryStale"}'], file_is_renewed=False)
    assert_alerts(tmp_path, text, "", ['{alertname="GpuInventoryMissing"}'])


def test_alerts_on_an_old_scan_that_is_still_served(machine, tmp_path):
    text = machine("h100").run("metrics").stdout
    old = re.sub(r"(?m)^(gpuinv_last_scan_timestamp_seconds) .*", r"\1 60", text)
    assert_alerts(tmp_path, old, old, ['{alertname="GpuInventoryStale"}'])
