"""The tarball's programs: what they ask of a node, and that they run on glibc 2.28."""

import json
import re
import shutil

import pytest

from support.agent import Agent, wait_for
from support.mock_collector import MockCollector
from support.programs import ROOT, run

TOOLCHAIN = ROOT / "build/portable-toolchain"
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "ld-linux-x86-64.so.2"}
BEYOND_GLIBC = {"gpuinv": set(), "gpuinv-agent": {"libcurl.so.4", "libsystemd.so.0"}}
BEYOND_GLIBC["gpuinv-fleet"] = {"libcurl.so.4"}


@pytest.fixture(scope="module")
def unpacked(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    (tarball,) = dist.glob("gpuinv-*-linux-x86_64.tar.gz")
    run("tar", "-xf", tarball, "-C", folder, "--strip-components=1")
    return folder


@pytest.mark.parametrize("name", BEYOND_GLIBC)
def test_libraries_and_symbol_versions(unpacked, name):
    headers = run("objdump", "-p", unpacked / "bin" / name).stdout
    assert set(re.findall(r"NEEDED +(\S+)", headers)) - GLIBC == BEYOND_GLIBC[name]
    assert "RPATH" not in headers and "RUNPATH" not in headers
    versions = re.findall(r"^ +0x\w+ 0x\w+ \d+ (\S+)$", headers, re.MULTILINE)
    assert "GLIBC_2.2.5" in versions
    newest = {"GLIBC": (2, 28), "LIBSYSTEMD": (239,)}  # Those of RHEL 8.
    for version in versions:
        library, _, number = version.rpartition("_")
        assert tuple(map(int, number.split("."))) <= newest[library], version


def test_the_agent_calls_only_what_old_libcurls_have(unpacked):
    """Its symbols have no versions, so here are the names, all older than 7.61."""
    known = "easy_cleanup easy_getinfo easy_init easy_perform easy_setopt easy_strerror getdate"
    known += " global_init slist_append slist_free_all"
    symbols = run("nm", "-D", unpacked / "bin/gpuinv-agent").stdout
    assert set(re.findall(r" U curl_(\w+)", symbols)) == set(known.split())


@pytest.fixture
def old_root(unpacked, machine, tmp_path):
    """Nothing but glibc 2.28, the two programs, and at /node the sysfs of a node with 8 GPUs."""
    root = tmp_path / "root"
    shutil.copytree(TOOLCHAIN / "x86_64-conda-linux-gnu/sysroot/lib64", root / "lib64", True)
    shutil.copytree(unpacked / "bin", root / "bin")
    shutil.copytree(machine("h100x8").sysroot, root / "node", symlinks=True)
    (root / "proc").mkdir()
    (root / "dev").mkdir()
    return root


def inside(root):
    script = 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"'
    return ["unshare", "--mount", "sh", "-c", script, root]


def test_gpuinv_runs_on_glibc_2_28_alone(old_root):
    assert "release version 2.28" in run(*inside(old_root), "/lib64/libc.so.6").stdout
    printed = run(*inside(old_root), "/bin/gpuinv", "--sysroot", "/node", "--json").stdout
    inventory = json.loads(printed)
    statuses = {probe["name"]: probe["status"] for probe in inventory["probes"]}
    assert (statuses["host"], statuses["pci"], statuses["nvml"]) == ("ok", "ok", "absent")
    assert len(inventory["devices"]) == 8
    run(*inside(old_root), "/bin/gpuinv", "validate", "-", input=printed)


def test_the_agent_delivers_on_glibc_2_28(old_root, machine):
    """With the toolchain's libcurl and libsystemd, which are built for that glibc."""
    for library in BEYOND_GLIBC["gpuinv-agent"]:
        needs = run("ldd", TOOLCHAIN / "lib" / library).stdout
        for path in [TOOLCHAIN / "lib" / library, *re.findall(rf"=> ({TOOLCHAIN}\S+)", needs)]:
            shutil.copy(path, old_root / "lib64")
    with MockCollector() as collector:
        agent = Agent(old_root, machine("no-gpu"), collectors=[{"url": collector.url}])
        agent.command = [*inside(old_root), "/bin/gpuinv-agent"]
        agent.command += ["--config", "/config.yaml", "--sysroot", "/node"]
        try:
            latest = agent.start().reload(labels={"rack": "b12"})
            wait_for(lambda: latest in collector.reports())
            agent.stop()
        finally:
            agent.close()
    assert len(latest["devices"]) == 8


def test_the_agent_loads_drivers_and_uses_this_systems_libcurl(unpacked, machine, tmp_path):
    with MockCollector() as collector:
        entry = {"url": collector.url, "compress": True}
        agent = Agent(tmp_path, machine("h100x8"), collectors=[entry])
        agent.command[0] = unpacked / "bin/gpuinv-agent"
        agent.once()
    (report,) = collector.reports()
    assert [gpu["cuda"]["compute_capability"] for gpu in report["devices"]] == ["9.0"] * 8


def test_the_tarball_installs_as_the_manual_says(debian):
    debian.install("libcurl4 systemd")
    manual = (ROOT / "docs/install.md").read_text()
    debian.sh("cd /dist\n" + re.findall(r"^sudo (tar .*)", manual, re.MULTILINE)[0])
    debian.sh("systemd-sysusers; systemctl enable gpuinv-agent; id gpuinv")
    debian.sh("systemd-analyze verify --man=no gpuinv-agent.service gpuinv-boot.service")
    assert "valid" in debian.sh("gpuinv-agent --check-config")
