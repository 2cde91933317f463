"""A throw-away root, booted under a real systemd."""

import contextlib
import json
import subprocess

from support.agent import children_of, wait_for
from support.machine import Machine
from support.programs import ROOT, run


class Booted:
    def __init__(self, init):
        self.enter = ["nsenter", "--all", "--target", init, "--root", "--wd"]

    def sh(self, script, **options):
        return run(*self.enter, "sh", "-ec", script, timeout=180, **options).stdout.strip()

    def show(self, name, unit="gpuinv-agent"):
        return self.sh(f"systemctl show --value -p {name} {unit}", status=None)

    def wait_for(self, name, value, unit="gpuinv-agent"):
        wait_for(lambda: self.show(name, unit) == value, pause=0.2)

    def wait_for_log(self, text, priority="info"):
        command = f"journalctl -u gpuinv-agent -p {priority}..{priority}"
        wait_for(lambda: text in self.sh(command), pause=0.2)

    def inventory(self):
        return json.loads(self.sh("cat /run/gpuinv/inventory.json"))


def add_fake_node(root, *agent_settings):
    """At /srv/node. The units differ only in where they look, and in these settings."""
    folder = root / "srv/node"
    folder.mkdir()
    node = Machine(folder, "h100x8")
    for icd in folder.glob("vendors/*.icd"):
        icd.write_text(icd.read_text().removeprefix(str(root.path)))
    for link in [path for path in folder.rglob("*") if path.is_symlink()]:
        target = str(link.readlink()).removeprefix(str(root.path))
        link.unlink()
        link.symlink_to(target)
    variables = ["LD_LIBRARY_PATH=/srv/node/lib"]
    for name in "OCL_ICD_VENDORS", "GPUINV_FAKE_SCRIPT":
        variables += [f"{name}={node.env[name].removeprefix(str(root.path))}"]
    extras = {"gpuinv-boot": [], "gpuinv-agent": agent_settings}
    for name, extra in extras.items():
        unit = (ROOT / f"systemd/{name}.service").read_text().splitlines()
        lines = ["[Service]", f"Environment={' '.join(variables)}", "ExecStart=", *extra]
        lines += [f"{line} --sysroot /srv/node/root" for line in unit if "ExecStart=" in line]
        (root / f"etc/systemd/system/{name}.service.d").mkdir()
        (root / f"etc/systemd/system/{name}.service.d/test.conf").write_text("\n".join(lines))


def init_below(pid):
    return next((child for child, name in children_of(pid).items() if name == "systemd"), None)


@contextlib.contextmanager
def booting(root):
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen([*root.enter, "--boot"], **quiet) as container:
        try:
            yield Booted(wait_for(lambda: init_below(container.pid), pause=0.2))
        finally:
            container.terminate()
            container.wait()
            journal = ["journalctl", "--directory", root / "var/log/journal"]
            print(run(*journal, status=None).stdout)  # Shown if the test failed.
