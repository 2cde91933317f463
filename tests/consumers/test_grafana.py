"""The dashboards against Grafana's schema, and their queries on a real Prometheus."""

import contextlib
import http.client
import json
import os
import re
from urllib.parse import urlencode

import pytest

from support import kernel, simulated_fleet
from support.agent import Agent, wait_for
from support.collector import Collector
from support.ports import reserve_port
from support.programs import ROOT, require_tool, run
from support.servers import serving

if "GPUINV_GRAFANA_SCHEMA" not in os.environ:
    pytest.skip("slow: run scripts/test-dashboards", allow_module_level=True)

BOARDS = [json.loads(path.read_text()) for path in ROOT.glob("packaging/snippets/grafana-*.json")]
PANEL_OPTIONS = "@grafana/schema/dist/types/raw/composable/{}/panelcfg/x/types.gen"
# JSON has the text of an enum, where TypeScript wants its name.
TYPES = """
import {Dashboard} from '@grafana/schema';
type Plain<T> = T extends string ? `${T}` : T extends object ? {[K in keyof T]: Plain<T[K]>} : T;
"""


def type_check(boards, folder):
    lines = [TYPES]
    for number, board in enumerate(boards):
        lines += [f"const board{number}: Plain<Dashboard> = {json.dumps(board, indent=1)};"]
        for panel in board["panels"]:
            kind = f"Partial<Plain<import('{PANEL_OPTIONS.format(panel['type'])}').Options>>"
            lines += [f"const _{number}_{panel['id']}: {kind} = {json.dumps(panel['options'])};"]
    (folder / "boards.ts").write_text("\n".join(lines))
    (folder / "node_modules").symlink_to(os.environ["GPUINV_GRAFANA_SCHEMA"])
    flags = ["--noEmit", "--strict", "--skipLibCheck", "--lib", "es2020"]
    return run(require_tool("tsc"), *flags, "boards.ts", cwd=folder, status=None, timeout=300)


def test_the_schema_takes_them(tmp_path):
    assert len(BOARDS) == 2
    result = type_check(BOARDS, tmp_path)
    assert result.returncode == 0, result.stdout


def test_the_schema_would_refuse_a_mistake(tmp_path):
    stat = BOARDS[0]["panels"][0] | {"options": {"textMode": "loud"}}
    refusals = type_check([BOARDS[0] | {"panels": [stat], "titel": ""}], tmp_path).stdout
    assert "loud" in refusals and "titel" in refusals


@pytest.fixture
def prometheus(tmp_path, machine):
    """It scrapes the demo's fleet, and the agent of a node that has had trouble."""
    node = machine("h100x8", "[gpu1]", "nvml.CurrentClocksEventReasons = 0x68")
    kernel.log(node, kernel.xid(48, kernel.DOUBLE_BIT))
    ports = {"agent": reserve_port(), "prometheus": reserve_port()}
    with contextlib.ExitStack() as stack:
        collector = Collector(tmp_path).start()
        stack.callback(collector.stop)
        simulated_fleet.fill(
            collector.post,
            40,
            lambda method, path, body: collector.request(
                method, f"/api/v1/{path}", body and json.dumps(body), status=None
            ),
        )
        (tmp_path / "agent").mkdir()
        agent = Agent(tmp_path / "agent", node)
        stack.callback(agent.close)
        agent.start("--listen", f"127.0.0.1:{ports['agent']}")
        targets = [f"127.0.0.1:{port}" for port in (ports["agent"], collector.port)]
        job = {
            "job_name": "gpus",
            "scrape_interval": "1s",
            "static_configs": [{"targets": targets}],
        }
        (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
        command = [require_tool("prometheus"), f"--config.file={tmp_path}/prometheus.yml"]
        command += [f"--storage.tsdb.path={tmp_path}/tsdb"]
        command += [f"--web.listen-address=127.0.0.1:{ports['prometheus']}"]
        stack.enter_context(serving(ports["prometheus"], *command))

        def ask(query):
            client = http.client.HTTPConnection("127.0.0.1", ports["prometheus"], timeout=60)
            client.request("GET", "/api/v1/query?" + urlencode({"query": query}))
            answer = client.getresponse()
            assert answer.status in (200, 503), f"{query}: {answer.read()}"
            return json.load(answer)["data"]["result"] if answer.status == 200 else []

        wait_for(lambda: len(ask("sum_over_time(up[5m]) >= 3")) == 2, 120, pause=0.5)
        yield ask


def test_every_query_finds_series_with_the_labels_of_its_legend(prometheus):
    for board in BOARDS:
        variable = board["templating"]["list"][1]
        metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
        (choice,) = {series["metric"][label] for series in prometheus(metric)}
        for target in (target for panel in board["panels"] for target in panel["targets"]):
            query = target["expr"].replace(f"${variable['name']}", choice)
            found = prometheus(query.replace("$__rate_interval", "1m"))
            assert found, query
            labels = {name for series in found for name in series["metric"]}
            wanted = re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", ""))
            wanted += re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))
            assert set(wanted) <= labels, query
