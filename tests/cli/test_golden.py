"""Every fake machine through every report."""

import json

import jsonschema
import pytest

from support.golden import assert_golden
from support.machine import MACHINES, Machine
from support.programs import gpuinv

REPORTS = {"table": [], "show": ["show", "0"], "topology": ["topology"], "check": ["check"]}
# The others' golden files leave out the long property tables, which are their models'.
WITH_ALL_PROPERTIES = ("h100", "quadro-m2200", "redwood")


@pytest.fixture(scope="module", params=sorted(path.stem for path in MACHINES.glob("*.ini")))
def name(request):
    return request.param


@pytest.fixture(scope="module")
def node(name, tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("machine"), name)


@pytest.fixture(scope="module")
def saved(node):
    return node.save()


def test_the_inventory(name, node, saved):
    text = saved.read_text().replace(str(node.folder), "")
    # The OpenCL loader is this machine's own.
    inventory = json.loads(text.replace("/aarch64-linux-gnu/", "/x86_64-linux-gnu/"))
    for key in ("report_id", "collected_at", "fingerprint", "generator"):
        del inventory[key]
    for probe in inventory["probes"]:
        del probe["duration_ms"]
    for device in [] if name in WITH_ALL_PROPERTIES else inventory["devices"]:
        for section in [device["cuda"] or {}, *device["opencl"]]:
            section.pop("attributes", None)
            section.pop("properties", None)
    assert_golden(f"{name}/inventory.json", json.dumps(inventory, indent=1) + "\n")


def test_another_validator_accepts_it(saved):
    schema = json.loads(gpuinv("schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    jsonschema.Draft7Validator(schema).validate(json.loads(saved.read_text()))


@pytest.mark.parametrize("report", REPORTS)
def test_reports_from_the_node_and_from_its_file(name, node, saved, report):
    status = 1 if (report, name) == ("show", "no-gpu") else 0
    text = node.run(*REPORTS[report], status=status).stdout
    assert gpuinv(*REPORTS[report], "--from", saved, status=status).stdout == text
    if report != "show" or name in (*WITH_ALL_PROPERTIES, "mig", "mi210x4"):
        assert_golden(f"{name}/{report}.txt", text.replace(str(node.folder), ""))
    if report != "show" and (report, name) != ("topology", "rails"):  # A matrix grows as it must.
        assert max(map(len, text.splitlines())) <= 100


def test_a_second_scan_has_the_same_fingerprint(node, saved):
    first, second = json.loads(saved.read_text()), node.inventory()
    assert first["report_id"] != second["report_id"]
    assert first["fingerprint"] == second["fingerprint"]
