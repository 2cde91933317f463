"""The agent on a real NVIDIA GPU, as an unprivileged user."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.agent import AGENT, Agent, wait_for
from support.programs import run

pytestmark = pytest.mark.gpu
if not shutil.which("nvidia-smi") or run("nvidia-smi", "-L", status=None).returncode != 0:
    pytest.skip("there is no NVIDIA GPU", allow_module_level=True)

NOBODY = 65534
GPU_FILES = re.compile(r"/dev/(?:nvidia|dri/|kfd)\S*|lib(?:cuda|nvidia|OpenCL)\S*")


@pytest.fixture
def user():
    """For subprocess: nobody, in the groups of the device files, as the packaged user is."""
    if os.geteuid() != 0:
        return {}
    groups = {device.stat().st_gid for device in Path("/dev").glob("nvidia*")} - {0}
    return {"user": NOBODY, "group": NOBODY, "extra_groups": sorted(groups)}


@pytest.fixture
def agent(user):
    """All in a folder that the user can reach, which the checkout and pytest's may not be."""
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, user.get("user", -1), -1)
        node = SimpleNamespace(env={"HOME": folder}, sysroot="/")
        agent = Agent(Path(folder), node, files=[{"format": "slurm-gres", "path": "gres.conf"}])
        agent.command[0] = shutil.copy(AGENT, folder)
        yield agent
        agent.close()


def gpu_files_of(pid, user, before=""):
    """Open or mapped. Asked as the same user, since root in a container may not look."""
    script = f"{before}ls -l /proc/{pid}/fd/ && cat /proc/{pid}/maps"
    return GPU_FILES.findall(run("sh", "-c", script, cwd="/", **user).stdout)


def test_an_open_device_file_would_be_noticed(user):
    assert gpu_files_of("$$", user, before="exec 3</dev/nvidiactl; ") == ["/dev/nvidiactl"]


def test_it_sees_the_gpus_and_holds_none_between_scans(agent, user):
    uuids = run("nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader").stdout.split()
    agent.start(cwd="/", **user)
    assert (agent.folder / "run/inventory.json").stat().st_uid != 0
    for scan in agent.inventory, agent.scan, agent.reload:  # Full, routine, full.
        gpus = [device for device in scan()["devices"] if device["cuda"]]
        assert {gpu["uuid"]: gpu["state"] for gpu in gpus} == dict.fromkeys(uuids, "ok")
        wait_for(lambda: agent.children() == [])
        assert gpu_files_of(agent.process.pid, user) == []
    assert "/dev/nvidia" in (agent.folder / "gres.conf").read_text()
    agent.stop()
