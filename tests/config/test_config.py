import json
import os

import pytest

from support.inventories import assert_fields
from support.kernel import log, xid
from support.programs import BUILD, GPUINV, run


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_name_and_labels_from_a_file_as_other_systems_save_it(machine, tmp_path, end):
    config = tmp_path / "config.yaml"
    config.write_text(
        "\ufeff# Ours\nnode_name: gpu017\nlabels:\n  rack: 012\nignore:\n", "utf-8", newline=end
    )
    node = machine("no-gpu").inventory("--config", config)["node"]
    assert_fields(node, {"hostname": "gpu017", "labels": {"rack": "012"}})


@pytest.mark.parametrize(
    "line, cause",
    [
        ("expect_gpu: 8", "expect_gpu"),
        ("expect_gpus: eight", "expect_gpus"),
        ("expect_gpus: -1", "expect_gpus"),
        ("timeout: soon", "'soon' is not a duration"),
        ("ignore: [persistance_off]", "persistance_off"),
        ("labels: [a]", "labels"),
        ("node_name: again", "node_name"),
        ("wake: maybe", "wake"),
        ("labels: {a: b}}", "not valid YAML"),
        ("\twake: true", "not tabs"),
    ],
)
def test_a_fault_is_refused_with_file_line_and_key(machine, tmp_path, line, cause):
    config = tmp_path / "config.yaml"
    config.write_text(f"node_name: gpu017\n{line}\n")
    result = machine("no-gpu").run("--config", config, status=1)
    assert f"{config}:2: " in result.stderr and cause in result.stderr


@pytest.mark.parametrize("text", [",wake: true", "{wake: true},"])
def test_a_stray_comma_is_refused(machine, tmp_path, text):
    (tmp_path / "config.yaml").write_text(text)
    assert "comma" in machine("no-gpu").run("--config", tmp_path / "config.yaml", status=1).stderr


