"""From the packages of the last release to these, under a real systemd and with data in place."""

import json

from support.agent import wait_for
from support.booted import add_fake_node, booting

# Nothing listens at the second address before the upgrade, so its reports wait in the spool.
CONFIG = """\
node_name: gpu017
interval: 30d
labels: {rack: b12}
collectors:
  - {url: "http://127.0.0.1:8790/api/v1/inventories"}
  - {url: "http://127.0.0.1:8791/api/v1/inventories"}
files:
  - {format: slurm-gres, path: /var/lib/gpuinv/gres.conf}
"""
SERVICES = "gpuinv-collector", "gpuinv-agent"


def api(system, path, port=8790):
    answer = system.sh(f"curl -fs http://127.0.0.1:{port}/api/v1/{path}", status=None)
    return json.loads(answer) if answer else None


def stored_racks(system, port=8790):
    """Of each inventory that a collector holds of the node, oldest first."""
    page = api(system, "nodes/gpu017/inventories", port) or {"items": []}
    paths = [f"nodes/gpu017/inventories/{item['id']}" for item in reversed(page["items"])]
    return [api(system, path, port)["node"]["labels"]["rack"] for path in paths]


def spooled(system):
    return system.sh("find /var/lib/gpuinv -name '*.json.gz' -exec md5sum {} +").splitlines()


def test_an_upgrade_keeps_the_configuration_the_spool_and_the_history(debian):
    debian.install("/released/*.deb curl dbus")
    add_fake_node(debian)
    config = debian / "etc/gpuinv/config.yaml"
    config.write_text(CONFIG)
    debian.sh(f"systemctl enable {' '.join(SERVICES)}")
    with booting(debian) as system:
        wait_for(lambda: stored_racks(system) == ["b12"], seconds=90, pause=0.5)
        config.write_text(edited := CONFIG.replace("b12", "c7"))
        system.sh("systemctl reload gpuinv-agent")
        wait_for(lambda: stored_racks(system) == ["b12", "c7"], pause=0.5)
        wait_for(lambda: len(spooled(system)) == 2, pause=0.5)
        waiting, events = spooled(system), api(system, "events")["items"]
        gres = system.sh("cat /var/lib/gpuinv/gres.conf")
        pids = [system.show("MainPID", unit) for unit in SERVICES]
        old = system.sh("gpuinv --version")

        system.sh(
            "apt-get install -qq --no-install-recommends "
            "-o DPkg::Options::=--force-confold /dist/*.deb"
        )

        new = system.sh("gpuinv --version").split()[-1]
        assert new not in old
        for unit, pid in zip(SERVICES, pids):
            assert system.show("ActiveState", unit) == "active"
            assert system.show("UnitFileState", unit) == "enabled"
            assert system.show("MainPID", unit) != pid
            assert new in system.sh(f"/proc/{system.show('MainPID', unit)}/exe --version")
        assert config.read_text() == edited
        assert set(waiting) <= set(spooled(system))

        def latest_report():
            return (api(system, "nodes/gpu017") or {}).get("generator", {}).get("version")

        wait_for(lambda: latest_report() == new, seconds=90, pause=0.5)
        assert stored_racks(system)[:2] == ["b12", "c7"]
        kept = api(system, "events")["items"][-len(events) :]
        assert [{key: now[key] for key in then} for now, then in zip(kept, events)] == events
        assert system.sh("cat /var/lib/gpuinv/gres.conf") == gres

        system.sh(
            """systemd-run gpuinv-collector --config /dev/null \
                --listen 127.0.0.1:8791 --db /srv/second.db
            until curl -fs http://127.0.0.1:8791/api/v1/summary; do sleep 0.2; done
            systemctl restart gpuinv-agent"""
        )
        wait_for(lambda: not spooled(system), pause=0.5)
        assert stored_racks(system, 8791)[:2] == ["b12", "c7"]
