"""gpuinv slurm for one node. tests/consumers tries the same files on a real Slurm."""

import json
import re

import pytest

from support.golden import assert_golden
from support.hostile import HOSTILE_TEXTS, with_text_everywhere
from support.machine import MACHINES
from support.programs import gpuinv

LOST = "[gpu2]", "nvml.fault = 15"


def values(text, key):
    return re.findall(rf"(?:^| ){key}=(\S+)", text, re.MULTILINE)


def gres(node, key, *flags):
    return values(node.run("slurm", "gres", *flags).stdout, key)


def line(node, key, *flags):
    (value,) = values(node.run("slurm", "node", *flags).stdout, key)
    return value


def from_inventory(inventory, *arguments, **options):
    flags = "--config", "/dev/null", "--from", "-"
    return gpuinv("slurm", *arguments, *flags, input=json.dumps(inventory), **options)


@pytest.mark.parametrize("name", sorted(file.stem for file in MACHINES.glob("*.ini")))
def test_a_saved_inventory_gives_the_live_nodes_bytes(machine, name):
    node = machine(name)
    saved = node.save()
    for command in "slurm gres", "slurm node", "condor -extra -dynamic", "labels --gfd":
        live = node.run(*command.split(), status=None)
        later = node.run(*command.split(), "--from", saved, status=live.returncode)
        assert later.stdout == live.stdout


@pytest.mark.parametrize("name", ["h100x8", "mixed", "mig", "mi210x4", "intel", "no-gpu"])
def test_golden(machine, name):
    node = machine(name)
    text = "".join(node.run("slurm", file).stdout for file in ("gres", "node", "dynamic"))
    assert_golden(f"slurm/{name}.conf", text)


def test_golden_static_mig(machine):
    result = machine("mig").run("slurm", "gres", "--static-mig")
    assert_golden("slurm/static-mig.conf", result.stdout)
    assert "ConstrainDevices=yes" in result.stderr


@pytest.mark.parametrize("name", ["h100", "mi210x4", "no-gpu"])
def test_no_compute_api_is_started(machine, name):
    node = machine(name)
    assert node.run("slurm", "gres").stderr == ""
    assert set(node.started()) <= {"nvml"}


TYPES = {
    "NVIDIA H100 80GB HBM3": "h100",
    "NVIDIA A100-SXM4-40GB": "a100",
    "NVIDIA A10": "a10",
    "NVIDIA L40S": "l40s",
    "NVIDIA GH200 480GB": "gh200",
    "Tesla V100-PCIE-32GB": "v100",
    "NVIDIA GeForce RTX 4090": "rtx_4090",
    "NVIDIA GeForce RTX 3080 Ti": "rtx_3080_ti",
    "NVIDIA RTX A6000": "rtx_a6000",
    "NVIDIA RTX 6000 Ada Generation": "rtx_6000_ada",
    "NVIDIA RTX PRO 6000 Blackwell Server Edition": "rtx_pro_6000",
    "NVIDIA TITAN X (Pascal)": "titan_x",
    "GRID A100D-40C": "a100d-40c",
    "AMD Instinct MI300X": "mi300x",
    "Radeon RX 7900 XTX": "rx_7900_xtx",
    "Intel(R) Data Center GPU Max 1550": "max_1550",
    "Intel(R) Arc(TM) A770 Graphics": "a770",
}


def test_a_type_is_a_short_part_of_the_name_that_autodetect_finds(machine):
    inventory = machine("h100").inventory()
    for model, expected in TYPES.items():
        inventory["devices"][0]["name"] = model
        assert values(from_inventory(inventory, "gres").stdout, "Type") == [expected]
        assert expected in model.lower().replace(" ", "_")


