"""What a group of nodes must be."""

import json
import re

import pytest

from support.collector import Collector, cloned
from support.machine import MACHINES, Machine
from support.programs import gpuinv


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    lines = "[host]", "memory_kib = 1048576000", "[nvidia]", "version = 580.65.06"
    return Machine(tmp_path_factory.mktemp("machine"), "h100", lines).save()


@pytest.fixture
def findings(saved, tmp_path):
    def under(config, *flags, status=None):
        (tmp_path / "config.yaml").write_text(config)
        words = "--json", "--from", saved, "--config", tmp_path / "config.yaml"
        return json.loads(gpuinv("check", *words, *flags, status=status).stdout)["findings"]

    return under


@pytest.mark.parametrize(
    "keys",
    [
        "gpus: 1, model: h100 80gb, gpu_memory: 79GiB, memory: 1000GiB, cpus: 2",
        "model: [A100, H100], ecc: true, mig: false, pcie: Gen4 x8, power_limit: 700W",
        "driver: 580, lifetime_errors: 0, remapped_rows: 0, kernel: '>=3.10'",
        "pcie: GEN 4  x 8, power_limit: 699.5 w",
        "pcie: x16, adapters: 0x400 Gbps",
        "driver: 580.65.6",
        'driver: ["570.133.20", ">=580.9"]',
        'driver: ">570, <=580"',
    ],
)
def test_a_node_that_fits(findings, keys):
    assert findings(f"profiles: [{{{keys}}}]", status=0) == []


def test_a_size_is_met_as_it_is_shown_and_bounds_must_leave_a_version(saved, tmp_path):
    def check(keys, status):
        (tmp_path / "config.yaml").write_text(f"profiles: [{{{keys}}}]")
        words = "--from", "-", "--config", tmp_path / "config.yaml"
        return gpuinv("check", *words, input=json.dumps(inventory), status=status)

    inventory = json.loads(saved.read_text())
    inventory["devices"][0]["memory_bytes"] = 183_359 << 20  # Shown as 179.1 GiB.
    check("gpu_memory: 179.1GiB", 0)
    check("gpu_memory: 179.07GiB", 1)
    result = check('driver: "<550, >=580"', None)
    assert "no version is all of" in result.stdout + result.stderr


@pytest.mark.parametrize(
    "older, bios, newer",
    [
        ("U32 v2.68", "U32 v2.72", "U32 v2.100"),
        ("N23ET54W (1.29 )", "N23ET55W (1.30 )", "N23ET56W (1.31 )"),
        ("-[IVE156L-2.61]-", "-[IVE160M-2.70]-", "-[IVE164L-2.80]-"),
    ],
)
def test_a_bios_is_named_as_its_maker_writes_it(saved, tmp_path, older, bios, newer):
    def run(version, *words):
        inventory = json.loads(saved.read_text())
        inventory["node"]["dmi"]["bios_version"] = version
        return gpuinv(*words, "--from", "-", input=json.dumps(inventory), status=None)

    def statuses():
        return [run(one, "check", "--config", config).returncode for one in (older, bios, newer)]

    config = tmp_path / "config.yaml"
    config.write_text(run(bios, "profile").stdout)
    assert f'bios: "{bios}"' in config.read_text()
    assert statuses() == [1, 0, 1]
    config.write_text(f"profiles: [{{bios: '>={bios}'}}]")
    assert statuses() == [1, 0, 0]


@pytest.mark.parametrize("keys", ["bios: '>=2.4 <3'", "bios: 'U32 v2.*'", "driver: 570 580"])
def test_what_only_looks_like_a_version_with_spaces_is_refused(findings, keys):
    (finding,) = findings(f"profiles: [{{{keys}}}]", status=1)
    assert finding["code"] == "config_mistake" and "is no version" in finding["message"]


@pytest.mark.parametrize(
    "keys, message",
    [
        ("model: H10", "the model is NVIDIA H100 80GB HBM3 instead of H10"),
        ("gpu_memory: 94GiB", "its memory is 79.6 GiB instead of at least 94 GiB"),
        ("memory: 2000GiB", "memory is 1000 GiB instead of at least 2000 GiB"),
        ("cpus: 999", "instead of at least 999"),
        ('driver: [570.133.20, ">=580.105"]', "580.65.06 instead of 570.133.20 or >=580.105"),
        ("driver: 58", "580.65.06 instead of 58"),
        ('vbios: ">=FF.00"', "instead of >=FF.00"),
        ('kernel: ">=99.1"', "instead of >=99.1"),
        ("bios: 99.9", "instead of 99.9"),
        ("ecc: false", "ECC is on instead of off"),
        ("mig: true", "MIG is off instead of on"),
        ("pcie: Gen6 x32", "is 5 instead of at least 6; the number of PCIe lanes is 16 instead"),
        ("nvlinks: 19", "instead of at least 19"),
        ("power_limit: 1000", "is 700 W instead of at least 1000 W"),
    ],
)
def test_a_mismatch_warns_with_both_values(findings, keys, message):
    (finding,) = findings(f"profiles: [{{name: hgx, nodes: GPU*, {keys}}}]", status=1)
    assert finding["code"] == "profile_mismatch"
    assert message in finding["message"] and finding["message"].endswith("(profile hgx)")


