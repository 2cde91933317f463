"""Runs shell commands on a real, throw-away Slurm that gpuinv has configured."""

import re
from pathlib import Path

from support.programs import ROOT, require_namespaces, require_tool, run

RIGS = ROOT / "tests/rigs"


def require_slurm():
    require_tool("slurmctld")
    require_namespaces("to start Slurm")


def as_large_as_this_host():
    """Lines for a fake machine. slurmd can be told of other CPUs, but not of other memory."""
    kib = re.search(r"MemTotal: *(\d+)", Path("/proc/meminfo").read_text())[1]
    return "[host]", f"memory_kib = {kib}"


def on_slurm(node, script, *flags, root=None, mode="local", status=0, env=None):
    """What the script prints, once the node is idle and Slurm has logged no complaint."""
    files = node.folder / "gres.conf", node.folder / "node.conf"
    node.run("slurm", "gres", "-o", files[0], *flags)
    node.run("slurm", "dynamic" if mode == "dynamic" else "node", "-o", files[1], *flags)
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
