"""`gpuinv condor` against the original, on the same fake drivers."""

import os

import pytest

from support.programs import require_tool, run

ORIGINAL = require_tool("condor_gpu_discovery")
FLAGS = """
    | -properties | -extra | -dynamic | -extra -dynamic | -extra -not-nested | -extra -mixed
    | -dynamic -not-nested | -extra -hetero -no-nested | -not-nested -nested -p | -extra -uuid
    | -extra -by-index | -by-index -short-uuid -p | -uuid -not-nested -p | -extra -config | -config
    | -cron | -extra -cron | -cron -config | -repeat | -repeat 3 -packed -p | -repeat 0 | -repeat x
    | -divide -p | -divide 3 -extra -config | -divide 3 -repeat -p | -repeat 4 -divide -p
    | -divide 1 -p | -divide 0 -p | -divide 2 -not-nested -p | -divide 2 -mixed -dynamic
    | -device 0 -p | -device 2,0 -by-index -p | -device 1 -device CUDA2 -p | -device GPU-4 -p
    | -device 99 -p | -device none -repeat | -device none -config | -device | -device -p
    | -tag Cards -config | -tag | -prefix X -by-index -p | -prefix X -not-nested -p | -p -prefix
    | -cuda -p | -cuda -hip -p | -hip -p | -hip -config | -nvcuda -p | -dirty-environment -p
    | -verbose -p | -opencl -dynamic -cuda | --extra --uuid | --ext | -extra=1 | -EXTRA | extra | -
    | -properties -properties -extra
"""
NAMES = """properties extra dynamic nested not-nested no-nested mixed hetero config cron short-uuid
    uuid by-index device tag prefix repeat divide packed cuda hip nvcuda dirty-environment
    verbose"""


def differences(node, flags, **env):
    theirs = run(ORIGINAL, *flags, env=node.env | env, status=None)
    ours = node.run("condor", *flags, env=env, status=None)
    answers = [(result.returncode, result.stdout) for result in (theirs, ours)]
    return [] if answers[0] == answers[1] else [(flags, env, *answers)]


@pytest.mark.parametrize("name", ["h100", "mixed"])
def test_every_flag(machine, name):
    node = machine(name)
    assert [d for flags in FLAGS.split("|") for d in differences(node, flags.split())] == []


def test_every_abbreviation(machine):
    node = machine("h100")
    words = {name[:length] for name in NAMES.split() for length in range(1, len(name) + 1)}
    words -= {"h", "he"}  # The help is our own.
    assert [d for word in sorted(words) for d in differences(node, [f"-{word}", "-extra"])] == []


@pytest.mark.parametrize(
    "name, changes",
    [
        ("h100x8", []),
        ("quadro-m2200", []),
        ("no-gpu", ["[nvidia]", "nvml.init ="]),
        ("h100", ["[nvidia]", "cuda = 12040"]),
        ("h100", ["[nvidia]", "cuda = 12100"]),
        ("h100", ["[gpu0]", "cuda.clock_rate = 1234565", "nvml.FanSpeed = 41"]),
        ("h100", ["[gpu0]", f"cuda.memory = {4097 << 19}"]),
        ("h100", ["[gpu0]", f"cuda.memory = {4099 << 19}", "cuda.ecc_enabled = 0"]),
        ("h100", ["[gpu0]", "address = 0001:af:1e.0"]),
    ],
)
def test_other_machines_and_odd_numbers(machine, name, changes):
    node = machine(name, *changes)
    for flags in "-extra -dynamic", "-extra -by-index -config -not-nested":
        assert differences(node, flags.split()) == []


def test_visibility_variables(machine):
    node = machine("mixed")
    values = ["", "1", "2,0", " 1 , 2", "CUDA1", "GPU-dc45", "-1", "none", "all", "10000", "0,x"]
    found = differences(node, ["-device", "0"], CUDA_VISIBLE_DEVICES="1", GPU_DEVICE_ORDINAL="9")
    found += differences(node, [], ROCR_VISIBLE_DEVICES="1", HIP_VISIBLE_DEVICES="1")
    found += differences(node, ["-by-index"], GPU_DEVICE_ORDINAL="2")
    for value in values:
        found += differences(node, ["-p", "-by-index"], CUDA_VISIBLE_DEVICES=value)
    assert found == []


@pytest.mark.parametrize("name", ["redwood", "mixed"])
def test_opencl(machine, name):
    node = machine(name)
    # The original opens only the name that a development package adds.
    loader = next(w for w in run("/sbin/ldconfig", "-p").stdout.split() if "/libOpenCL.so.1" in w)
    os.symlink(loader, node.folder / "lib/libOpenCL.so")
    cases = ["", "-extra", "-extra -not-nested", "-p -device 1", "-p -uuid", "-p -divide"]
    assert [d for flags in cases for d in differences(node, ["-opencl", *flags.split()])] == []


def test_mig_instances_have_the_originals_ids(machine):
    node = machine("mig")
    for flags in [], ["-uuid"], ["-repeat"]:
        assert differences(node, flags) == []


def test_where_the_original_loses_every_gpu_we_lose_one(machine):
    node = machine("h100x8", "[gpu2]", "nvml.fault = 15")
    assert "GPU-" not in run(ORIGINAL, env=node.env, status=1).stdout
    assert node.run("condor").stdout.count("GPU-") == 7