def test_too_few_gpus_is_critical_by_the_first_profile_that_has_the_node(findings):
    config = """expect_gpus: 4
profiles: [{nodes: cpu1, gpus: 0}, {nodes: 'gpu[001-2]', gpus: 2}, {gpus: 1}]"""
    (finding,) = findings(config, status=2)
    assert finding["message"] == "found 1 GPU, but expected 2 (profile 2)"
    assert findings(config, "--expect-gpus", "1", status=0) == []


def test_every_profile_that_has_the_node_applies(findings):
    config = "profiles: [{gpus: 1, driver: '>=590'}, {name: hgx, nodes: 'gpu[001-2]', gpus: 2}]"
    assert [finding["message"] for finding in findings(config, status=2)] == [
        "found 1 GPU, but expected 2 (profile hgx)",
        "the driver is 580.65.06 instead of >=590 (profile 1)",
    ]


def test_a_profile_makes_an_exception_only_of_the_keys_that_it_sets(findings):
    config = "profiles: [{nodes: gpu001, gpus: 1}, {gpus: 8, driver: '>=590'}]"
    assert [finding["code"] for finding in findings(config, status=1)] == ["profile_mismatch"]


@pytest.mark.parametrize("nodes", ["gpu[002-009]", "gpu01", "gpu[01-32]"])
def test_the_verdict_says_that_no_profile_applies(findings, nodes):
    (finding,) = findings(f"profiles: [{{nodes: '{nodes}', gpus: 8}}]", status=0)
    assert (finding["code"], finding["severity"]) == ("no_profile", "info")


def test_the_first_line_says_so_too(saved, tmp_path):
    (tmp_path / "config.yaml").write_text("profiles: [{nodes: other, gpus: 8}]")
    text = gpuinv("check", "--from", saved, "--config", tmp_path / "config.yaml").stdout
    assert text.startswith("OK: 1 GPU, no fault found; no profile applies\n")


def test_a_live_check_asks_for_what_the_profile_needs(machine, tmp_path):
    (tmp_path / "config.yaml").write_text("profiles: [{lifetime_errors: 11, remapped_rows: 6}]")
    worn = machine(
        "h100", "[gpu0]", "nvml.AggregateEccErrors.1 = 12", "nvml.RemappedRows = 3 4 0 0"
    )
    words = worn.run(
        "check", "--quick", "--config", tmp_path / "config.yaml", status=1
    ).stdout.split()
    assert "12 instead of at most 11" in " ".join(words) and "7 instead of at most 6" in " ".join(
        words
    )
    (tmp_path / "config.yaml").write_text("profiles: [{power_limit: 800W, pcie: Gen6}]")
    text = (
        machine("h100")
        .run("check", "--quick", "--config", tmp_path / "config.yaml", status=1)
        .stdout
    )
    assert "power limit is 700 W" in text and "generation is 5" in text


@pytest.mark.parametrize("name", sorted(file.stem for file in MACHINES.glob("*.ini")))
def test_a_node_meets_its_own_profile(machine, tmp_path, name):
    node = machine(name)
    node.run("profile", "-o", tmp_path / "config.yaml")
    inventory = node.inventory("--config", tmp_path / "config.yaml")
    assert not {"profile_mismatch", "too_few_gpus"} & {f["code"] for f in inventory["findings"]}


def test_the_profile_of_a_good_node_catches_a_lesser_one(machine, tmp_path):
    config = tmp_path / "config.yaml"
    machine("h100x8").run("profile", "--nodes", "gpu[001-032]", "-o", config)
    lesser = machine("h100x8", "[gpu7]", "present = no", "[gpus]", "nvlinks = switch*12")
    text = " ".join(lesser.run("check", "--config", config, status=2).stdout.split())
    assert "expected 8 (profile h100x8)" in text and "NVLinks is 12 instead of at least 18" in text


