"""What the collector gives out, read by the programs that it is for."""

import csv

import pytest

from support.collector import Collector, cloned
from support.programs import require_tool, run

TEXTS = ["1650000000001", "=1+1", "@SUM(1)", "-2+3", "007", "1e5", "12345678901234567890"]
TEXTS += ['a "b",\nc', "Größe\\"]


@pytest.fixture
def collector(tmp_path, machine):
    collector = Collector(tmp_path).start()
    inventory = machine("h100").inventory()
    for number, text in enumerate(TEXTS):
        report = cloned(inventory, f"node{number}")
        report["devices"] = [report["devices"][0] | {"name": text, "serial": text}]
        collector.post(report)
    yield collector
    collector.stop()


def test_a_spreadsheet_keeps_text_as_text(collector, tmp_path):
    (tmp_path / "devices.csv").write_bytes(collector.fetch("devices.csv", spreadsheet="true").body)
    env = {"HOME": str(tmp_path), "LC_ALL": "C.UTF-8"}
    run(require_tool("ssconvert"), "--recalc", "devices.csv", "shown.csv", cwd=tmp_path, env=env)
    with open(tmp_path / "shown.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["serial"] for row in rows] == TEXTS
    assert rows[0]["compute_capability"] == "9.0"


def test_prometheus_takes_the_metrics(collector):
    text = collector.request("GET", "/metrics").text
    assert r'model="a \"b\",' in text
    run(require_tool("promtool"), "check", "metrics", input=text)