def test_models_that_share_a_type_are_named_until_a_setting_parts_them(machine, tmp_path):
    node = machine("mixed", "[gpu1]", "present = no", "[gpu2]", "name = NVIDIA A100-SXM4-80GB")
    result = node.run("slurm", "node")
    assert values(result.stdout, "Gres") == ["gpu:a100:2"]
    assert '40GB" and "NVIDIA A100-SXM4-80GB" share the Type a100; slurm.types' in result.stderr

    config = tmp_path / "config.yaml"
    config.write_text('slurm: {types: {"NVIDIA A100-SXM4-80GB": a100-sxm4-80gb}}')
    result = node.run("slurm", "node", "--config", config)
    assert values(result.stdout, "Gres") == ["gpu:a100:1,gpu:a100-sxm4-80gb:1"]
    assert "share" not in result.stderr
    flag = "--gpu-type", "NVIDIA A100-SXM4-80GB=big"
    assert gres(node, "Type", "--config", config, *flag) == ["a100", "big"]


def test_a_model_that_nothing_names_is_warned_of(machine):
    node = machine("radeon-890m", "[gpu0]", "platforms = -")
    assert 'no source names the model "amd 150e"' in node.run("slurm", "gres").stderr
    assert node.run("slurm", "gres", "--gpu-type", "amd 150e=strix").stderr == ""


def test_types_stand_in_the_order_of_the_bus(machine):
    result = machine("mixed", "[gpu1]", "address = 0000:05:00.0").run("slurm", "node")
    assert values(result.stdout, "Gres") == ["gpu:t4:1,gpu:a100:2"]
    assert "CUDA_DEVICE_ORDER=PCI_BUS_ID" in result.stderr


def test_alternating_models_keep_their_types_only_under_constrained_devices(machine):
    node = machine("mixed")
    assert "models alternate" in node.run("slurm", "gres").stderr
    result = node.run("slurm", "gres", "--constrained-devices")
    assert result.stderr == ""
    assert values(result.stdout, "Type") == ["a100", "a100", "t4"]
    assert values(result.stdout, "Links") == ["-1,12,0", "12,-1,0", "0,0,-1"]


def test_two_vendors_have_the_same_flags_on_every_line(machine):
    node = machine("h100", "[gpu1]", "model = mi210", "address = 0000:23:00.0", "render = 128")
    assert gres(node, "Flags") == ["nvidia_gpu_env,amd_gpu_env"] * 2
    assert "several vendors" in node.run("slurm", "gres").stderr


def test_amd_lines_follow_rocms_order(machine):
    node = machine("mi210x4", "[gpu0]", "address = 0000:d3:00.0")
    assert gres(node, "File")[0] == "/dev/dri/renderD129"


@pytest.mark.parametrize(
    "local_cpus, expected",
    [("9-10", ["0-7", "8-15"]), ("0-63", ["0-7", "0-31"]), ("0-15", [])],
    ids=["part of a socket", "all sockets", "two of four"],
)
def test_cores_are_one_whole_socket_or_all_or_on_no_line(machine, local_cpus, expected):
    changes = "[host]", "sockets = 4", "[gpu1]", f"sysfs.local_cpulist = {local_cpus}"
    assert gres(machine("mixed", *changes, "[gpu2]", "present = no"), "Cores") == expected


def test_real_memory(machine):
    node = machine("h100", "[host]", f"memory_kib = {100_000 * 1024 + 1023}")
    assert line(node, "RealMemory") == "98000"
    assert line(node, "RealMemory", "--reserve-memory", "8GiB") == "91808"
    assert line(node, "RealMemory", "--reserve-memory", "0MiB") == "100000"
    result = node.run("slurm", "node", "--reserve-memory", "1TiB", status=1)
    assert "leaves nothing" in result.stderr


def test_shards_are_counted_for_the_node(machine):
    node = machine("h100x8")
    assert line(node, "Gres", "--shards", "4") == "gpu:h100:8,shard:32"
    assert gres(node, "Count", "--shards", "4") == ["32"]


def test_autodetect_takes_no_type_that_it_would_not_find(machine):
    flags = "slurm", "node", "--gpu-type", "NVIDIA A100-SXM4-40GB MIG 1g.5gb=small"
    node = machine("mig")
    assert "only a part of 'nvidia_a100_1g.5gb'" in node.run(*flags, status=1).stderr
    assert "gpu:small:1" in node.run(*flags, "--static-mig").stdout


