"""`gpuinv test` on Instincts, through the fake ICD."""

import pytest

from support.gpu_test import faults_of, results_of, statuses

# Three small GPUs. As a guest's, their copies to the host, which take real time, are not judged.
THREE = ["[host]", "virtual = yes", "[gpus]", "opencl.max_mem_alloc_size = 33554432"]
THREE += ["opencl.max_compute_units = 4", "sysfs.mem_info_vram_used = 0"]
THREE += [line for n in range(3, 8) for line in (f"[gpu{n}]", "present = no")]
ONE = [*THREE, "[gpu1]", "present = no", "[gpu2]", "present = no", "[gpu0]"]


def test_a_healthy_one_is_held_to_its_theoretical_speeds(bench):
    (gpu,) = bench("mi300x8", *ONE).test()["devices"]
    assert (gpu["status"], gpu["back_end"]) == ("ok", "opencl")
    tests = results_of(gpu)
    assert tests["memory_read"]["theoretical_speed"] == 5325e9
    assert tests["memory_read"]["speed"] == pytest.approx(4.2e12, rel=0.01)
    assert tests["fp32"]["theoretical_speed"] == pytest.approx(81.7e12, rel=0.001)
    assert [tests[name]["status"] for name in ("ecc", "replays", "slowdown")] == ["ok"] * 3


@pytest.mark.parametrize(
    "line, faults",
    [
        ("work.speed.memory = 2e12", {"memory_write": "warning", "memory_read": "warning"}),
        ("work.speed.fp32 = 19e12", {"fp32": "warning"}),
        ("work.bias.integer = 1", {"integer": "critical"}),
    ],
)
def test_a_sick_one_needs_no_sibling_to_show_it(bench, line, faults):
    assert faults_of(bench("mi300x8", *ONE, line).test()["devices"][0]) == faults


def test_a_stuck_bit(bench):
    (gpu,) = bench("mi300x8", *ONE, "work.stuck_bit = 40000000 7").test()["devices"]
    assert faults_of(gpu) == {"memory": "critical"}


def test_an_abort_at_work_is_the_devices_failure(bench):
    node = bench("mi300x8", *THREE, "[gpu1]", "work.launch.fp32 = abort")
    answer = node.test()
    assert statuses(answer) == ["ok", "critical", "ok"]
    assert "fp32: signal 6" in answer["devices"][1]["detail"]
    assert "test_failed 0000:26:00.0" in node.run("check", status=2).stdout


@pytest.mark.parametrize("line", ["work.context.init = abort", "work.launch.fp32 = crash"])
def test_any_other_death_of_the_runtime_is_not(bench, line):
    assert statuses(bench("mi300x8", *ONE, line).test()) == ["unknown"]


def test_nor_is_an_abort_of_a_runtime_that_reports_faults(bench):
    assert statuses(bench("h100", "[gpu0]", "cuda.launch.fp32 = abort").test()) == ["unknown"]
