"""What the test leaves alone, and how it ends."""

import os
import pty
import signal
from pathlib import Path

import pytest

from support.agent import Agent, children_of, wait_for
from support.kernel import job
from support.gpu_test import contexts, run_of, results_of, statuses


def test_nothing_else_makes_a_context(bench, tmp_path_factory):
    node = bench("h100")
    for command in ("list", "show", "check", "best", "labels", "metrics", "capture"):
        node.run(command)
    Agent(tmp_path_factory.mktemp("agent"), node.node).once()
    assert contexts(node.node) == []
    node.test()
    assert contexts(node.node) == ["gpu0"]


def test_only_the_named_gpus_are_opened(bench):
    node = bench("h100x4")
    result = node.test("3a:00.0", "2")
    assert [device["pci_address"] for device in result["devices"]] == ["0000:3a:00.0"]
    assert contexts(node.node) == ["gpu2"]


def test_a_job_tests_only_its_own_gpus(bench):
    node = bench("h100x4", "[gpu0]", "ordinal = 3", "[gpu3]", "ordinal = 0")
    result = node.test(env={"CUDA_VISIBLE_DEVICES": "0"})
    assert [device["pci_address"] for device in result["devices"]] == ["0000:5d:00.0"]
    assert node.test("0", env={"CUDA_VISIBLE_DEVICES": "0"})["status"] == "unknown"
    assert node.test(env={"CUDA_VISIBLE_DEVICES": ""})["status"] == "unknown"
    assert contexts(node.node) == ["gpu3"]


def test_a_gpu_in_use_is_left_alone(bench):
    process = ["[gpu0]", "nvml.GraphicsRunningProcesses = 4411 1000 0"]
    memory = ["[gpu1]", f"nvml.MemoryInfo = {80 << 30} {78 << 30} {2 << 30} 0"]
    node = bench("h100x4", *job(4411, 81234), *process, *memory)
    result = node.test()
    assert result["summary"] == "OK: 2 devices passed, 2 not tested"
    assert "4411" in result["devices"][0]["detail"] and "2.0 GiB" in result["devices"][1]["detail"]
    assert "--force" in node.run("test", "0", status=3).stdout
    assert set(contexts(node.node)) == {"gpu2", "gpu3"}


def test_a_mig_instance_in_use_is_left_alone_and_its_neighbours_are_not(bench):
    node = bench("mig", "[gpu0]", "nvml.ComputeRunningProcesses = 4411 1000 1")
    assert statuses(node.test("0")) == ["unknown", "ok", "ok"]


def test_a_job_that_may_not_ask_the_whole_gpu_asks_its_mig_instances(bench):
    refused = ["[gpu0]", "nvml.ComputeRunningProcesses = error 4", "nvml.MemoryInfo = error 4"]
    busy = "mig0.ComputeRunningProcesses = 4411 1000 1"
    assert statuses(bench("mig", *refused, busy).test("0")) == ["unknown", "ok", "ok"]


def test_nothing_tested_is_no_pass(bench):
    assert bench("no-gpu").run("test", status=3).stdout == "UNKNOWN: there is no device to test\n"


def test_a_lost_gpu_is_no_pass(bench):
    result = bench("mig", "[gpu0]", "mig = -", "nvml.fault = 15").test()
    assert statuses(result) == ["unknown", "ok"] and result["status"] == "unknown"


def test_mig_instances_are_tested_each_by_itself(bench):
    result = bench("mig", "[gpu0]", "cuda.speed.memory = 2e11").test("0")
    assert statuses(result) == ["ok"] * 3
    assert all(device["id"].startswith("MIG-") for device in result["devices"])
    assert "shared" in results_of(result["devices"][0])["memory_read"]["detail"]


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["--from", "node.json"], "this node"),
        (["--duration", "0"], "longer than 0"),
        (["--duration", "soon"], "soon"),
        (["9"], "there is no device 9"),
    ],
)
def test_bad_usage_is_unknown(bench, arguments, words):
    node = bench("h100")
    assert words in node.run("test", *arguments, status=3).stderr
    assert contexts(node.node) == []


def test_a_pause_keeps_it_from_starting(bench):
    node = bench("h100")
    node.run("pause")
    result = node.test()
    assert result["status"] == "unknown" and "gpuinv pause" in result["summary"]
    assert node.node.started() == []


def test_a_pause_ends_a_burn_in(bench):
    node = bench("h100")
    process = node.launch("--duration", "50s")
    wait_for(lambda: contexts(node.node))
    node.run("pause")
    result = run_of(process)
    assert result["status"] == "unknown" and "gpuinv pause" in result["summary"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_children_before_the_command(bench, how):
    node = bench("h100")
    process = node.launch("--duration", "50s")
    wait_for(lambda: contexts(node.node))
    children = children_of(process.pid)
    process.send_signal(how)
    result = run_of(process)
    assert result["status"] == "unknown" and "interrupted" in result["summary"]
    assert children and not any(Path(f"/proc/{pid}/exe").exists() for pid in children)


def test_a_burn_in_does_not_outlive_a_command_that_is_killed(bench):
    node = bench("h100")
    with node.launch("--duration", "50s") as process:
        wait_for(lambda: contexts(node.node))
        children = children_of(process.pid)
        process.kill()
    assert children
    wait_for(lambda: not any(Path(f"/proc/{pid}/exe").exists() for pid in children))


def test_a_burn_in_shows_progress_on_a_terminal_and_reports_its_peaks(bench):
    terminal, other_end = pty.openpty()
    process = bench("h100").launch("--duration", "2s", stderr=other_end)
    (device,) = run_of(process)["devices"]
    assert b" of 2s: " in os.read(terminal, 65536)
    assert results_of(device)["burn_in"]["status"] == "ok"
    assert (device["peak_temperature_celsius"], device["peak_power_watts"]) == (35, 123.728)