def test_all_faults_come_at_once_with_what_may_have_been_meant(machine, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(
        """expect_gpu: 8
ignore: [persistance_off, nothing_like_it]
slurm: {shard: 2, reserve_memory: lots}
profiles:
  - {nodes: "gpu[9-1]", driver: "~>5", pcie: fast}"""
    )
    lines = machine("no-gpu").run("--config", config, status=1).stderr.splitlines()
    assert [line.split(":")[2] for line in lines] == list("12233555")
    for position, word in (0, "expect_gpus"), (1, "persistence_off"), (3, "shards"):
        assert f"did you mean '{word}'?" in lines[position]


@pytest.mark.parametrize(
    "line",
    [
        "intervall: 5m",
        "interval: soon",
        "collectors: [{urll: x}]",
        "server: {lisen: x}",
        "sever: {}",
    ],
)
def test_a_fault_in_another_programs_keys_only_warns(machine, tmp_path, line):
    config = tmp_path / "config.yaml"
    config.write_text(f"{line}\nexpect_gpus: 1\n")
    result = machine("no-gpu").run("check", "--config", config, status=2)
    assert "too_few_gpus" in result.stdout and f"warning: {config}:1: " in result.stderr
    for program in "gpuinv-agent", "gpuinv-collector":
        run(BUILD / "bin" / program, "--check-config", "--config", config, status=1)


@pytest.mark.parametrize("program", ["gpuinv-agent", "gpuinv-collector"])
def test_a_mistyped_code_is_refused(tmp_path, program):
    (tmp_path / "config.yaml").write_text("ignore: [slower_than_peers, slower_then_peers]")
    flags = "--check-config", "--config", tmp_path / "config.yaml"
    (fault,) = run(BUILD / "bin" / program, *flags, status=1).stderr.splitlines()
    assert "ignore[1]" in fault and "slower_then_peers" in fault


def test_drop_ins_add_to_lists_and_mappings_and_replace_single_values(machine, tmp_path):
    (tmp_path / "config.d").mkdir()
    for name, text in {
        "config.yaml": "node_name: a\nlabels: {rack: 1, row: 1}\nignore: [persistence_off]",
        "config.d/10.yaml": "node_name: b\nlabels: {row: 2}\nignore: [too_few_gpus]",
        "config.d/20.yml": "node_name: c\nexpect_gpus: 2",
        "config.d/30.yaml.rpmsave": "node_name: d",
        "config.d/40.yaml": "# nothing yet",
    }.items():
        (tmp_path / name).write_text(text)
    node = machine("h100", "[gpu0]", "nvml.PersistenceMode = 0")
    inventory = node.inventory("--config", tmp_path / "config.yaml")
    assert_fields(inventory["node"], {"hostname": "c", "labels": {"rack": "1", "row": "2"}})
    assert inventory["findings"] == [] and len(inventory["ignored_findings"]) == 2
    (tmp_path / "config.d/10.yaml").write_text("\nwake: maybe")
    assert (
        "config.d/10.yaml:2: wake"
        in node.run("--config", tmp_path / "config.yaml", status=1).stderr
    )


def test_a_file_that_the_user_may_not_read_is_passed_over(machine, tmp_path):
    saved = machine("no-gpu").save()
    (tmp_path / "config.d").mkdir()
    (tmp_path / "config.yaml").write_text("expect: good.json")
    for name in "config.d/secret.yaml", "good.json":
        (tmp_path / name).touch(0)
    unprivileged = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    result = run(
        *unprivileged, GPUINV, "check", "--from", saved, "--config", tmp_path / "config.yaml"
    )
    assert result.stderr.count("Permission denied; going on without it") == 2


def test_check_config_names_all_that_is_missing_or_skips_the_files(tmp_path):
    def check(program, *flags, status):
        words = "--check-config", "--config", tmp_path / "config.yaml"
        return run(BUILD / "bin" / program, *words, *flags, status=status).stderr

    text = """collectors: [{url: "https://c.example.org%s", token_file: token}]
files: [{format: json, path: a, on_change: [no-such-program]}]
server: {read_token_file: readers}"""
    (tmp_path / "config.yaml").write_text(text % "")
    faults = check("gpuinv-agent", status=1).splitlines()
    assert len(faults) == 3 and "collectors[0].url: has no path" in faults[0]
    assert "config.yaml:2: files[0].on_change: there is no program 'no-such-program'" in faults[2]
    assert "readers" in check("gpuinv-collector", status=1)
    check("gpuinv-agent", "--skip-files", status=1)
    (tmp_path / "config.yaml").write_text(text % "/api/v1/inventories")
    for program in "gpuinv-agent", "gpuinv-collector":
        assert check(program, "--skip-files", status=0) == ""
    assert os.listdir(tmp_path) == ["config.yaml"]


def judged(machine, tmp_path, text, *flags, status):
    (tmp_path / "config.yaml").write_text(text)
    node = machine("mixed", "[gpu1]", "width = 4")
    log(node, xid(63, address="0000:3b:00"))
    result = node.run(
        "check", "--json", "--config", tmp_path / "config.yaml", *flags, status=status
    )
    return {
        finding["code"]: finding["message"] for finding in json.loads(result.stdout)["findings"]
    }


@pytest.mark.parametrize("flags", [[], ["--fail-on", "critical"]])
@pytest.mark.parametrize(
    "text, cause, still_found",
    [
        ("expect_gpu: 8\nexpect_gpus: 4", "expect_gpu: unknown key", "too_few_gpus"),
        ("expect_gpus: 4\nexpect_gpus: 2", "is set twice", "too_few_gpus"),
        ("faults: {severity: {xid: {63: critical, 64: bad}}}", "xid.64", "gpu_fault"),
        ("profiles: [{nodes: 'gpu*', gpus: 4, pcie: fast}]", "pcie", "too_few_gpus"),
        ("profiles: [{gpus: 4, drivr: 580}]", "did you mean 'driver'", "too_few_gpus"),
        ("profiles: [7, {gpus: 4}]", "must be a mapping", "too_few_gpus"),
    ],
)
def test_check_names_a_mistake_and_judges_by_the_other_keys(
    machine, tmp_path, text, cause, still_found, flags
):
    findings = judged(machine, tmp_path, text, *flags, status=2)
    assert cause in findings["config_mistake"] and still_found in findings


def test_the_other_entries_of_a_list_hold(machine, tmp_path):
    findings = judged(machine, tmp_path, "ignore: [narow, pcie_link_narrow]", status=1)
    assert "config_mistake" in findings and "pcie_link_narrow" not in findings


@pytest.mark.parametrize("nodes", ["node: big1", "hosts: big1", "nodes: 'big[1-'", "nodes: ['[']"])
def test_a_profile_that_has_lost_its_nodes_is_not_for_all(machine, tmp_path, nodes):
    findings = judged(machine, tmp_path, f"profiles: [{{{nodes}, gpus: 8}}]", status=1)
    assert "config_mistake" in findings and "too_few_gpus" not in findings


def test_a_file_that_is_no_yaml_or_is_missing_costs_only_itself(machine, tmp_path):
    (tmp_path / "config.d").mkdir()
    (tmp_path / "config.d/gpus.yaml").write_text("expect_gpus: 4\nexpect: missing.json")
    findings = judged(machine, tmp_path, "labels: {a: b}}", status=2)
    assert {"config_mistake", "expect_unreadable", "too_few_gpus"} <= set(findings)