def test_adapters_are_counted_at_their_rate(machine, tmp_path):
    config = tmp_path / "config.yaml"
    machine("rails").run("profile", "-o", config)
    assert "adapters: 4 x 400Gb/s" in config.read_text()
    slow = machine("rails", "[adapter1]", "gbps = 200")
    text = " ".join(slow.run("check", "--config", config, status=None).stdout.split())
    assert "the number of adapters at 400 Gb/s is 3 instead of at least 4" in text
    config.write_text("profiles: [{adapters: 7}]")
    text = " ".join(slow.run("check", "--config", config, status=None).stdout.split())
    assert "the number of adapters is 6 instead of at least 7" in text


def test_the_collector_shows_what_is_left_of_a_driver_upgrade(saved, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("profiles: [{nodes: 'n[1-2]', driver: '>=580.105'}]")
    collector = Collector(tmp_path, "--config", config).start()
    try:
        old = json.loads(saved.read_text())
        new = json.loads(saved.read_text().replace("580.65.06", "580.105.08"))
        for name in "n1", "n2", "other":
            collector.post(cloned(old, name))
        assert collector.hostnames(finding="profile_mismatch") == ["n1", "n2"]
        assert collector.hostnames(state="warning") == ["n1", "n2"]
        collector.post(cloned(new, "n1"))
        assert collector.hostnames(finding="profile_mismatch") == ["n2"]

        config.write_text("profiles: [{driver: 580}]")
        collector.reload()
        collector.post(cloned(old, "n2"))
        assert collector.hostnames(finding="profile_mismatch") == []
    finally:
        collector.stop()


@pytest.mark.parametrize("ignore", ["profile_mismatch", "profile_mismatch, pcie_link_narrow"])
def test_the_collector_accepts_only_what_its_profiles_find(machine, tmp_path, ignore):
    config = tmp_path / "config.yaml"
    config.write_text(f"profiles: [{{nodes: n1, driver: 470}}]\nignore: [{ignore}]")
    node = machine("rails", "[adapter0]", "width = 8", "[adapter1]", "width = 8")
    report = json.loads(node.run("--json", "--ignore", "pcie_link_narrow@mlx5_0").stdout)
    assert len(report["findings"]) == len(report["ignored_findings"]) == 1
    collector = Collector(tmp_path, "--config", config).start()
    try:
        for name in "n1", "other":
            collector.post(cloned(report, name))
        assert collector.hostnames(finding="profile_mismatch") == []
        assert collector.hostnames(finding="pcie_link_narrow") == ["n1", "other"]
    finally:
        collector.stop()


@pytest.mark.parametrize("ignore", ["", "device_excluded"])
def test_no_profile_is_held_against_a_card_that_its_node_excludes(machine, tmp_path, ignore):
    own, config = tmp_path / "node.yaml", tmp_path / "config.yaml"
    own.write_text(f"exclude: [T4]\nignore: [{ignore}]")
    config.write_text("profiles: [{model: A100}]")
    saved = machine("mixed").save("node.json", "--quick", "--config", own)
    gpuinv("check", "--from", saved, "--config", config)
    collector = Collector(tmp_path, "--config", config).start()
    try:
        collector.post(cloned(json.loads(saved.read_text()), "n1"))
        assert collector.hostnames(state="ok") == ["n1"]
    finally:
        collector.stop()


def test_the_driver_of_an_excluded_card_is_no_mismatch(machine, tmp_path):
    node = machine("h100", "[gpu1]", "model = mi210", "address = 0000:c1:00.0", "render = 128")
    node.change("[files]", "sys/module/amdgpu/version = 6.10.5")
    config = tmp_path / "config.yaml"
    config.write_text("profiles: [{driver: '>=550'}]")
    assert "6.10.5" in node.run("check", "--quick", "--config", config, status=1).stdout
    config.write_text("profiles: [{driver: '>=550'}]\nexclude: ['c1:00.0']")
    for source in ["--quick"], ["--from", node.save()]:
        node.run("check", *source, "--config", config)


def test_the_collectors_profile_adds_to_the_nodes_verdict(machine, tmp_path):
    own, config = tmp_path / "own.yaml", tmp_path / "config.yaml"
    own.write_text("expect_gpus: 2\nprofiles: [{name: own, ecc: false}]")
    config.write_text("profiles: [{name: own, ecc: false}, {name: fleet, gpus: 1, driver: 470}]")
    report = json.loads(machine("h100").run("--json", "--config", own).stdout)
    collector = Collector(tmp_path, "--config", config).start()
    try:
        collector.post(report)
        assert collector.hostnames(state="critical", finding="too_few_gpus") == ["gpu001"]
        mismatches = collector.items("incidents", code="profile_mismatch")
    finally:
        collector.stop()
    assert sorted(re.findall(r"profile (\w+)", str(mismatches))) == ["fleet", "own"]
