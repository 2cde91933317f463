"""Questions about a small fleet, and the description of the API."""

import csv
import io
import json
import random
import re
from urllib.parse import urlencode

import pytest

from support.collector import Collector, cloned, description, reissued
from support.inventories import column
from support.model_node import Card, Node
from support.programs import ROOT, gpuinv

LOST = ("[gpu0]", "nvml.fault = 15", "cuda = unlisted", "platforms = -")
OLD = ("[nvidia]", "version = 550.54.15", "[gpu0]", "vbios = 96.00.30.00.01")
# Each has an H100, and a processor that OpenCL shows.
H100S = ["h1", "h2", "h3", "lost", "old"]


@pytest.fixture(scope="module")
def fleet(tmp_path_factory, new_database, scan):
    collector = Collector(tmp_path_factory.mktemp("fleet"), db=new_database()).start()
    for name in ("h1", "h2", "h3", "lost"):
        collector.post(cloned(scan("h100"), name))
    collector.post(cloned(scan("h100", *LOST), "lost"))
    collector.post(cloned(scan("h100", *OLD), "old", labels={"rack": "b12"}))
    collector.post(cloned(scan("mixed"), "mixed"))
    collector.post(cloned(scan("mi210x4"), "amd", dmi={"product": "Another"}))
    collector.post(cloned(scan("no-gpu"), "plain", dmi={}))
    yield collector
    collector.stop()


@pytest.mark.parametrize(
    "query, hostnames, devices",
    [
        ({"vendor": "AMD"}, ["amd"], 4),
        ({"model": "h100"}, H100S, 5),
        ({"model": "t4", "min_memory": "20GiB"}, [], 0),
        ({"state": "unavailable"}, ["lost"], 1),
        ({"state": "critical,warning", "type": "gpu"}, ["lost"], 1),
        ({"state": "ok", "model": "h100"}, ["h1", "h2", "h3", "old"], 4),
        ({"driver": "550"}, ["old"], 1),
        ({"driver": "55"}, [], 0),
        ({"driver": "<580", "type": "gpu"}, ["amd", "old"], 5),
        ({"driver": "<580", "vendor": "nvidia"}, ["old"], 1),
        ({"driver": "!580", "vendor": "nvidia"}, ["old"], 1),
        ({"driver": ">=550.54.15, <580.178.4"}, ["old"], 1),
        ({"driver": ">550.54,<580"}, [], 0),
        ({"driver": "6,>=550,<570"}, ["amd", "old"], 5),
        ({"driver": "!>=580", "vendor": "nvidia"}, ["old"], 1),
        ({"capability": "<8.0"}, ["mixed"], 1),
        ({"node": "h[1,3]"}, ["h1", "h3"], 4),
        ({"node": "H[2-9],old"}, ["h2", "h3", "old"], 6),
        ({"node": "!h[1-2,3],!nowhere", "model": "h100"}, ["lost", "old"], 2),
        ({"min_memory": "70GiB", "type": "gpu,accelerator"}, H100S, 5),
        ({"max_memory": "16GiB", "type": "gpu"}, ["mixed"], 1),
        ({"capability": "8"}, ["mixed"], 2),
        ({"min_capability": "8.6"}, H100S, 5),
        ({"min_capability": "10.0"}, [], 0),
        ({"extension": "cl_nv_device_attribute_query", "model": "t4"}, ["mixed"], 1),
        ({"extension": "cl_nv_device"}, [], 0),
        ({"q": "MIX"}, ["mixed"], 3),
        ({"q": "692200000003"}, ["amd"], 1),
        ({"q": "%' OR 1=1 --"}, [], 0),
        ({"label": "rack=b12"}, ["old"], 2),
        ({"finding": "device_lost"}, ["lost"], 2),
        ({"node": "h1", "vendor": ""}, ["h1"], 2),
        ({"node": "h1,OLD", "type": "!cpu"}, ["h1", "old"], 2),
        ({"driver": "550, 6"}, ["amd", "old"], 5),
        ({"driver": "!580,!6", "type": "gpu"}, ["old"], 1),
        ({"driver!": "580,6", "type": "gpu"}, ["old"], 1),
        ({"finding": "device_lost,nvlink_down"}, ["lost"], 2),
        ({"finding": "!device_lost", "model": "h100"}, ["h1", "h2", "h3", "old"], 4),
        ({"finding": "row_remap_failed"}, [], 0),
        ({"label": "rack=a1,b12"}, ["old"], 2),
        ({"state": "!ok"}, ["lost"], 1),
        ({"name": "tesla t4"}, ["mixed"], 1),
        ({"name": "Tesla"}, [], 0),
        ({"driver_version": "550.54"}, [], 0),
        ({"min_memory": "70", "type": "gpu"}, H100S, 5),
        ({"usable": "false", "type": "gpu"}, ["lost"], 1),
        ({"attention": "true"}, ["lost"], 2),
    ],
    ids=str,
)
def test_filters(fleet, query, hostnames, devices):
    assert fleet.hostnames(**query) == hostnames
    assert len(fleet.items("devices", **query)) == devices
    assert len(fleet.fetch("devices.csv", **query).text.splitlines()) == 1 + devices


