"""gpuinv condor, mostly where it differs from the original. tests/consumers compares the two."""

import re

import pytest

from support.golden import assert_golden
from support.hostile import HOSTILE_TEXTS, with_text_everywhere
from support.programs import GPUINV, run

ERROR = "condor_gpu_discovery_error = "


def detected(result):
    return re.search(r'^DetectedGPUs="(.*)"$', result.stdout, re.MULTILINE)[1].split(", ")


@pytest.mark.parametrize("name", ["h100", "mixed", "mig", "mi210x4", "redwood", "no-gpu"])
def test_golden(machine, name):
    assert_golden(f"condor/{name}.txt", machine(name).run("condor", "-extra", "-dynamic").stdout)


def test_it_answers_to_the_originals_name(machine, tmp_path):
    node = machine("h100")
    program = tmp_path / "condor_gpu_discovery"
    program.symlink_to(GPUINV)
    flags = "-ext", "--sysroot", node.sysroot, "--config", "/dev/null", "-config"
    assert run(program, *flags, env=node.env).stdout == node.run("condor", "-ext", "-config").stdout
    assert "-short-uuid" in run(program, "-h").stdout


@pytest.mark.parametrize(
    "flags, message",
    [
        ("-simulate:2,4", "-simulate:2,4 is not supported"),
        ("-hip -fix-hip-guid:2 0", "-fix-hip-guid:2 is not supported"),
        ("-extras", "option -extras is not valid"),
        ("-repeat 99999999", "at most 10000"),
        ("-prefix " + "x" * 81, "at most 80"),
    ],
)
def test_refused_flags_start_no_driver(machine, flags, message):
    node = machine("h100")
    result = node.run("condor", *flags.split(), status=1)
    assert message in result.stderr and result.stdout == "" and node.started() == []


@pytest.mark.parametrize(
    "name, flags, unwanted",
    [("h100", [], "opencl"), ("mi210x4", [], "opencl"), ("h100", ["-opencl"], "cuda")],
)
def test_only_the_drivers_that_it_needs_are_started(machine, name, flags, unwanted):
    node = machine(name)
    assert detected(node.run("condor", "-extra", *flags))
    assert not [driver for driver in node.started() if driver.startswith(unwanted)]


@pytest.mark.parametrize("fault", ["nvml.fault = 15", "driver = -", "nvml.RemappedRows = 1 1 0 1"])
def test_a_failed_gpu_costs_that_gpu_alone(machine, fault):
    node = machine("h100x8")
    before = detected(node.run("condor"))
    node.change("[gpu2]", fault)
    result = node.run("condor")
    assert detected(result) == before[:2] + before[3:]
    assert "0000:3a:00.0 is left out" in result.stderr and ERROR not in result.stdout


@pytest.mark.parametrize(
    "fault, cause, gpus",
    [
        ("nvml.init = error 18", "nvml: failed", "0"),
        ("nvml.init = crash", "nvml: crashed", "0"),
        ("nvml.init = hang", "nvml: timeout", "0"),
        ("cuda.init = error 802", "cuda: failed", '"GPU-5a1c0de0"'),
    ],
)
def test_a_blind_scan_says_so(machine, fault, cause, gpus):
    flags = ["--timeout", "4s"] if "hang" in fault else []
    result = machine("h100", "[nvidia]", fault).run("condor", *flags, status=1)
    first, second = result.stdout.splitlines()
    assert first.startswith(f'{ERROR}"GPUs are bound to nvidia, but {cause}')
    assert second == f"DetectedGPUs={gpus}"


def test_an_unknown_core_count_is_left_out(machine):
    changes = "[gpu0]", "cuda.compute_capability_major = 31", "nvml.NumGpuCores = -"
    text = machine("h100", *changes).run("condor", "-extra").stdout
    assert "Capability=31.0;" in text and "CoresPerCU" not in text


def test_short_ids_that_collide_stay_long(machine):
    twins = [f"GPU-12345678-0000-4000-8000-00000000000{n}" for n in (1, 2)]
    node = machine("mixed", "[gpu0]", f"uuid = {twins[0]}", "[gpu2]", f"uuid = {twins[1]}")
    assert detected(node.run("condor")) == [*twins, "GPU-dc458f24"]


def test_amd_ids(machine):
    assert detected(machine("mi300x-cpx").run("condor")) == [f"GPU{n}" for n in range(16)]
    by_uuid = machine("mi210x4").run("condor", "-uuid", "-device", "1")
    assert detected(by_uuid) == ["GPU-5a1c0de200000002"]


def test_the_first_kind_of_gpu_wins_unless_flags_ask_for_both(machine):
    node = machine("h100", "[gpu1]", "model = mi210", "address = 0000:23:00.0", "render = 128")
    assert detected(node.run("condor", "-by-index")) == ["CUDA0"]
    assert detected(node.run("condor", "-hip")) == ["GPU0"]
    assert detected(node.run("condor", "-cuda", "-hip", "-by-index")) == ["GPU0", "GPU1"]


def test_this_processs_variables_do_not_filter_a_saved_inventory(machine):
    node = machine("mixed")
    env = {"CUDA_VISIBLE_DEVICES": "1"}
    assert len(detected(node.run("condor", env=env))) == 1
    assert len(detected(node.run("condor", "--from", node.save(), env=env))) == 3


@pytest.mark.parametrize("name", ["mig", "mi210x4", "redwood"])
def test_hostile_text_adds_no_line_or_attribute(machine, name):
    def keys(text):
        without_strings = re.sub(r'"(?:[^"\\\n]|\\")*"', "0", text)
        assert re.fullmatch(r"(\w+=(0|\[ (\w+=[\w.]+; )+\])\n)+", without_strings)
        return set(re.findall(r"(\w+)=", without_strings))

    node = machine(name)
    inventory = node.inventory()
    clean = node.run("condor", "-extra", "-mixed").stdout
    for text in HOSTILE_TEXTS.values():
        hostile = with_text_everywhere(inventory, text)
        got = node.run("condor", "-extra", "-mixed", "--from", "-", input=hostile).stdout
        assert keys(got) <= keys(clean) and got.count("\n") == clean.count("\n")
        assert "$(" not in got
