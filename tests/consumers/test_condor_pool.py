"""A real HTCondor pool, configured with packaging/snippets/htcondor.conf."""

import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

from support.machine import Machine
from support.programs import GPUINV, ROOT, require_namespaces, require_tool, run

require_tool("apt-get")
require_namespaces("to start HTCondor")


@pytest.fixture
def folder():
    """The pool runs as nobody, who cannot read pytest's folders."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        for program in GPUINV, ROOT / "tests/rigs/gpu-job":
            shutil.copy(program, name)
        yield Path(name)


def in_pool(node, script, config=""):
    words = ["env", *(f"{key}={value}" for key, value in node.env.items()), node.folder / "gpuinv"]
    words += ["--sysroot", node.sysroot, "--config", os.devnull]
    program = node.folder / "on-fake-node"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    program.chmod(0o755)
    snippet = (ROOT / "packaging/snippets/htcondor.conf").read_text()
    # condor_gpu_utilization needs a real driver.
    config = f"{snippet}\nGPUINV = {program}\nSTARTD_CRON_JOBLIST =\n{config}"
    command = (
        ROOT / "tests/rigs/with-condor",
        "false",
        "--",
        "bash",
        "-o",
        "pipefail",
        "-euc",
        script,
    )
    env = {"POOL_CONFIG": config, "POOL_TIMEOUT": "120", "JOB_WAIT": "60"}
    return run(*command, env=env, cwd=node.folder, timeout=500).stdout.splitlines()


def job(line):
    return f"./gpu-job '{line}' | sed -n 's/^CUDA_VISIBLE_DEVICES=//p'\n"


def test_jobs_are_steered_to_the_right_card(folder):
    # A T4, an A100, a lost A100, and an H100 whose name would end the original's line.
    changes = "[gpu2]", "nvml.fault = 15", "[gpu3]", "model = h100", "address = 0000:c1:00.0"
    node = Machine(folder, "mixed", [*changes, 'name = H100 "x"; Capability=1.0; \\'])
    a100, t4, _, h100 = (device["id"][:12] for device in node.inventory()["devices"])
    script = "condor_status -af TotalGPUs\n"
    script += job("gpus_minimum_capability = 9.0") + job("gpus_maximum_capability = 7.5")
    script += job("require_gpus = ComputeUnits == 108")
    assert in_pool(node, script) == ["3", h100, t4, a100]


def test_a_mig_instance_matches_by_its_memory_and_its_parents_capability(folder):
    node = Machine(folder, "mig")
    instance = node.inventory()["devices"][0]["partitions"][1]
    wish = "require_gpus = Capability >= 8.0 && GlobalMemoryMb > 9000 && GlobalMemoryMb < 11000"
    assert in_pool(node, job(wish)) == [instance["id"]]


def test_a_hung_driver_leaves_a_slot_that_says_why(folder):
    node = Machine(folder, "h100", ["[nvidia]", "nvml.init = hang", "cuda.init = hang"])
    (start,) = re.findall("^START = .*", (ROOT / "docs/htcondor.md").read_text(), re.MULTILINE)
    script = "condor_status -af TotalGPUs condor_gpu_discovery_error\n" + job("request_gpus = 0")
    slot, cpu_job = in_pool(node, script, f"GPU_DISCOVERY_EXTRA = --timeout 4s\n{start}")
    assert slot.startswith("0 GPUs are bound to nvidia, but nvml: timeout")
    assert cpu_job == "10000"