@pytest.mark.parametrize(
    "changes, cause",
    [
        (["[gpu1]", "driver = vfio-pci"], "it is bound to vfio-pci"),
        (["[gpu1]", "mig = on"], "MIG is on, with no instance"),
    ],
)
def test_a_gpu_that_is_set_aside_is_named_in_a_comment(machine, changes, cause):
    text = machine("h100x8", *changes).run("slurm", "gres").stdout
    assert f"\n# 0000:2a:00.0 is left out: {cause}\n" in text
    assert values(text, "Links")[1] == "0,-1,0,0,0,0,0"


@pytest.mark.parametrize(
    "changes, cause",
    [
        (LOST, "0000:3a:00.0: NVML gave"),
        (["[gpu2]", "driver = -"], "0000:3a:00.0: it is on the bus, but no driver"),
        (["[gpu2]", "nvml.RemappedRows = 1 1 0 1"], "0000:3a:00.0: "),
        (["[nvidia]", "nvml.init = error 18"], "(and 7 more)"),
        (["[gpu2]", "present = no"], "8"),
    ],
)
def test_a_failed_or_unknown_gpu_stops_the_command(machine, tmp_path, changes, cause):
    node = machine("h100x8", *changes)
    (tmp_path / "good").write_text("the last good file")
    for file in "gres", "node", "dynamic":
        result = node.run("slurm", file, "--expect-gpus", "8", "-o", tmp_path / "good", status=1)
        assert cause in result.stderr and "--skip-failed" in result.stderr
    assert (tmp_path / "good").read_text() == "the last good file"


def test_skipping_a_gpu_that_the_driver_still_counts_is_warned_of(machine):
    node = machine("h100x8", "[gpu2]", "nvml.RemappedRows = 1 1 0 1")
    result = node.run("slurm", "gres", "--skip-failed")
    assert len(values(result.stdout, "File")) == 7
    assert "the driver still counts 0000:3a:00.0" in result.stderr


def test_a_degraded_gpu_is_offered(machine):
    assert line(machine("h100x8", "[gpu2]", "width = 8"), "Gres") == "gpu:h100:8"


@pytest.mark.parametrize(
    "flags",
    [[], ["gres", "--gpu-type", "h100"], ["gres", "--gpu-type", "A=a b"], ["gres", "--shards=-1"]],
)
def test_wrong_usage(flags):
    assert gpuinv("slurm", *flags, "--config", "/dev/null", status=2).stdout == ""


@pytest.mark.parametrize("name", ["mig", "mi300x-cpx"])
def test_hostile_text_adds_no_line_or_key(machine, name):
    def keys(text):
        return [re.sub(r"=[\w.,:/+-]+", "", row) for row in text.split("\n") if row[:2] != "# "]

    node = machine(name, "[gpu9]", "model = h100", "address = 0000:c1:00.0", "nvml.fault = 15")
    inventory = node.inventory()
    for file in "gres", "node":
        flags = file, "--static-mig", "--skip-failed"
        clean = from_inventory(inventory, *flags).stdout
        for text in HOSTILE_TEXTS.values():
            got = from_inventory(json.loads(with_text_everywhere(inventory, text)), *flags).stdout
            assert keys(got) == keys(clean) and got.count("\n") == clean.count("\n")
            assert "\\\n" not in got


def test_a_hostile_host_name_or_device_file_is_refused(machine):
    inventory = machine("h100").inventory()
    inventory["node"]["hostname"] = "gpu[1-9] State=DOWN"
    assert "set node_name" in from_inventory(inventory, "node", status=1).stderr
    inventory["node"]["hostname"] = "gpu7.example.org"
    assert from_inventory(inventory, "node").stdout.startswith("NodeName=gpu7 ")
    inventory["devices"][0]["device_files"] = ["/dev/nvidia0 Count=9"]
    assert "device file" in from_inventory(inventory, "gres", status=1).stderr


def test_a_type_keeps_its_case_and_a_rule_for_no_model_warns(machine):
    node = machine("h100")
    assert line(node, "Gres", "--gpu-type", "NVIDIA H100 80GB HBM3=H100_80G") == "gpu:H100_80G:1"
    warning = node.run("slurm", "node", "--gpu-type", "H100=big").stderr
    assert 'big is for "H100", which no GPU here is; they are "NVIDIA H100 80GB HBM3"' in warning