def test_search_by_a_part_of_a_uuid(fleet):
    device = fleet.items("devices", node="mixed")[1]
    assert fleet.items("devices", q=device["uuid"][4:18].upper()) == [device]


def test_search_by_any_part_of_a_host_name_an_id_or_a_serial(fleet):
    def names_of(device):
        return [device[key].lower() for key in ("node", "id", "serial") if device[key]]

    chance, devices = random.Random(1), fleet.items("devices")
    for _ in range(60):
        name = chance.choice(names_of(chance.choice(devices)))
        part = name[chance.randrange(len(name)) :][: chance.choice([1, 2, 3, 5, 14, 40])]
        found = [one for one in devices if any(part in name for name in names_of(one))]
        assert fleet.items("devices", q=chance.choice([part, part.upper()])) == found
        assert fleet.items("devices", q="!" + part) == [one for one in devices if one not in found]


@pytest.mark.parametrize("route", ["nodes", "devices", "events", "outliers"])
def test_pages_add_up_to_the_whole(fleet, route):
    whole = fleet.get(route)
    assert whole["next"] is None and whole["total"] > 2
    assert fleet.items(route, limit=2) == whole["items"]


def test_a_new_node_does_not_shift_the_next_page(collector, scan):
    for name in "bd":
        collector.post(cloned(scan("h100"), name))
    cursor = collector.get("nodes", limit=1)["next"]
    collector.post(cloned(scan("h100"), "a"))
    assert [node["hostname"] for node in collector.get("nodes", cursor=cursor)["items"]] == ["d"]


def test_a_card_that_goes_or_comes_does_not_shift_the_next_page(collector, scan):
    collector.post(cloned(scan("mixed"), "a"))
    first = collector.get("devices", limit=2)
    (third,) = collector.get("devices", cursor=first["next"])["items"]
    collector.post(cloned(scan("mixed", "[gpu0]", "present = no", "[gpu2]", "nvlinks = -"), "a"))
    assert column(collector.get("devices", cursor=first["next"])["items"], "id") == [third["id"]]


def test_numbers_in_names_sort_by_their_value(collector, scan):
    names = ["gpu", "gpu01", "gpu1", "gpu2", "gpu2a", "gpu10", "gpua", "r2n10", "r10n2"]
    for name in reversed(names):
        collector.post(reissued(scan("no-gpu"), hostname=name, boot_id=name, dmi={}))
    assert collector.hostnames(limit=2) == collector.get("map")["hostnames"] == names


def test_a_node_matches_by_its_gpus_and_by_its_own_name(fleet):
    (processor,) = fleet.items("devices", node="h1", type="cpu")
    assert fleet.hostnames(vendor=processor["vendor"], node="h1") == []
    assert fleet.hostnames(vendor=processor["vendor"], node="h1", type="cpu") == ["h1"]
    (gpu,) = fleet.items("devices", node="h1", type="gpu")
    assert [fleet.hostnames(q=gpu["id"][:size].lower()) for size in (6, 12)] == [[], ["h1"]]


