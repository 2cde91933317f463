"""gpuinv slurm --from with many inventories."""

import json
import random
import re

import pytest

from support.golden import assert_golden
from support.programs import gpuinv


@pytest.fixture
def save(tmp_path):
    def save(inventory, *names):
        for name in names:
            inventory["node"]["hostname"] = name
            (tmp_path / f"{name}.json").write_text(json.dumps(inventory))

    return save


def slurm(file, *sources, **options):
    return gpuinv("--config", "/dev/null", "slurm", file, "--from", *sources, **options)


def expand(hostlist):
    """As Slurm does: a range is padded to the width of its lower bound."""
    for prefix, ranges in re.findall(r"([^,\[]+)(?:\[(.*?)\])?", hostlist):
        if not ranges:
            yield prefix
        for low, high in re.findall(r"(\d+)(?:-(\d+))?", ranges):
            yield from (f"{prefix}{n:0{len(low)}}" for n in range(int(low), int(high or low) + 1))


def test_golden(machine, save, tmp_path):
    save(machine("mi210x4").inventory(), "mi9", "mi10.example.org")
    save(machine("mig").inventory(), "mig1", "mig2")
    save(machine("no-gpu").inventory(), "login")
    save(machine("h100").inventory(), "gpu001", "gpu002", "gpu003", "gpu007")
    text = slurm("gres", tmp_path).stdout + slurm("node", tmp_path).stdout
    assert_golden("slurm/fleet.conf", text)
    assert text.endswith(slurm("node", *sorted(tmp_path.iterdir(), reverse=True)).stdout)


def test_a_host_list_expands_to_exactly_its_nodes(machine, save, tmp_path):
    chance = random.Random(1)
    names = {
        f"{chance.choice(['n', 'r1n', 'a-'])}{chance.randrange(5, 15):0{chance.randrange(1, 4)}}"
        for _ in range(150)
    } | {"n", "n1-ib", "n099", "n99", "n100", "n12345678901234567890"}
    save(machine("no-gpu").inventory(), *names)
    (hostlist,) = re.findall(r"NodeName=(\S+)", slurm("node", tmp_path).stdout)
    assert sorted(expand(hostlist)) == sorted(names)
    assert len(hostlist) < len(",".join(names)) / 2


def test_nodes_that_differ_by_some_megabytes_share_the_least(machine, save, tmp_path):
    inventory = machine("no-gpu").inventory()
    for name, mib in ("n1", 100_010), ("n2", 100_000), ("n3", 200_000):
        inventory["node"]["memory_bytes"] = mib << 20
        save(inventory, name)
    lines = re.findall(r"NodeName=(\S+).* RealMemory=(\d+)", slurm("node", tmp_path).stdout)
    assert lines == [("n[1-2]", "98000"), ("n3", "196000")]


def test_two_models_of_one_type_on_different_nodes_are_warned_of(machine, save, tmp_path):
    save(machine("h100").inventory(), "a")
    save(machine("h100", "[gpu0]", "name = NVIDIA H100 PCIe").inventory(), "b")
    assert '"NVIDIA H100 PCIe" share the Type h100; slurm.types' in slurm("gres", tmp_path).stderr


def test_a_sick_node_is_named(machine, save, tmp_path):
    save(machine("h100").inventory(), "good")
    save(machine("h100", "[gpu0]", "nvml.fault = 15").inventory(), "sick")
    result = slurm("node", tmp_path, status=1)
    assert result.stdout == "" and "sick: 0000:00:06.0" in result.stderr
    assert slurm("node", tmp_path, "--skip-failed").stdout.count("Gres=") == 1


def test_what_is_no_fleet_is_refused(machine, save, tmp_path):
    assert "no .json file" in slurm("node", tmp_path, status=1).stderr
    save(machine("no-gpu").inventory(), "n1", "n1.example.org")
    assert "two inventories describe the node n1" in slurm("node", tmp_path, status=1).stderr
    assert "describes one node" in slurm("dynamic", tmp_path, status=2).stderr
    (tmp_path / "cut.json").write_text("{")
    assert "cut.json" in slurm("node", tmp_path, status=1).stderr