def test_a_reserve_may_be_a_share(machine):
    node = machine("h100", "[host]", "memory_kib = 102400000")
    assert line(node, "RealMemory", "--reserve-memory", "5%") == "95000"
    assert line(node, "RealMemory", "--reserve-memory", "0.5 %") == "99500"
    node.run("slurm", "node", "--reserve-memory", "100%", status=2)


def test_features_and_keys_come_from_settings_and_labels(machine):
    inventory = machine("h100").inventory()
    inventory["node"]["labels"] = {"rack": "b 12\nGres=x", "weight": "7"}
    flags = "--feature", "ib,r_{rack},{row}", "--node-key", "weight={weight}0"
    text = from_inventory(inventory, "node", *flags).stdout
    assert text.endswith("vram_80gb,ib,r_b_12_Gres_x Weight=70\n")
    assert (
        "no whole number"
        in from_inventory(inventory, "node", "--node-key", "Weight={rack}", status=1).stderr
    )
    for wrong, cause in ("Wieght=1", "'Weight'"), ("Gres=a", "itself"), ("State=a b", "no value"):
        assert cause in from_inventory(inventory, "node", "--node-key", wrong, status=2).stderr


@pytest.mark.parametrize("name", ["gres", "node"])
def test_a_persons_file_is_kept_beside_the_new_one(machine, tmp_path, name):
    node, file = machine("h100"), tmp_path / "site.conf"
    for text, copy in ("# ours\n", "site.conf.before-gpuinv"), (
        "NodeName=a\n",
        "site.conf.before-gpuinv.2",
    ):
        file.write_text(text)
        assert str(tmp_path / copy) in node.run("slurm", name, "-o", file).stderr
        assert (tmp_path / copy).read_text() == text
    before = file.stat()
    assert node.run("slurm", name, "-o", file).stderr == ""
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert machine("h100x8").run("slurm", name, "-o", file).stderr == ""
    assert len(list(tmp_path.iterdir())) == 3 and file.stat().st_ino != before.st_ino


def test_autodetect_is_refused_where_it_could_take_an_excluded_card(machine, tmp_path):
    """slurmd 24.11 fills gpu:a100:1 with the first A100 that it detects."""
    node = machine("mig", "[gpu2]", "address = 0000:c7:00.0", "numa = 1")
    (tmp_path / "config.yaml").write_text("exclude: ['87:00.0']")
    gres = "slurm", "gres", "--config", tmp_path / "config.yaml"
    refusal = node.run(*gres, status=1).stderr
    assert "0000:87:00.0" in refusal and "--static-mig" in refusal
    lines = node.run(*gres, "--static-mig").stdout
    assert "File=/dev/nvidia2" in lines and "/dev/nvidia0" not in lines
    node.change("[gpu1]", "model = t4")
    assert "AutoDetect=nvml" in node.run(*gres).stdout


@pytest.mark.parametrize("name", ["intel", "radeon-890m"])
def test_a_pause_gives_no_gpu_another_type(machine, tmp_path, name):
    (tmp_path / "config.yaml").write_text("run_dir: run")
    node, config = machine(name), ["--config", tmp_path / "config.yaml"]
    node.run("slurm", "node", *config)
    node.run("pause", "--timeout", "1ms", *config, status=None)  # Other tests have probes too.
    assert "its name is not known" in node.run("slurm", "node", *config, status=1).stderr


def test_autodetect_is_refused_where_it_could_take_a_card_without_instances(machine):
    """Slurm's NVML plugin lists such a card as a whole one, on which no job can run."""
    node = machine("mig", "[gpu1]", "mig = on", "[gpu2]", "address = 0000:c7:00.0", "numa = 1")
    assert "would give jobs 0000:87:00.0" in node.run("slurm", "gres", status=1).stderr
    node.change("[gpu2]", "mig = 3g.20gb")
    assert "AutoDetect=nvml" in node.run("slurm", "gres").stdout
