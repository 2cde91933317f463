"""The packages of `scripts/package --aarch64`. Their programs run under qemu."""

import json

import pytest

from support.agent import Agent
from support.collector import Collector
from support.programs import ROOT, run

BUILD = ROOT / "build/portable-aarch64"
EMULATE = [ROOT / "packaging/portable/emulate", BUILD / "debian"]
PROGRAMS = ["gpuinv", "gpuinv-agent", "gpuinv-collector", "gpuinv-fleet"]


@pytest.fixture(scope="module")
def packages(dist):
    if not (dist / "aarch64").exists():
        pytest.skip("run scripts/package --aarch64")
    return dist / "aarch64"


@pytest.fixture(scope="module")
def installed(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("debs")
    for deb in packages.glob("*.deb"):
        run("dpkg-deb", "-x", deb, folder)
    return folder / "usr/bin"


def test_the_packages_name_their_architecture_and_libraries(packages):
    fields = "${Package} ${Architecture} ${Depends}"
    debs = [run("dpkg-deb", "-W", "--showformat", fields, deb) for deb in packages.glob("*.deb")]
    assert sorted(deb.stdout.partition(", gpuinv")[0] for deb in debs) == [
        "gpuinv arm64 libc6 (>= 2.28)",
        "gpuinv-agent arm64 libc6 (>= 2.28), libcurl4, libsystemd0",
        "gpuinv-collector arm64 libc6 (>= 2.28), libcurl4, libgnutls30, libpq5",
    ]
    rpms = run("rpm", "-qp", "--qf", "%{NAME}.%{ARCH} ", *packages.glob("*.rpm")).stdout
    assert sorted(rpms.split()) == sorted(f"{name}.aarch64" for name in PROGRAMS[:3])
    run("lintian", "--allow-root", "--fail-on", "error", *packages.glob("*.deb"), timeout=600)


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_programs_suit_pages_of_64_kib(installed, name):
    """Grace's kernels have them."""
    lines = run("readelf", "--wide", "--file-header", "--segments", installed / name).stdout
    assert "AArch64" in lines
    segments = [line.split() for line in lines.splitlines() if line]
    assert {words[-1] for words in segments if words[0] == "LOAD"} == {"0x10000"}
    (relro,) = [words for words in segments if words[0] == "GNU_RELRO"]
    assert (int(relro[2], 16) + int(relro[5], 16)) % 0x10000 == 0


@pytest.mark.parametrize("page_size", [4096, 65536])
def test_the_agent_reports_to_the_collector(installed, machine, tmp_path, page_size):
    emulate = ["env", f"QEMU_PAGESIZE={page_size}", *EMULATE]
    collector = Collector(tmp_path, prefix=emulate, program=installed / "gpuinv-collector").start()
    try:
        entry = {"url": f"{collector.url.rstrip('/')}/api/v1/inventories"}
        agent = Agent(tmp_path, machine("gh200"), collectors=[entry])
        agent.command[:1] = [*emulate, installed / "gpuinv-agent"]
        agent.once()
        fleet = [installed / "gpuinv", "fleet", "--url", collector.url, "nodes"]
        assert "gpu017" in run(*emulate, *fleet).stdout
        (device,) = json.loads(collector.fetch("nodes", "gpu017").text)["devices"]
        assert device["vendor"] == "nvidia"
    finally:
        collector.stop()
