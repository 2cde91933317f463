"""All that describes a node to its consumers tells one story of an unusual one."""

import pytest

ERROR = "condor_gpu_discovery_error = "
ARM = "[files]", "proc/sys/kernel/arch = aarch64"


def paused(node, tmp_path):
    (tmp_path / "config.yaml").write_text("run_dir: run")
    config = "--config", tmp_path / "config.yaml"
    node.run("pause", "--timeout", "1s", *config, status=None)  # Other tests' probes hold it up.
    return config


def assert_gpus_are_unknown(node, *flags):
    assert "nvml: " in node.run("slurm", "node", *flags, status=1).stderr
    assert node.run("condor", *flags, status=1).stdout.startswith(ERROR)
    assert "/present=" not in node.run("labels", *flags).stdout
    assert "No GPU" not in node.run("topology", *flags).stdout


def test_a_paused_jetson_has_not_lost_its_gpu(machine, tmp_path):
    node = machine("jetson", *ARM)
    config = paused(node, tmp_path)
    assert "gpuinv pause" in node.run("check", "--expect-gpus", "1", *config, status=3).stdout
    assert_gpus_are_unknown(node, *config)


@pytest.mark.parametrize("answer", ["crash", "error 18"])
def test_nor_has_one_whose_driver_is_broken(machine, answer):
    node = machine("jetson", *ARM, "[nvidia]", f"nvml.init = {answer}", "cuda.init = error 803")
    node.run("check", status=2)
    assert_gpus_are_unknown(node)


def test_a_grace_that_has_lost_its_only_gpu_has(machine):
    node = machine("gh200", "[gpu0]", "present = no", "[nvidia]", "nvml.init = error 9")
    assert "too_few_gpus" in node.run("check", "--expect-gpus", "1", status=2).stdout


def test_condor_says_when_opencl_was_not_asked_for_a_gpu(machine, tmp_path):
    node = machine("intel")
    assert node.run("condor", *paused(node, tmp_path), status=1).stdout.startswith(ERROR)
    node.change("[gpu1]", "power = suspended")
    assert node.run("condor", status=1).stdout.startswith(ERROR)
    node.change("[gpus]", "present = no")
    assert node.run("condor", "--quick").stdout == "DetectedGPUs=0\n"


def test_integrated_graphics_do_not_stand_in_for_a_missing_card(machine):
    node = machine("radeon-890m", "[gpu1]", "model = t4", "address = 0000:01:00.0")
    expect = "--expect", node.save()
    node.change("[gpu1]", "present = no")
    node.run("best", *expect, status=1)
    assert node.run("condor", *expect).stdout == "DetectedGPUs=0\n"
    assert "/count=0\n" in node.run("labels", *expect).stdout
    assert "Gres=" not in node.run("slurm", "node", "--skip-failed", *expect).stdout
    assert "/count=1\n" in node.run("labels").stdout
