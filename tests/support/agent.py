"""A real gpuinv-agent on a fake node, with all its files in one folder."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

from support.programs import BUILD, run

AGENT = BUILD / "bin/gpuinv-agent"


def wait_for(condition, seconds=30, pause=0.005):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return result


def children_of(parent):
    """Their names, by process id."""
    children = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            stat = Path(f"/proc/{pid}/stat").read_text(errors="replace")
            name, _, fields = stat.partition("(")[2].rpartition(")")
            if int(fields.split()[1]) == parent:
                children[int(pid)] = name
    return children


class Agent:
    def __init__(self, folder, node, **settings):
        self.folder = folder
        self.node = node
        self.config = folder / "config.yaml"
        self.settings = {"node_name": "gpu017", "interval": "30d"}
        self.settings |= {"state_dir": "state", "run_dir": "run"}
        self.env = {**node.env, "no_proxy": "*"}
        self.command = [AGENT, "--config", self.config, "--sysroot", node.sysroot]
        self.process = None
        self.configure(**settings)

    def configure(self, **settings):
        self.settings |= settings
        self.config.write_text(json.dumps(self.settings, default=str, indent=1))

    def run(self, *flags, **options):
        return run(*self.command, *flags, env=self.env, **options)

    def once(self, *flags, **options):
        return self.run("--once", *flags, **options)

    def launch(self, *flags, **options):
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                [*self.command, *flags], env={**os.environ, **self.env}, stderr=log, **options
            )
        return self

    def start(self, *flags, **options):
        """Returns after the first scan."""
        return self.await_scan(lambda: self.launch(*flags, **options))

    def ask_for_scan(self):
        self.process.send_signal(signal.SIGUSR1)

    def scan(self):
        return self.await_scan(self.ask_for_scan).inventory()

    def reload(self, **settings):
        self.configure(**settings)
        return self.await_scan(lambda: self.process.send_signal(signal.SIGHUP)).inventory()

    def await_scan(self, cause):
        before = self.inventory().get("report_id")
        cause()
        wait_for(lambda: self.inventory().get("report_id") != before or self.has_ended())
        assert not self.has_ended(), self.log()
        return self

    def has_ended(self):
        return self.process.poll() is not None

    def stop(self):
        self.process.terminate()
        assert self.process.wait(10) == 0, self.log()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def close(self):
        """Politely first: a fake driver that hangs would outlive a killed agent."""
        if self.process:
            self.process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
        self.kill()

    def log(self):
        return (self.folder / "log").read_text()

    def wait_for_log(self, text):
        wait_for(lambda: text in self.log())

    def inventory(self):
        path = self.folder / "run/inventory.json"
        return json.loads(path.read_text()) if path.exists() else {}

    def spooled(self):
        return sorted(self.folder.glob("state/spool-1/*/*.json.gz"))

    def refused(self):
        return sorted(self.folder.glob("state/spool-1/*/refused/*.json.gz"))

    def children(self):
        return list(children_of(self.process.pid))

    def gpuinv(self, *arguments, **options):
        """The command-line program, with the agent's configuration."""
        return self.node.run("--config", self.config, *arguments, **options)
