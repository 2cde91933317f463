"""A node that `gpuinv repair` takes through its steps, on a real Slurm."""

import json
import shutil

import pytest

from support.kernel import log, reboot, xid
from support.slurm import Member

REBOOTS = "RebootProgram=/bin/true"
ADDRESS = "0000:00:06"


class Patient(Member):
    def __init__(self, cluster, machine, name="gpu001", settings=""):
        super().__init__(cluster, machine("h100", "[gpu0]", "cuda.free = 140e6"), name)
        self.cluster = cluster
        self.set(settings)

    def set(self, settings):
        self.configure(f"repair: {{settle: 1m, test: 1s, {settings}}}")

    def fall_ill(self, code=119):
        log(self.node, xid(code, "Timeout", ADDRESS), at=1)
        self.run("slurm", "health")

    def boot(self, *changes, uptime=90):
        reboot(self.node, "[files]", f"proc/uptime = {uptime}.00 1.00", *changes)
        shutil.rmtree(self.folder / "run", ignore_errors=True)

    def come_back(self, *changes, **options):
        self.cluster.wait_until(lambda: "REBOOT_ISSUED" in self.cluster.state())
        self.boot(*changes, **options)
        self.cluster.restart_slurmd()
        self.cluster.wait_until(lambda: self.cluster.state() == {"IDLE", "DRAIN"})

    def repair(self, *flags):
        """Its state or its step, and its message."""
        result = self.run("repair", "--json", *flags, status=None)
        answer = json.loads(result.stdout or pytest.fail(result.stderr))
        assert result.returncode == (2 if answer["state"] == "needs_person" else 0)
        return answer["step"] or answer["state"], answer["message"]

    def steps(self, count):
        self.cluster.wait_until(lambda: "NOT_RESPONDING" not in self.cluster.state())
        return [self.repair()[0] for _ in range(count)]

    def service(self):
        return json.loads(self.run("--json", "--quick").stdout)["service"]
