"""Runs shell commands on a real, throw-away Slurm that gpuinv has configured."""

import contextlib
import fcntl
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

from support.programs import GPUINV, ROOT, require_namespaces, require_tool, run

RIGS = ROOT / "tests/rigs"
NEWER = ROOT / "build/slurm-24.11"
needs_newer = pytest.mark.skipif(not NEWER.exists(), reason="needs tests/rigs/make-slurm-root")
BOTH_SLURMS = [
    pytest.param(None, id="installed"),
    pytest.param(NEWER, id="24.11", marks=needs_newer),
]


def require_slurm():
    require_tool("slurmctld")
    require_namespaces("to start Slurm")


def as_large_as_this_host():
    """Lines for a fake machine. slurmd can be told of other CPUs, but not of other memory."""
    kib = re.search(r"MemTotal: *(\d+)", Path("/proc/meminfo").read_text())[1]
    return "[host]", f"memory_kib = {kib}"


def on_slurm(node, script, *flags, root=None, mode="local", status=0, env=None, shard_files=None):
    """What the script prints, once the node is idle and Slurm has logged no complaint."""
    files = node.folder / "gres.conf", node.folder / "node.conf"
    node.run("slurm", "gres", "-o", files[0], *flags)
    node.run("slurm", "dynamic" if mode == "dynamic" else "node", "-o", files[1], *flags)
    if shard_files:
        text = files[0].read_text()
        files[0].write_text(text.replace("Name=shard", f"Name=shard File={shard_files}"))
    cpu = node.inventory()["node"]["cpu"]
    settings = {
        "WITH_SLURM_MODE": mode,
        "WITH_SLURM_OVERRIDES": "0",
        "HWLOC_SYNTHETIC": "package:{sockets} core:{cores_per_socket} pu:{threads_per_core}".format(
            **cpu
        ),
    }
    script = f"export SLURM_IMMEDIATE=30\n{script}"  # A job that cannot start fails the test.
    command = [RIGS / "with-slurm", *files, "--", "bash", "-euc", script]
    if root:
        command = [RIGS / "in-root", root, *command]
    result = run(*command, env=settings | (env or {}), status=status, timeout=240, cwd=ROOT)
    return result.stdout.splitlines()


def descendant_named(pid, name):
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        if found := descendant_named(child, name):
            return found
    return pid if Path(f"/proc/{pid}/comm").read_text().strip() == name else None


class Cluster:
    """A running Slurm. Only gpu001 has a slurmd, but the controller knows all the nodes.

    gpuinv runs outside its namespaces, and finds there a scontrol and a squeue that enter them.
    Those add their arguments to `calls`, and run the shell commands in `before` and `after`.
    """

    def __init__(self, folder, pid, conf):
        self.folder = folder
        self.calls, self.before, self.after = (folder / n for n in ("calls", "before", "after"))
        variables = f"PATH=/usr/bin:/usr/sbin SLURM_CONF={conf}"
        self.enter = f"nsenter -t {pid} -m -n -u -p -r -w env {variables}".split()
        (folder / "bin").mkdir()
        for file in self.calls, self.before, self.after:
            file.touch()
        for name in "scontrol", "squeue":
            self.add_program(
                name,
                f'echo "{name} $*" >>{self.calls}; . {self.before}\n'
                f'{" ".join(self.enter)} {name} "$@"; status=$?\n. {self.after}; exit $status',
            )

    def add_program(self, name, script):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def sh(self, script):
        return run(*self.enter, "bash", "-euc", script).stdout

    def nodes(self):
        """Each node's State as a set, its Reason and its Comment."""

        def field(record, pattern):
            return (re.search(pattern, record, re.MULTILINE) or ["", ""])[1]

        return {
            field(record, r"NodeName=(\S+)"): (
                set(field(record, r"^ +State=(\S+)").split("+")),
                field(record, r"^ +Reason=(.*) \[\w+@.*\]$"),
                field(record, r"^ +Comment=(.*)"),
            )
            for record in self.sh("scontrol show node").strip().split("\n\n")
        }

    def state(self, name="gpu001"):
        return self.nodes()[name][0]

    def reason(self, name="gpu001"):
        return self.nodes()[name][1]

    def drained(self):
        return [name for name, (state, _, _) in self.nodes().items() if "DRAIN" in state]

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, self.nodes()["gpu001"]
            time.sleep(0.2)

    def restart_slurmd(self):
        """With -b it tells the controller that the node has just booted."""
        self.sh(
            """pid=$(<"$(dirname "$SLURM_CONF")/slurmd.pid"); kill "$pid"
            while [[ $(ss -Hltn 'sport = 6818') ]]; do sleep 0.1; done
            sleep 1; slurmd -b -N gpu001 >/dev/null 2>&1"""
        )


@contextlib.contextmanager
def running_cluster(folder, count=1, root=None, extra=""):
    (folder / "gres.conf").write_text("Name=gpu File=/dev/nvidia0\n")
    (folder / "node.conf").write_text(f"NodeName=gpu[001-{count:03}] CPUs=2 Gres=gpu:1\n")
    command = [RIGS / "with-slurm", folder / "gres.conf", folder / "node.conf", "--"]
    command += ["sh", "-c", 'echo "$SLURM_CONF"; exec cat']
    with subprocess.Popen(
        [RIGS / "in-root", root, *command] if root else command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | {"WITH_SLURM_EXTRA": extra, "WITH_SLURM_TIMEOUT": "120"},
        cwd=ROOT,
    ) as rig:
        conf = rig.stdout.readline().strip()
        assert conf, "Slurm did not start"
        yield Cluster(folder, descendant_named(rig.pid, "slurmctld"), conf)


class Member:
    """A fake machine as one node of a cluster, with a configuration and folders of its own."""

    def __init__(self, cluster, node, name="gpu001", config=""):
        self.node = node
        self.folder = cluster.folder / name
        self.folder.mkdir(exist_ok=True)
        self.configure(config)
        path = f"{cluster.folder}/bin:{os.environ['PATH']}"
        self.env = node.env | {"PATH": path, "SLURMD_NODENAME": name}
        self.command = [GPUINV, "--sysroot", node.sysroot, "--config", self.folder / "config.yaml"]

    def configure(self, text):
        (self.folder / "config.yaml").write_text(f"state_dir: state\nrun_dir: run\n{text}\n")

    def run(self, *arguments, **options):
        return run(*self.command, *arguments, env=self.env, **options)

    def launch(self, *arguments):
        env = os.environ | self.env
        return subprocess.Popen([*self.command, *arguments], env=env, stdout=subprocess.DEVNULL)


def all_at_once(cluster, members, *arguments):
    """Their exit statuses. For up to 10 s, none asks for a place until all have seen one free."""
    gate = cluster.folder / "gate"
    cluster.before.write_text(f"""case "$*" in *'gpuinv asks'*) flock --shared {gate} true; esac""")
    with gate.open("w") as closed:
        fcntl.flock(closed, fcntl.LOCK_EX)
        processes = [member.launch(*arguments) for member in members]
        end = time.monotonic() + 10
        while cluster.calls.read_text().count("asks") < len(members) and time.monotonic() < end:
            time.sleep(0.1)
    return [process.wait(300) for process in processes]