def test_a_silent_node_keeps_its_rank_and_its_gpus_count_as_unknown(timed, clock, scan):
    def report(name, *changes):
        timed.post(cloned(scan("h100", *changes), name))

    report("quiet")
    report("worst", *LOST)
    clock.advance(3600)
    report("fine")
    report("weak", "[gpu0]", "nvml.RemappedRows = 1 0 1 0")
    assert timed.hostnames(attention="true", sort="severity", limit=1) == ["worst", "weak", "quiet"]
    summary = timed.get("summary")
    assert (summary["gpus"]["ok"], summary["gpus"]["unknown"], summary["usable_gpus"]) == (1, 2, 2)
    assert timed.hostnames(usable="true") == timed.hostnames(stale="false") == ["fine", "weak"]


@pytest.mark.parametrize(
    "target, cause",
    [
        ("devices?vendr=amd", "unknown parameter 'vendr'"),
        ("devices?state=sick", "state: 'sick' is not"),
        ("devices?min_memory=much", "min_memory: 'much' is not a size"),
        ("devices?vendor=amd&vendor=intel", "vendor: is given twice"),
        ("nodes?finding=device_lsot", "finding: 'device_lsot' is not"),
        ("nodes?finding=!device_lsot", "finding: 'device_lsot' is not"),
        ("incidents?code=device_lost,x", "code: 'x' is not"),
        ("devices?vendor=nvida", "vendor: 'nvida' is not"),
        ("devices?capability=sm_90", "capability: 'sm_90' is not"),
        ("nodes?at=2026-02-31", "at: '2026-02-31' is not"),
        ("nodes?q=" + "a," * 300, "more than the limit of 256"),
        ("nodes?at=2100-01-31", "at: '2100-01-31' is in the future"),
        ("nodes?at=26-01-05", "at: '26-01-05' is not"),
        ("events?until=20270131", "until: '20270131' is not"),
        ("events?since=1767225600", "since: '1767225600' is not"),
        ("events?since=2026-02-31T00:00:00Z", "since: '2026-02-31T00:00:00Z' is not"),
        ("events?since=2026-02-01&until=2026-01-01", "since: is later"),
        ("incidents?since=1d&until=2d", "since: is later"),
        ("report?from=20261201", "from: '20261201' is not"),
        ("report?from=2100-01-01&to=2100-02-01", "from: the period lies in the future"),
        ("events?node=h", "node: 'h' is not the name of a node"),
        ("nodes?node=h1,h[7-9]", "node: 'h[7-9]' is not the name of a node"),
        ("nodes?node=h[3-1]", "node: 'h[3-1]' is not a host list"),
        ("nodes?q=h[1-2]", "q: 'h[1-2]' is taken letter by letter"),
        ("nodes?model=h1*", "model: 'h1*' is taken letter by letter"),
        ("nodes?driver=r580", "driver: 'r580' is not"),
        ("nodes?driver=580.x", "driver: '580.x' is no version"),
        ("nodes?driver=%3C550,%3E=580", "driver: '<550,>=580' is not met by any version"),
        ("nodes?driver_version=%3C580", "driver_version: '<580' is taken letter by letter"),
        ("nodes?capability=90", "capability: '90' is not"),
        ("nodes?min_memory=80&max_memory=40", "min_memory: is more than max_memory"),
        ("nodes?finding=other_driver", "finding: other_driver is only an info"),
        ("nodes?finding=node_silent", "finding: for silent nodes"),
        ("incidents?code=other_driver&severity=warning,critical", "code: other_driver is only an"),
        ("incidents?device=1650", "device: '1650' is not"),
        ("report?from=2026-02-01&to=2026-01-01", "from: is later"),
        ("nodes?limit=0", "limit: '0' is not"),
        ("nodes?cursor=3", "cursor:"),
        ("events?since=yesterday", "since: 'yesterday' is not"),
        ("events?kind=removed", "kind: 'removed' is not"),
    ],
)
def test_a_bad_parameter_is_named(fleet, target, cause):
    answer = fleet.request("GET", f"/api/v1/{target}", status=400).json
    assert cause in answer["error"] and answer["error"].startswith(answer["parameter"] + ": ")
    assert answer["parameter"] + "=" in target


