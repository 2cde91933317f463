"""The scheduler formats on a real NVIDIA GPU."""

import re
import shutil
from pathlib import Path

import pytest

from support.programs import gpuinv, require_tool, run

pytestmark = pytest.mark.gpu
if not shutil.which("nvidia-smi") or run("nvidia-smi", "-L", status=None).returncode != 0:
    pytest.skip("there is no NVIDIA GPU", allow_module_level=True)

FLAGS = """ | -properties | -extra | -extra -not-nested | -extra -uuid | -extra -by-index -mixed
    | -extra -repeat 2 | -extra -divide 3 -packed | -extra -config | -extra -cron | -extra -dynamic
    | -p -device 0 | -p -device 99"""
WITHOUT_FILE = "--config", "/dev/null"


def without_moving_values(text):
    return re.sub(r"(DieTempC|PowerUsage_mw|FanSpeedPct)=\d+", r"\1", text)


@pytest.mark.parametrize("flags", [" ".join(flags.split()) for flags in FLAGS.split("|")])
def test_condor_prints_the_originals_bytes(flags):
    original = require_tool("condor_gpu_discovery")
    if "MIG" in run("nvidia-smi", "-L").stdout:
        pytest.skip("with MIG the attributes differ on purpose")
    theirs = run(original, *flags.split()).stdout
    ours = gpuinv(*WITHOUT_FILE, "condor", *flags.split()).stdout
    assert without_moving_values(ours) == without_moving_values(theirs)


def test_slurm_names_an_existing_file_for_each_gpu():
    text = gpuinv(*WITHOUT_FILE, "slurm", "gres", "--static-mig").stdout
    files = [re.split("[ ,]", rest)[0] for rest in re.findall(r"Files?=(.*)", text)]
    assert all(Path(file).is_char_device() for file in files)
    listed = run("nvidia-smi", "-L").stdout
    assert len(set(files)) == len(re.findall("^GPU ", listed, re.MULTILINE))


@pytest.mark.parametrize("command", ["slurm gres", "slurm node", "condor -extra", "labels --gfd"])
def test_a_saved_inventory_gives_the_live_nodes_bytes(command):
    saved = gpuinv(*WITHOUT_FILE, "--json").stdout
    words = *WITHOUT_FILE, *command.split()
    assert gpuinv(*words, "--from", "-", input=saved).stdout == gpuinv(*words).stdout != ""
