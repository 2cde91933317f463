"""The packaged units under a real systemd, which enforces their sandbox, on a fake node."""

import json
import subprocess
import time

import pytest

from support.agent import children_of, wait_for
from support.machine import Machine
from support.programs import run

CONFIG = """\
interval: 30d
server: {write_token_file: /etc/gpuinv/collector-token}
collectors: [{url: "http://127.0.0.1:8790/api/v1/inventories", token_credential: token}]
files:
  - {format: slurm-gres, path: /var/lib/gpuinv/gres.conf}
"""
SLURMD = """\
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=grep /dev/nvidia7 /var/lib/gpuinv/gres.conf
[Install]
WantedBy=multi-user.target
"""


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


def add_fake_node(root):
    """At /srv/node. The units differ from the packaged ones only in where they look, and how soon
    the watchdog bites."""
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
    extras = {"gpuinv-boot": [], "gpuinv-agent": ["WatchdogSec=4s", "RestartSec=100ms"]}
    extras["gpuinv-agent"] += ["LoadCredential=token:/etc/gpuinv/token"]
    for name, extra in extras.items():
        unit = (root / f"lib/systemd/system/{name}.service").read_text().splitlines()
        lines = ["[Service]", f"Environment={' '.join(variables)}", "ExecStart=", *extra]
        lines += [f"{line} --sysroot /srv/node/root" for line in unit if "ExecStart=" in line]
        (root / f"etc/systemd/system/{name}.service.d").mkdir()
        (root / f"etc/systemd/system/{name}.service.d/test.conf").write_text("\n".join(lines))


def init_below(pid):
    return next((child for child, name in children_of(pid).items() if name == "systemd"), None)


@pytest.fixture
def booted(debian):
    debian.install("/dist/*.deb dbus")
    add_fake_node(debian)
    debian.add_newer_debs()
    (debian / "etc/gpuinv/config.yaml").write_text(CONFIG)
    (debian / "etc/systemd/system/slurmd.service").write_text(SLURMD)
    debian.sh(
        """cd /etc/gpuinv; umask 077; echo 0123456789abcdef0123456789abcdef >token
        install -m 640 -g gpuinv-collector token collector-token
        systemctl enable gpuinv-boot gpuinv-agent slurmd"""
    )
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen([*debian.enter, "--boot"], **quiet) as container:
        try:
            system = Booted(wait_for(lambda: init_below(container.pid), pause=0.2))
            system.wait_for("StatusText", "8 devices, 0 findings; 1 report waiting")
            yield system
        finally:
            container.terminate()
            container.wait()
            journal = ["journalctl", "--directory", debian / "var/log/journal"]
            print(run(*journal, status=None).stdout)  # Shown if the test failed.


def test_boot_delivery_and_pause(booted):
    booted.wait_for("ActiveState", "active", "slurmd")
    assert booted.sh("stat -c %U:%a /var/lib/gpuinv/gres.conf") == "gpuinv:644"
    inventory = booted.inventory()
    assert [gpu["cuda"]["compute_capability"] for gpu in inventory["devices"]] == ["9.0"] * 8
    booted.wait_for_log("cannot deliver", "warning")
    as_nobody = "setpriv --reuid=nobody --regid=nogroup --clear-groups"
    recent = booted.sh(f"{as_nobody} gpuinv --sysroot /srv/node/root --max-age 1h --json")
    assert json.loads(recent) == inventory

    booted.sh("systemctl start gpuinv-collector")
    booted.wait_for("StatusText", "8 devices, 0 findings")
    booted.wait_for_log("delivering again")
    assert booted.sh("find /var/lib/gpuinv -name '*.json.gz'") == ""

    booted.sh("gpuinv pause; systemctl restart gpuinv-agent")
    wait_for(lambda: booted.inventory()["devices"][0]["state"] == "unknown", pause=0.2)
    booted.sh("gpuinv resume; systemctl reload gpuinv-agent")
    wait_for(lambda: booted.inventory()["devices"][0]["state"] == "ok", pause=0.2)


def test_reload_and_the_drop_in_that_the_log_asks_for(booted):
    pid = booted.show("MainPID")
    booted.sh("echo '  - {format: json, path: /srv/out/node.json}' >>/etc/gpuinv/config.yaml")
    booted.sh("systemctl reload gpuinv-agent")
    booted.wait_for_log("install -d -o gpuinv /srv/out`, add `ReadWritePaths=/srv/out`", "warning")
    booted.sh("cp /etc/gpuinv/config.yaml /good; echo 'intervall: 1s' >>/etc/gpuinv/config.yaml")
    booted.sh("systemctl reload gpuinv-agent", status=1)
    booted.wait_for_log("config.yaml:7: intervall: unknown key")
    assert (booted.show("MainPID"), booted.show("ActiveState")) == (pid, "active")

    booted.sh(
        """cp /good /etc/gpuinv/config.yaml; install -d -o gpuinv /srv/out
        cd /etc/systemd/system/gpuinv-agent.service.d
        printf '[Service]\\nReadWritePaths=/srv/out' >out.conf
        systemctl daemon-reload; systemctl restart gpuinv-agent"""
    )
    wait_for(lambda: booted.sh("ls /srv/out") == "node.json", pause=0.2)


def test_watchdog_upgrade_stop_and_removal(booted):
    time.sleep(10)
    assert booted.show("NRestarts") == "0"
    booted.sh(f"kill -STOP {booted.show('MainPID')}")
    booted.wait_for("NRestarts", "1")
    booted.wait_for("ActiveState", "active")
    assert "Watchdog timeout" in booted.sh("journalctl -u gpuinv-agent")

    before = booted.show("MainPID")
    booted.sh("dpkg -i /newer/*.deb")
    assert booted.show("ActiveState") == "active" and booted.show("MainPID") != before
    assert booted.show("ActiveState", "gpuinv-collector") == "inactive"

    booted.sh("systemctl stop gpuinv-agent")
    assert (booted.show("Result"), booted.show("ExecMainStatus")) == ("success", "0")
    booted.sh("systemctl start gpuinv-agent; dpkg -r gpuinv-agent")
    assert booted.show("MainPID") == "0"
