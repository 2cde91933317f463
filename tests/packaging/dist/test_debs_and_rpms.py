import json
import platform
import re

import pytest

from support.programs import ROOT, run

SITE_CONFIG = "labels: {rack: b12}\n"


def test_lintian_finds_no_error(dist):
    debs = sorted(dist.glob("*.deb"))
    assert len(debs) == 3
    run("lintian", "--allow-root", "--fail-on", "error", *debs, timeout=600)


def test_no_package_depends_on_a_driver(dist):
    needs = [run("dpkg-deb", "-f", deb, "Depends", "Recommends") for deb in dist.glob("*.deb")]
    needs += [run("rpm", "-qp", "--requires", rpm) for rpm in dist.glob("*.rpm")]
    assert len(needs) == 6
    for result in needs:
        assert "libc" in result.stdout
        assert not re.search("nvidia|cuda|opencl|icd|rocm", result.stdout, re.IGNORECASE)


# There is no Red Hat root here, and the rpm of a Debian root knows of no installed libraries.
STEPS = {
    "deb": ["dpkg -i /newer/*.deb", "dpkg -r"],
    "rpm": ["rpm -U --nodeps /newer/*.rpm", "rpm -e --nodeps"],
}


def add_newer_rpms(root, work):
    spec = (ROOT / "packaging/rpm/gpuinv.spec").read_text()
    new_default = 'echo "#new_key: 1" >>%{buildroot}/etc/gpuinv/config.yaml'
    (work / "newer.spec").write_text(spec.replace("\n%post ", f"\n{new_default}\n%post ", 1))
    portable = ROOT / f"build/portable-{platform.machine()}"
    macros = {"gpuinv_version": 999, "gpuinv_source": ROOT, "gpuinv_build": portable}
    macros |= {"_topdir": work, "_rpmdir": root / "newer", "_rpmfilename": "%%{NAME}.rpm"}
    defines = [f"--define={name} {value}" for name, value in macros.items()]
    run("rpmbuild", "-bb", work / "newer.spec", *defines, timeout=300)


@pytest.mark.parametrize("kind", STEPS)
def test_install_run_upgrade_and_remove(debian, kind, tmp_path):
    upgrade, remove = STEPS[kind]
    if kind == "deb":
        debian.install("/dist/*.deb")
    else:
        debian.install("rpm libcurl4 libpq5 systemd")
        debian.sh("rpm -i --nodeps /dist/*.rpm")
    assert json.loads(debian.sh("cd /tmp; gpuinv --json"))["schema_version"].startswith("1.")
    assert {"video", "render"} <= set(debian.sh("id -nG gpuinv").split())
    assert "valid" in debian.sh("gpuinv-agent --check-config")
    assert "valid" in debian.sh("id gpuinv-collector; gpuinv-collector --check-config")
    assert "inventory-1.schema.json" in debian.sh("ls /usr/share/gpuinv")
    debian.sh("systemctl enable gpuinv-agent gpuinv-boot gpuinv-collector")

    (debian / "etc/gpuinv/config.yaml").write_text(SITE_CONFIG)
    debian.add_newer_debs() if kind == "deb" else add_newer_rpms(debian, tmp_path)
    debian.sh(upgrade)
    assert json.loads(debian.sh("gpuinv --json"))["node"]["labels"] == {"rack": "b12"}
    assert debian.sh("systemctl is-enabled gpuinv-agent") == "enabled\n"

    debian.sh(f"{remove} gpuinv-collector gpuinv-agent gpuinv")
    assert debian.sh("find /usr /etc/systemd -name '*gpuinv*'") == ""
    kept = "config.yaml" if kind == "deb" else "config.yaml.rpmsave"
    assert (debian / "etc/gpuinv" / kept).read_text() == SITE_CONFIG
