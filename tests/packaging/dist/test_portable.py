"""The tarball's programs: what they ask of a node, and that they run on RHEL 8's old libraries."""

import json
import platform
import re
import shutil
import ssl
import time

import pytest

from support.agent import Agent, wait_for
from support.certificates import issue
from support.collector import Collector
from support.mock_collector import MockCollector
from support.postgres import Postgres
from support.programs import ROOT, run

ARCH = platform.machine()
OLD_GLIBC = ROOT / f"build/portable-{ARCH}/toolchain/{ARCH}-conda-linux-gnu/sysroot/lib64"
OLD_LIBRARIES = ROOT / "build/old-libraries/lib"
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"}
GLIBC |= {"ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}
BEYOND_GLIBC = {
    "gpuinv": set(),
    "gpuinv-agent": {"libcurl.so.4", "libsystemd.so.0"},
    "gpuinv-collector": {"libcurl.so.4", "libgnutls.so.30", "libpq.so.5"},
    "gpuinv-fleet": {"libcurl.so.4"},
}


def unpack(dist, arch, folder):
    tarballs = list(dist.rglob(f"gpuinv-*-linux-{arch}.tar.gz"))
    if not tarballs and arch != ARCH:
        pytest.skip(f"no tarball for {arch} was made")
    run("tar", "-xf", *tarballs, "-C", folder, "--strip-components=1")
    return folder


@pytest.fixture(scope="module")
def unpacked(dist, tmp_path_factory):
    return unpack(dist, ARCH, tmp_path_factory.mktemp("tarball"))


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
def test_libraries_and_symbol_versions(dist, arch, tmp_path):
    newest = {"GLIBC": (2, 28), "GNUTLS": (3, 6, 16), "LIBSYSTEMD": (239,)}  # Those of RHEL 8.
    programs = unpack(dist, arch, tmp_path) / "bin"
    for name, libraries in BEYOND_GLIBC.items():
        headers = run("readelf", "--dynamic", "--version-info", programs / name).stdout
        assert set(re.findall(r"NEEDED.*\[(.*)\]", headers)) - GLIBC == libraries
        assert "RPATH" not in headers and "RUNPATH" not in headers
        versions = re.findall(r"Name: ([A-Z]+)_(\S+)", headers)
        assert versions
        for library, number in versions:
            assert tuple(map(int, re.split("[._]", number))) <= newest[library], (name, number)


def test_the_licences_of_what_is_compiled_in_go_along(unpacked):
    notices = "".join(file.read_text() for file in unpacked.glob("share/doc/gpuinv/NOTICES*"))
    for text in "yaml-cpp", "libsqlite3", "mimalloc", "libmicrohttpd", "GNU LESSER GENERAL PUBLIC":
        assert text in notices


@pytest.fixture
def old_root(unpacked, machine, tmp_path):
    """Nothing but glibc 2.28, the programs, and at /node the sysfs of a node with 8 GPUs."""
    root = tmp_path / "root"
    shutil.copytree(OLD_GLIBC, root / "lib64", True)
    shutil.copytree(unpacked / "bin", root / "bin")
    shutil.copytree(machine("h100x8").sysroot, root / "node", symlinks=True)
    for folder in "proc", "dev", "tmp":
        (root / folder).mkdir()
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


@pytest.fixture
def like_rhel_8(old_root):
    """With the libraries of scripts/packages/old-libraries.txt too."""
    for library in set().union(*BEYOND_GLIBC.values()):
        needs = run("ldd", OLD_LIBRARIES / library).stdout
        for path in [OLD_LIBRARIES / library, *re.findall(rf"=> ({OLD_LIBRARIES}\S+)", needs)]:
            shutil.copy(path, old_root / "lib64")
    (old_root / "etc").mkdir()
    (old_root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    (old_root / "etc/passwd").write_text("root:x:0:0::/:\n")
    return old_root


@pytest.fixture
def old_agent(like_rhel_8, machine):
    agent = Agent(like_rhel_8, machine("no-gpu"))
    agent.command = [*inside(like_rhel_8), "/bin/gpuinv-agent"]
    agent.command += ["--config", "/config.yaml", "--sysroot", "/node"]
    yield agent
    agent.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    if request.param == "sqlite":
        yield "/fleet.db"
    else:
        with Postgres() as server:
            yield server.create()


def test_the_agent_reports_to_the_collector_on_old_libraries(like_rhel_8, old_agent, database):
    issue(like_rhel_8, "localhost")
    tls = ["--cert-file", "/localhost.crt", "--key-file", "/localhost.key"]
    enter = inside(like_rhel_8)
    logs = like_rhel_8 / "collector"
    logs.mkdir()
    collector = Collector(logs, *tls, prefix=enter, db=database, program="/bin/gpuinv-collector")
    url = f"https://localhost:{collector.start().port}"
    try:
        entry = {"url": f"{url}/api/v1/inventories", "ca_file": "/localhost.crt"}
        old_agent.configure(collectors=[entry])
        old_agent.start().reload(labels={"rack": "b12"})
        collector.tls = ssl.create_default_context(cafile=like_rhel_8 / "localhost.crt")
        wait_for(lambda: "b12" in collector.fetch("nodes", "gpu017", status=None).text)
        old_agent.stop()
        assert len(collector.items("devices")) == 8
        fleet = ["/bin/gpuinv", "fleet", "--url", url, "--ca-file", "/localhost.crt", "nodes"]
        assert "gpu017" in run(*enter, *fleet).stdout
    finally:
        collector.stop()


def test_a_wrong_host_name_is_retried_slowly_with_libcurl_7_61(like_rhel_8, old_agent):
    """That libcurl gives this fault a number of its own."""
    greetings = []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*issue(like_rhel_8, "elsewhere.invalid"))
    context.sni_callback = lambda *_: greetings.append(True)
    with MockCollector(context) as server:
        old_agent.configure(collectors=[{"url": server.url, "ca_file": "/elsewhere.invalid.crt"}])
        old_agent.start().wait_for_log("target host name")
        time.sleep(3)  # After a passing fault, the first retry comes within a second.
    assert (len(greetings), server.requests, len(old_agent.spooled())) == (1, [], 1)


def test_the_agent_loads_drivers_and_uses_this_systems_libcurl(unpacked, machine, tmp_path):
    with MockCollector() as collector:
        entry = {"url": collector.url, "compress": True}
        agent = Agent(tmp_path, machine("h100x8"), collectors=[entry])
        agent.command[0] = unpacked / "bin/gpuinv-agent"
        agent.once()
    (report,) = collector.reports()
    assert [gpu["cuda"]["compute_capability"] for gpu in report["devices"]] == ["9.0"] * 8


def test_the_tarball_installs_as_the_manual_says(debian):
    debian.install("libcurl4 libpq5 systemd")
    manual = (ROOT / "docs/install.md").read_text()
    debian.sh("cd /dist\n" + re.findall(r"^sudo (tar .*)", manual, re.MULTILINE)[0])
    debian.sh("systemd-sysusers; systemctl enable gpuinv-agent; id gpuinv")
    debian.sh(
        "systemd-analyze verify --man=no "
        "gpuinv-agent.service gpuinv-boot.service gpuinv-collector.service"
    )
    assert "valid" in debian.sh("gpuinv-agent --check-config")
