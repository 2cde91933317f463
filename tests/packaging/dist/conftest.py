import os
import re
import shutil
from pathlib import Path

import pytest

from support.programs import ROOT, run

INSTALL = "DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends"


class Root:
    """A throw-away root file system."""

    def __init__(self, path):
        self.path = path
        self.enter = ["systemd-nspawn", "--quiet", "--register=no", "--keep-unit"]
        self.enter += ["--private-network", "--console=pipe", "--directory", path]

    def __truediv__(self, name):
        return self.path / name

    def sh(self, script, **options):
        return run(*self.enter, "sh", "-ec", script, timeout=180, input="", **options).stdout

    def install(self, packages):
        self.sh(f"{INSTALL} {packages}")

    def add_newer_debs(self):
        """In /newer: the packages of /dist, as a later version."""
        (self / "newer").mkdir()
        for deb in (self / "dist").glob("*.deb"):
            tree = self / "newer" / deb.stem
            run("dpkg-deb", "--raw-extract", deb, tree)
            control = tree / "DEBIAN/control"
            control.write_text(re.sub(r"(Version: |gpuinv \(= )", r"\g<1>1:", control.read_text()))
            run("dpkg-deb", "-Znone", "--build", tree, self / "newer" / deb.name)


@pytest.fixture(scope="session")
def dist():
    if "GPUINV_DIST" not in os.environ:
        pytest.skip("slow: run scripts/package, then scripts/test-packages")
    return Path(os.environ["GPUINV_DIST"])


@pytest.fixture(scope="session")
def pristine_debian(dist):
    """Only the base system, kept for later runs. What the tests go on to install is in apt's cache,
    so that they need no network."""
    folder = ROOT / "build/debian-root"
    if not (folder / ".complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        release = run("sh", "-c", ". /etc/os-release; printf $VERSION_CODENAME").stdout
        run("debootstrap", "--variant=minbase", release, folder, timeout=1200)
        (folder / ".complete").touch()
    for name, source in {"dist": dist, "released": os.environ["GPUINV_RELEASED_DIST"]}.items():
        shutil.rmtree(folder / name, ignore_errors=True)
        shutil.copytree(
            source, folder / name, ignore=shutil.ignore_patterns("aarch64", "*.oci.tar")
        )
    script = f"apt-get update -qq && {INSTALL} --download-only /released/*.deb"
    script += f" && {INSTALL} --download-only /dist/*.deb curl dbus rpm"
    script += f" && {INSTALL} --download-only ansible-core"  # Without curl, it takes wget.
    run("chroot", folder, "sh", "-c", script, timeout=1200)
    return folder


@pytest.fixture
def debian(pristine_debian, tmp_path):
    root = Root(tmp_path / "root")
    run("cp", "--archive", pristine_debian, root.path, timeout=300)
    yield root
    shutil.rmtree(root.path)
