"""Nothing that gpuinv itself lacks, or leaves behind, may read as a fault of the node."""

import json
import os
import resource
import signal
import subprocess
import time

import pytest

from support.inventories import findings_of
from support.programs import BUILD, GPUINV, run


def limited(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def test_pipes_of_a_mebibyte_lose_nothing(machine):
    node = machine("h100x8")
    preload = {"LD_PRELOAD": str(BUILD / "fakes/large_pipes.so")}
    preload["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    for _ in range(8):
        assert findings_of(node.inventory(env=preload)) == []


@pytest.mark.parametrize("descriptors", [8, 12, 16, 24, 40])
def test_too_few_descriptors_are_no_fault_of_the_node(machine, descriptors):
    limit = limited(resource.RLIMIT_NOFILE, descriptors)
    result = machine("h100x8").run("check", status=None, preexec_fn=limit)
    assert result.returncode in ((3,) if descriptors <= 12 else (0, 3)), result.stdout


def test_a_crash_under_a_low_limit_is_unknown(machine):
    node = machine("h100", "[nvidia]", "cuda.init = crash")
    result = node.run("check", status=3, preexec_fn=limited(resource.RLIMIT_NOFILE, 100))
    assert "ulimit -n" in result.stdout


def test_no_probe_starts_beside_a_stuck_one(machine):
    node = machine("h100", "[nvidia]", "nvml.init = hang")
    flags = ["--sysroot", node.sysroot, "--config", os.devnull, "--timeout", "2s"]
    first = subprocess.Popen([GPUINV, "topology", *flags], env=os.environ | node.env)
    try:
        while "nvml" not in node.started():
            time.sleep(0.02)
        # A stopped gpuinv kills nothing, so its probe stays like one that is stuck in the kernel.
        first.send_signal(signal.SIGSTOP)
        time.sleep(2.7)
        result = node.run("check", "--quick", "--timeout", "50s", status=2, timeout=20)
        assert "still stuck" in result.stdout and node.started() == ["nvml"]
    finally:
        first.send_signal(signal.SIGCONT)
        first.wait()


@pytest.mark.parametrize("closed", ["<&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_streams_are_harmless(machine, tmp_path, closed):
    node = machine("h100x8")
    words = f"{GPUINV} --sysroot {node.sysroot} --config /dev/null --json -o {tmp_path}/out"
    run("sh", "-c", f"{words} {closed}", env=node.env)
    inventory = json.loads((tmp_path / "out").read_text())
    assert len(inventory["devices"]) == 8 and findings_of(inventory) == []