def test_a_size_matches_as_it_is_shown_and_a_model_by_its_partitions(collector, scan):
    report = cloned(scan("h100"), "large")
    report["devices"][0]["memory_bytes"] = 183_359 << 20  # Shown as 179.1 GiB.
    collector.post(report)
    collector.post(cloned(scan("mig"), "mig"))
    for size, found in [("179.1", ["large"]), ("179.1GiB", ["large"]), ("179.07", [])]:
        assert collector.hostnames(min_memory=size, max_memory="179.1") == found
    profile = next(part for d in scan("mig")["devices"] for part in d["partitions"])["profile"]
    assert collector.hostnames(model=profile) == ["mig"]


def test_the_history_is_selected_by_host_lists_and_serials(fleet):
    assert set(column(fleet.items("events", node="h[1,3]"), "node")) == {"h1", "h3"}
    (card,) = fleet.items("devices", node="lost", type="gpu")
    incidents = fleet.items("incidents", node="lost", device=card["serial"])
    assert "device_lost" in column(incidents, "code")
    assert fleet.items("incidents", code="other_driver") == []


def test_labels_are_listed_and_counted(fleet):
    assert column(fleet.items("devices", label="rack=b12"), "labels") == [{"rack": "b12"}] * 2
    summary = fleet.get("summary")
    assert summary["labels"] == {"rack": {"b12": 1}}
    assert {"device_lost", "node_silent"} <= set(summary["codes"])


def test_the_search_gives_states(fleet):
    assert column(fleet.get("search", q="lost")["nodes"], "state") == ["critical"]
    (card,) = fleet.items("devices", node="lost", type="gpu")
    assert column(fleet.get("search", q=card["id"])["devices"], "state") == ["unavailable"]


def test_events_since(fleet):
    assert fleet.items("events", since="1h") == fleet.items("events")
    assert fleet.items("events", since="2100-01-01T00:00:00Z") == []


def test_summary(fleet):
    summary = fleet.get("summary")
    assert summary["nodes"] == dict(total=8, ok=7, unknown=0, warning=0, critical=1, stale=0)
    assert summary["gpus"] == dict(total=12, ok=11, degraded=0, unavailable=1, unknown=0)
    assert [model["gpus"]["total"] for model in summary["models"]] == [5, 4, 2, 1]
    drivers = {driver["version"]: driver["gpus"]["total"] for driver in summary["drivers"]}
    assert drivers == {"580.178.04": 7, "6.10.5": 4, "550.54.15": 1}
    assert summary["findings"]["device_lost"] == 1
    gpus = fleet.items("devices", type="gpu")
    assert summary["memory_bytes"] == sum(gpu["memory_bytes"] for gpu in gpus)
    chart = fleet.get("map")
    assert chart["states"][chart["hostnames"].index("lost")] == "critical"


def test_outliers_differ_from_most_of_their_kind(fleet):
    found = [(one["node"], one["property"], one["value"]) for one in fleet.items("outliers")]
    assert found == [
        ("mixed", "gpu_count", "3"),
        ("mixed", "gpu_model", "NVIDIA A100-SXM4-40GB, Tesla T4"),
        ("old", "driver", "550.54.15"),
        ("old", "vbios", "96.00.30.00.01"),
    ]
    driver = fleet.items("outliers", node="old")[0]
    assert (driver["usual"], driver["agreeing"], driver["peers"]) == ("580.178.04", 5, 6)


def test_an_old_bios_and_kernel_are_outliers_until_they_are_upgraded(collector, scan):
    usual = scan("h100")
    old = {"kernel": "4.18.0", "dmi": usual["node"]["dmi"] | {"bios_version": "0.9"}}
    for name, changes in [("a", {}), ("b", {}), ("c", old)]:
        collector.post(cloned(usual, name, **changes))
    found = [(one["node"], one["property"], one["value"]) for one in collector.items("outliers")]
    assert found == [("c", "bios", "0.9"), ("c", "kernel", "4.18.0")]
    collector.post(cloned(usual, "c"))
    assert collector.items("outliers") == []


