"""The packaged units under a real systemd, which enforces their sandbox, on a fake node."""

import json
import time

import pytest

from support.agent import wait_for
from support.booted import add_fake_node, booting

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


@pytest.fixture
def booted(debian):
    debian.install("/dist/*.deb dbus")
    add_fake_node(
        debian, "WatchdogSec=4s", "RestartSec=100ms", "LoadCredential=token:/etc/gpuinv/token"
    )
    debian.add_newer_debs()
    (debian / "etc/gpuinv/config.yaml").write_text(CONFIG)
    (debian / "etc/systemd/system/slurmd.service").write_text(SLURMD)
    debian.sh(
        """cd /etc/gpuinv; umask 077; echo 0123456789abcdef0123456789abcdef >token
        install -m 640 -g gpuinv-collector token collector-token
        systemctl enable gpuinv-boot gpuinv-agent slurmd"""
    )
    with booting(debian) as system:
        system.wait_for("StatusText", "8 devices, 0 findings; 1 report waiting")
        yield system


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
