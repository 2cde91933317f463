import re

import pytest

from support.golden import assert_golden
from support.hostile import HOSTILE_TEXTS, with_text_everywhere

WORD = r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?"
MIXED = "--gfd", "--mig-strategy", "mixed"
SINGLE = "--gfd", "--mig-strategy", "single"


def labels(node, *flags, **options):
    """By name. Each line is held to Kubernetes's rules."""
    namespace = "nvidia.com" if "--gfd" in flags else "gpuinv.feature.node.kubernetes.io"
    lines = node.run("labels", *flags, **options).stdout.splitlines()
    found = dict(re.fullmatch(f"{namespace}/({WORD})=({WORD}|)", line).groups() for line in lines)
    assert len(found) == len(lines)
    return found


@pytest.mark.parametrize("name", ["h100x8", "mixed", "mig", "mi300x-cpx", "intel", "no-gpu"])
def test_golden(machine, name):
    assert_golden(f"labels/{name}.txt", machine(name).run("labels").stdout)


@pytest.mark.parametrize("name, flags", [("h100x8", ["--gfd"]), ("mig", MIXED)])
def test_golden_gfd(machine, name, flags):
    node = machine(name)
    assert_golden(f"labels/gfd-{name}.txt", node.run("labels", *flags).stdout)
    assert node.started() == ["nvml"]


def test_a_lost_gpu_is_installed_but_not_counted(machine):
    node = machine("h100x8", "[gpu2]", "nvml.fault = 15")
    got = labels(node)
    assert (got["installed"], got["count"], got["health"]) == ("8", "7", "critical")
    assert got["finding.device_lost"] == "critical"
    assert labels(node, "--gfd")["gpu.count"] == "7"


def test_a_blind_scan_is_not_an_empty_node(machine):
    node = machine("h100x8", "[nvidia]", "nvml.init = error 18")
    got = labels(node)
    assert (got["present"], got["installed"], got["health"]) == ("true", "8", "critical")
    assert "count" not in got
    assert "NVML did not answer" in node.run("labels", "--gfd", status=1).stderr


def test_a_sleeping_gpu_is_no_fault_but_is_not_counted(machine):
    got = labels(machine("h100", "[gpu0]", "power = suspended"))
    assert got["health"] == "ok" and "count" not in got


def test_gfd_names_the_most_numerous_model(machine):
    node = machine("mixed", "[gpu1]", "address = 0000:05:00.0")
    got = labels(node, "--gfd")
    assert (got["gpu.product"], got["gpu.count"]) == ("NVIDIA-A100-SXM4-40GB", "2")
    assert "one model alone" in node.run("labels", "--gfd").stderr


def test_gfd_single_needs_one_profile_on_every_gpu(machine):
    node = machine("mig")
    got = labels(node, *SINGLE)
    assert (got["gpu.product"], got["gpu.count"]) == ("NVIDIA-A100-SXM4-40GB-MIG-INVALID", "0")
    node.change("[gpu0]", "mig = 3g.20gb 3g.20gb", "[gpu1]", "mig = 3g.20gb")
    got = labels(node, *SINGLE)
    assert got["gpu.product"] == "NVIDIA-A100-SXM4-40GB-MIG-3g.20gb"
    assert (got["gpu.count"], got["gpu.memory"], got["gpu.slices.gi"]) == ("3", "20096", "3")


def test_gfd_has_nothing_to_say_of_other_vendors(machine):
    assert labels(machine("mi210x4"), "--gfd") == {}


def test_names_are_cleaned_as_gfd_cleans_them(machine):
    node = machine("h100", "[gpu0]", "name = NVIDIA TITAN X (Pascal)")
    assert labels(node, "--gfd")["gpu.product"] == labels(node)["model"] == "NVIDIA-TITAN-X-Pascal"


def test_long_names_stay_distinct(machine):
    name = "name = " + "a" * 40 + "{}" + "z" * 40
    got = labels(machine("mixed", "[gpu0]", name.format(1), "[gpu2]", name.format(2)))
    assert [count for key, count in got.items() if key.startswith("model.")] == ["1"] * 3


@pytest.mark.parametrize("flags", [(), MIXED, SINGLE])
def test_hostile_text_gives_legal_labels(machine, flags):
    node = machine("mig")
    inventory = node.inventory()
    for text in HOSTILE_TEXTS.values():
        got = labels(node, *flags, "--from", "-", input=with_text_everywhere(inventory, text))
        assert len(got) > 10 and "Injected" not in got


def test_the_expiry_comes_first_and_counts_from_the_scan(machine, tmp_path):
    node = machine("no-gpu")
    saved = re.sub('(?<="collected_at": ")[^"]+', "2026-01-31T23:50:00Z", node.save().read_text())
    (tmp_path / "config.yaml").write_text("kubernetes: {expire_after: 15m}")
    for flags in ("--expire-after", "15m"), ("--config", tmp_path / "config.yaml"):
        text = node.run("labels", *flags, "--from", "-", input=saved).stdout
        assert text.startswith("# +expiry-time=2026-02-01T00:05:00Z\ngpuinv.")


def test_a_strategy_needs_gfd(machine):
    assert "--gfd" in machine("no-gpu").run("labels", "--mig-strategy", "mixed", status=2).stderr


def test_gfd_counts_no_instance_of_an_excluded_card(machine, tmp_path):
    (tmp_path / "config.yaml").write_text("exclude: ['07:00.0']")
    got = labels(machine("mig"), *MIXED, "--config", tmp_path / "config.yaml")
    assert got["gpu.count"] == "1" and not [name for name in got if name.startswith("mig-")]