def test_pages_of_outliers_hold_each_once(collector, scan):
    usual = scan("h100")
    old = {"kernel": "4.18.0", "dmi": usual["node"]["dmi"] | {"bios_version": "0.9"}}
    for name in "abc":
        collector.post(cloned(usual, name))
    for name in "de":
        collector.post(cloned(scan("h100", *OLD), name, **old))
    whole = collector.items("outliers")
    assert column(whole, "property") == ["driver", "vbios", "bios", "kernel"] * 2
    for limit in (1, 2, 3):
        page, rows = {"next": ""}, []
        while page["next"] is not None and len(rows) <= len(whole):
            page = collector.get("outliers", limit=limit, cursor=page["next"])
            rows += page["items"]
        assert rows == whole


def test_the_report_lists_the_last_that_came_whenever_they_became_known(timed, clock, tell):
    nodes = [Node(f"gpu{number}", [Card(number)], clock) for number in range(1, 5)]
    reports = [(clock.advance(60), node.report())[1] for node in nodes]
    for report in reversed(reports):
        timed.post(report)
    nodes[0].slots.append(Card(9))
    tell(nodes[0])
    came = timed.get("report", limit=2)["came"]
    assert (came["nodes"], came["devices"]) == (4, 1)
    assert column(came["events"], "node") == ["gpu1", "gpu4"]


def test_csv_leaves_a_name_that_begins_with_an_e_as_it_is(timed, clock):
    for number, name in enumerate(["1e5", "e001"]):
        timed.post(Node(name, [Card(number)], clock).report())
    rows = csv.DictReader(io.StringIO(timed.fetch("nodes.csv").text))
    assert column(rows, "hostname") == ["'1e5", "e001"]


def test_a_serial_that_cannot_select_events_cannot_leave_them_out_either(timed, node):
    report = node.report()
    del report["devices"][0]["uuid"]
    report["devices"][0]["id"] = "pci-0000:01:00.0"
    timed.post(report)
    for wanted in (Card(1).serial, f"!{Card(1).serial}"):
        assert "give pci-0000:01:00.0" in timed.fetch("events", device=wanted, status=400).error


def test_machines_whose_firmware_names_no_product_are_not_compared(collector, scan):
    for name, changes in [("a", ()), ("b", ()), ("c", OLD)]:
        dmi = {"product": "To Be Filled By O.E.M."}
        collector.post(cloned(scan("h100", *changes), name, dmi=dmi))
    assert collector.items("outliers") == []


def test_without_a_majority_nobody_is_an_outlier(collector, scan):
    collector.post(cloned(scan("h100"), "new"))
    collector.post(cloned(scan("h100", *OLD), "old"))
    assert collector.items("outliers") == []


def test_csv_agrees_with_json(fleet):
    rows = list(csv.DictReader(io.StringIO(fleet.fetch("devices.csv").text)))
    for row, device in zip(rows, fleet.items("devices"), strict=True):
        for key in ("node", "id", "name", "serial", "state", "driver", "memory_bytes"):
            assert row[key] == str(device[key] or "")
        for key in ("part_number", "slot", "chassis_serial", "first_seen"):
            assert row[key] == (device[key] or "")
    assert (
        list(rows[0])[17:]
        == "last_seen part_number slot chassis_serial labels first_seen service".split()
    )
    assert {row["labels"] for row in rows} == {"", "rack=b12"}


@pytest.mark.parametrize("route", ["nodes", "events", "incidents"])
def test_the_other_lists_are_csv_too(fleet, route):
    rows = list(csv.DictReader(io.StringIO(fleet.fetch(f"{route}.csv", node="!h1").text)))
    assert rows
    for row, item in zip(rows, fleet.items(route, node="!h1"), strict=True):
        plain = {key for key in row.keys() - {"address"} if type(item.get(key)) in (str, int)}
        assert len(plain) >= 6 and all(row[key] == str(item[key]) for key in plain)


