"""`gpuinv test` on the first real NVIDIA GPU, sound and sabotaged. No fault is provoked in it."""

import re
import signal

import pytest

from support.agent import wait_for
from support.programs import run
from support.proof import Bench, faults_of, proof_of, results_of, sabotaged_cuda
from support.real_gpu import holding_a_context, require_gpu

pytestmark = pytest.mark.gpu
require_gpu()


def ask_smi(field):
    flags = ["-i", "0", f"--query-gpu={field}", "--format=csv,noheader,nounits"]
    return run("nvidia-smi", *flags).stdout.strip()


@pytest.fixture
def sabotage(tmp_path):
    driver = re.search(r"libcuda\.so\.1 .*=> (.*)", run("/sbin/ldconfig", "-p").stdout)[1]
    bench = Bench(tmp_path, env=sabotaged_cuda(tmp_path, driver))
    return lambda how: bench.prove(ask_smi("uuid"), env={"GPUINV_SABOTAGE": how})["devices"][0]


def test_a_sound_gpu_passes_ten_times_in_a_row(tmp_path):
    bench, uuid = Bench(tmp_path), ask_smi("uuid")
    for _ in range(10):
        (device,) = bench.prove(uuid)["devices"]
        assert device["status"] == "ok", device["detail"]
        assert results_of(device)["fp32"]["units_reached"] == device["compute_units"]
        assert results_of(device)["slowdown"]["status"] == "ok"


def test_one_flipped_bit_is_named(sabotage):
    offset = (int(ask_smi("memory.total")) * 3 // 4 << 20) + 8
    device = sabotage(f"flip {offset} 37")
    assert faults_of(device) == {"memory": "critical"}
    (mismatch,) = results_of(device)["memory"]["mismatches"]
    assert (mismatch["offset"], mismatch["bits"]) == (offset, [37])


def test_the_sm_of_one_wrong_sum_is_named(sabotage, tmp_path):
    device = sabotage("sum fp32 77")
    assert faults_of(device) == {"fp32": "critical"}
    spoiled = int((tmp_path / "sabotaged").read_text().split()[0])
    assert results_of(device)["fp32"]["wrong_units"] == [spoiled]


def test_a_failure_keeps_the_gpu_out_until_it_passes(sabotage, tmp_path):
    sabotage("sum tensor 5")
    assert "test_failed" in Bench(tmp_path).run("check", status=2).stdout
    assert sabotage("")["status"] == "ok"
    assert "test_failed" not in Bench(tmp_path).run("check", status=None).stdout


def test_a_slow_copy_is_named(sabotage):
    assert faults_of(sabotage("slow 400")) == {"copy_to_device": "warning"}


def test_a_gpu_with_a_process_is_left_alone(tmp_path):
    uuid = ask_smi("uuid")
    with holding_a_context():
        assert "--force" in Bench(tmp_path).run("test", uuid, status=3).stdout
        (device,) = Bench(tmp_path).prove(uuid, "--force")["devices"]
    assert device["status"] == "ok"
    assert 0 < device["memory_tested_bytes"] <= device["memory_bytes"] / 2


def test_ctrl_c_frees_the_memory(tmp_path):
    idle = int(ask_smi("memory.used"))
    process = Bench(tmp_path).launch(ask_smi("uuid"), "--duration", "60s")
    wait_for(lambda: int(ask_smi("memory.used")) > idle + 2000)
    process.send_signal(signal.SIGINT)
    assert proof_of(process)["status"] == "unknown"
    assert int(ask_smi("memory.used")) <= idle + 16
