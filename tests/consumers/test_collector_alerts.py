"""The collector's messages in a real Alertmanager, and the fleet's rules in Prometheus's engine."""

import http.client
import json

import pytest
import yaml

from support.collector import Collector, eventually
from support.ports import reserve_port
from support.programs import ROOT, require_tool, run
from support.receiver import new_node, notifying, set_dead
from support.servers import serving

RULES = ROOT / "packaging/snippets/prometheus-fleet-alerts.yml"


@pytest.fixture
def collector(tmp_path):
    collector = Collector(tmp_path)
    yield collector
    collector.stop()


def test_alertmanager_holds_what_is_open_and_not_acknowledged(collector, tmp_path):
    port = reserve_port()
    (tmp_path / "am.yml").write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]")
    command = [require_tool("prometheus-alertmanager"), f"--config.file={tmp_path}/am.yml"]
    command += [f"--storage.path={tmp_path}/am", f"--web.listen-address=127.0.0.1:{port}"]
    command += ["--cluster.listen-address="]

    def alerts():
        client = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        client.request("GET", "/api/v2/alerts")
        return json.load(client.getresponse())

    def firing():
        return sorted(f"{one['labels']['node']} {one['labels']['severity']}" for one in alerts())

    collector.flags += notifying(
        tmp_path, {"url": f"http://127.0.0.1:{port}", "format": "alertmanager"}
    )
    one, two, three = map(new_node, (1, 2, 3))
    set_dead(collector.start(), one, False)
    set_dead(collector, one, True)
    with serving(port, *command):
        (alert,) = eventually(alerts)
        assert alert["labels"]["code"] == "device_lost"
        assert (
            f"gpu001, slot 1, NVIDIA H100, serial {one.slots[0].serial}"
            in alert["annotations"]["summary"]
        )
        assert alert["generatorURL"] == f"{collector.url}/#/nodes/gpu001"
        set_dead(collector, two, True)
        three.has_old_driver = True
        collector.post(three.report())
        eventually(lambda: len(firing()) == 3)
    with serving(port, *command):  # It has forgotten them.
        eventually(lambda: firing() == ["gpu001 critical", "gpu002 critical", "gpu003 warning"])
        set_dead(collector, one, False)
        made = collector.acknowledge("gpu002")
        worse = three.report()
        worse["findings"][0]["severity"] = "critical"
        collector.post(worse)
        eventually(lambda: firing() == ["gpu003 critical"])
        collector.request("DELETE", f"/api/v1/acknowledgements/{made['id']}")
        collector.request("DELETE", "/api/v1/nodes/gpu003?purge=true")
        eventually(lambda: firing() == ["gpu002 critical"])
    eventually(lambda: collector.log().splitlines()[-1].endswith("trying again"))
    four = new_node(4)
    set_dead(collector, four, True)
    set_dead(collector, four, False)
    with serving(port, *command):  # What began and ended while it was down fires for a while.
        eventually(lambda: firing() == ["gpu002 critical", "gpu004 critical"])
    assert "refused" not in collector.log()


def assert_firing(folder, series, expected):
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    firing = {
        "expr": 'count by (alertname, node) (ALERTS{alertstate="firing"})',
        "eval_time": "45m",
        "exp_samples": [{"labels": labels, "value": 1} for labels in expected],
    }
    test = {"interval": "1m", "input_series": inputs, "promql_expr_test": [firing]}
    (folder / "test.yml").write_text(yaml.dump({"rule_files": [str(RULES)], "tests": [test]}))
    run(require_tool("promtool"), "test", "rules", folder / "test.yml")


def test_the_rules_fire_for_what_needs_attention_and_for_a_dead_collector(
    collector, clock, tmp_path
):
    collector.prefix = clock.prefix
    collector.start().post(new_node(5).report())
    clock.advance(3600)
    for number in (1, 2):
        set_dead(collector, new_node(number), True)
    collector.acknowledge("gpu002")
    paused = new_node(3)
    paused.is_paused = True
    collector.post(paused.report())
    collector.post(new_node(4).report())
    lines = collector.request("GET", "/metrics").text.splitlines()
    samples = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
    up = 'up{job="gpuinv-collector",instance="a"}'
    series = {name: f"{value}x45" for name, value in samples} | {up: "1x45"}
    of_nodes = [
        '{alertname="GpuNodeCritical",node="gpu001"}',
        '{alertname="GpuNodeUnwell",node="gpu003"}',
        '{alertname="GpuNodeSilent",node="gpu005"}',
    ]
    assert_firing(tmp_path, series, of_nodes)
    for name, _ in samples:
        if 'outcome="failed"' in name:
            series[name] = "0+1x45"
    own = ['{alertname="GpuCollectorCannotStore"}', '{alertname="GpuCollectorCannotNotify"}']
    assert_firing(tmp_path, series, of_nodes + own)
    for gone in ({up: "1x30 0x15"}, {}):
        assert_firing(tmp_path, gone, ['{alertname="GpuCollectorDown"}'])