def test_slurm_files_are_those_of_the_command_and_keep_a_sick_node(collector, scan, tmp_path):
    files = []
    for name in ("gpu001", "gpu002", "gpu003"):
        files.append(tmp_path / name)
        files[-1].write_text(json.dumps(cloned(scan("h100"), name)))
        collector.send(files[-1].read_text())
    sources = [word for file in files for word in ("--from", file)]
    wanted = {
        "gres.conf": gpuinv("--config", "/dev/null", *sources, "slurm", "gres").stdout,
        "nodes.conf": gpuinv("--config", "/dev/null", *sources, "slurm", "node").stdout,
    }
    assert {name: collector.fetch("slurm", name).text for name in wanted} == wanted

    collector.post(cloned(scan("h100", *LOST), "gpu002"))
    collector.post(cloned(scan("h100", *LOST), "gpu004"))
    collector.stop().start()
    for name, text in wanted.items():
        assert "NodeName=gpu[001-003] " in text
        notes = collector.fetch("slurm", name).text.removeprefix(text)
        assert re.fullmatch(
            "# gpu002 is as it was last described: .*\n# gpu004 is left .*\n", notes
        )


def test_metrics(fleet):
    lines = fleet.request("GET", "/metrics").text.splitlines()
    assert {
        'gpuinv_fleet_nodes{state="ok"} 7',
        'gpuinv_fleet_gpus{vendor="nvidia",model="Tesla T4",state="ok"} 1',
        'gpuinv_fleet_node_attention{node="lost",state="critical"} 1',
        'gpuinv_collector_reports_total{outcome="stored"} 9',
    } <= set(lines)


def test_a_node_named_like_a_path_is_found(collector, scan):
    collector.post(reissued(scan("h100"), hostname="rack 1/é?#%41"))
    assert collector.get("nodes", "rack 1/é?#%41", "summary")["gpus"] == 1


def test_other_routes_and_methods(fleet):
    assert "openapi.yaml" in fleet.fetch("gpus", status=404).error
    assert fleet.request("PUT", "/api/v1/nodes/h1", status=405).headers["Allow"] == "GET, DELETE"
    assert fleet.request("HEAD", "/api/v1/nodes").body == b""
    fleet.request("GET", "/assets/..%2f..%2fREADME.md", status=404)


def test_the_description_names_exactly_the_routes():
    source = (ROOT / "collector/api/routes.cpp").read_text()
    served = set(re.findall(r'\{"([A-Z]+)", "(/.*?)"', source))
    described = {
        (method.upper(), re.sub(r"\{\w+\}", "*", path))
        for path, item in description()["paths"].items()
        for method in item.keys() - {"parameters"}
    }
    assert served - {("GET", "/"), ("GET", "/assets/*")} == described


@pytest.mark.parametrize("path", [p for p, item in description()["paths"].items() if "get" in item])
def test_a_route_takes_exactly_the_described_parameters(fleet, path):
    parameters = description()["paths"][path]["get"].get("parameters", [])
    number = fleet.items("nodes", "h1", "inventories")[0]["id"]
    path = path.format(hostname="h1", id=number, device=fleet.items("devices", node="h1")[0]["id"])
    status = 404 if path.endswith("topology.conf") else 200  # This fleet has no clique.
    fleet.request("GET", path, status=status)
    for one in parameters:
        query = urlencode({one["name"]: one.get("example", "")})
        fleet.request("GET", f"{path}?{query}", status=status)
    if parameters:
        taken = fleet.request("GET", f"{path}?x=1", status=400).error.split("takes ")[1]
        assert taken.split(", ") == sorted(one["name"] for one in parameters)


def test_a_long_file_comes_whole_and_a_reader_who_stalls_holds_up_nothing(timed, clock):
    for number in range(12):
        cards = [Card(1000 * number + slot) for slot in range(90)]
        timed.post(Node(f"gpu{number}", cards, clock).report())
    with timed.connect() as stalled, timed.connect() as plain:
        for client in (stalled, plain):
            client.sendall(b"GET /api/v1/devices.csv HTTP/1.0\r\n\r\n")
        body = plain.makefile("rb").read().partition(b"\r\n\r\n")[2]
        assert body == timed.fetch("devices.csv").body and body.count(b"\n") == 1081
        timed.stop()
