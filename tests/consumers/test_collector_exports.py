"""What the collector gives out, read by the programs that it is for."""

import csv

import pytest

from support.collector import Collector, cloned
from support.programs import require_tool, run
from support.slurm import RIGS, as_large_as_this_host, require_slurm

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


def test_slurm_takes_the_files_of_a_messy_fleet(machine, tmp_path):
    require_slurm()
    healthy = machine("h100x8", *as_large_as_this_host()).inventory()
    sick = machine("h100x8", "[gpu2]", "nvml.fault = 15").inventory()
    fleet = Collector(tmp_path).start()
    try:
        for name in ("gpu001", "gpu002", "gpu003.a.example.org", "gpu003.b.example.org"):
            fleet.post(cloned(healthy, name))
        fleet.post(cloned(sick, "gpu002"))
        fleet.post(cloned(sick, "gpu004"))
        fleet.post(cloned(machine("mixed").inventory(), "mixed"))
        files = [tmp_path / "gres.conf", tmp_path / "nodes.conf"]
        for file in files:
            file.write_bytes(fleet.fetch("slurm", file.name).body)
    finally:
        fleet.stop()
    script = "srun -I30 --gres=gpu:h100:8 printenv CUDA_VISIBLE_DEVICES\n"
    script += "scontrol -o show nodes | cut -d' ' -f1 | cut -d= -f2 | sort"
    shown = run(RIGS / "with-slurm", *files, "--", "bash", "-euc", script, timeout=240).stdout
    assert shown.split() == ["0,1,2,3,4,5,6,7", "gpu001", "gpu002", "gpu003", "mixed"]
