"""The real kernel log, and a real process on a real NVIDIA GPU. No fault is provoked."""

import json
import os
import pwd
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.agent import AGENT, Agent
from support.programs import gpuinv, require_tool, run
from support.real_gpu import holding_a_context, require_gpu

pytestmark = pytest.mark.gpu
require_gpu()
WITHOUT_FILE = "--config", "/dev/null"


def ask(*words):
    return json.loads(gpuinv(*words, "--json", *WITHOUT_FILE).stdout)


def log_probe(inventory):
    return next(probe for probe in inventory["probes"] if probe["name"] == "kernel_log")


@pytest.fixture
def dmesg():
    result = run(require_tool("dmesg"), status=None)
    if result.returncode != 0 or not Path("/dev/kmsg").is_char_device():
        pytest.skip("the kernel log may not be read")
    return result.stdout


def test_the_log_and_dmesgs_copy_of_it_tell_the_same(dmesg):
    inventory = ask("--quick")
    assert log_probe(inventory)["status"] == "ok"
    saved = json.loads(gpuinv("faults", "--json", "--log", "-", input=dmesg).stdout)["faults"]
    boot = inventory["node"]["boot_id"]
    live = [fault for fault in inventory["faults"] if fault["boot_id"] == boot]

    def xids(faults):
        return {(fault["code"], fault["pci_address"]) for fault in faults if fault["kind"] == "xid"}

    assert xids(saved) <= xids(live)
    assert bool(xids(saved)) == ("NVRM: Xid (" in dmesg)


def test_cap_syslog_is_all_that_the_agent_needs_for_the_log(dmesg):
    if os.geteuid() != 0:
        pytest.skip("it takes root to hand out a capability")
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, 65534, -1)
        agent = Agent(Path(folder), SimpleNamespace(env={"HOME": folder}, sysroot="/"))
        agent.command[0] = shutil.copy(AGENT, folder)
        capabilities = [f"--{kind}=-all,+syslog" for kind in ("inh-caps", "ambient-caps")]
        user = ["--reuid=65534", "--regid=65534", "--clear-groups", "--no-new-privs"]
        agent.command[:0] = [require_tool("setpriv"), *user, *capabilities]
        agent.once(cwd="/")
        assert log_probe(agent.inventory())["status"] == "ok"


def test_status_shows_a_process_as_nvidia_smi_does():
    with holding_a_context() as process:
        shown = [one for gpu in ask("status")["devices"] for one in gpu["processes"] or []]
        query = "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"
        theirs = [line.split(", ") for line in run("nvidia-smi", *query).stdout.splitlines()]
        assert (
            shown and [[str(one["pid"]), str(one["memory_bytes"] >> 20)] for one in shown] == theirs
        )
        assert "not_idle" in gpuinv("check", "--quick", "--idle", *WITHOUT_FILE, status=2).stdout
        own = next((one for one in shown if one["pid"] == process.pid), None)
        if own is None:
            pytest.skip("the driver's process ids are not this container's")
        assert own["user"] == pwd.getpwuid(os.getuid()).pw_name
        assert own["name"] == Path(f"/proc/{process.pid}/comm").read_text().strip()
