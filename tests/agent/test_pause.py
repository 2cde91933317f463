import json
import os
import subprocess
from pathlib import Path

import pytest

from support.agent import wait_for


def test_no_program_opens_a_driver_until_resume(make_agent):
    agent = make_agent(files=[{"format": "slurm-gres", "path": "gres.conf"}])
    agent.once()
    gres, started = (agent.folder / "gres.conf").read_text(), agent.node.started()
    assert "Paused until" in agent.gpuinv("pause", "--for", "30m").stdout
    for inventory in agent.start().inventory(), json.loads(agent.gpuinv("--json").stdout):
        skipped = {p["name"] for p in inventory["probes"] if "gpuinv pause" in (p["detail"] or "")}
        assert skipped >= {"nvml", "cuda", "opencl"}
        assert [device["state"] for device in inventory["devices"]] == ["unknown"]
    agent.gpuinv("check", status=3)
    assert agent.node.started() == started and (agent.folder / "gres.conf").read_text() == gres
    assert agent.gpuinv("resume").stdout == "Resumed.\n"
    assert agent.scan()["devices"][0]["cuda"]["compute_capability"] == "9.0"
    assert agent.gpuinv("resume").stdout == "Not paused.\n"


def test_a_pause_ends_by_itself(make_agent):
    agent = make_agent()
    agent.gpuinv("pause", "--for", "100ms")
    wait_for(lambda: agent.gpuinv("check", status=None).returncode == 0)


@pytest.mark.parametrize(
    "text, status",
    [
        ("{boot} {end} 2001-01-01T00:00:00Z", 3),
        ("{boot} 1 {date}", 0),
        ("boot:another 1 {date}", 3),
        ("boot:another {end} 2001-01-01T00:00:00Z", 0),
    ],
)
def test_the_wall_clock_counts_only_under_another_boot_id(make_agent, text, status):
    agent = make_agent()
    agent.gpuinv("pause")
    file = agent.folder / "run/paused"
    boot, end, date = file.read_text().split()
    file.write_text(text.format(boot=boot, end=end, date=date))
    agent.gpuinv("check", status=status)


def test_pause_returns_only_once_the_probes_have_left(make_agent, machine):
    agent = make_agent(machine("h100", "[nvidia]", "nvml.init = sleep 1000; 0")).launch()
    wait_for(lambda: "nvml" in agent.node.started())
    probes = agent.children()
    agent.gpuinv("pause")
    assert not any(Path(f"/proc/{pid}/exe").exists() for pid in probes)


def test_pause_fails_while_a_probe_is_stuck_but_holds(make_agent, machine):
    agent = make_agent(machine("h100", "[nvidia]", "nvml.init = hang")).launch()
    wait_for(lambda: "nvml" in agent.node.started())
    assert "may hold a GPU" in agent.gpuinv("pause", "--timeout", "1ms", status=1).stderr
    agent.stop()
    agent.gpuinv("check", status=3)


def test_pause_wins_every_race_with_starting_probes(make_agent):
    agent = make_agent()
    again = ["sh", "-c", 'while [ ! -e enough ]; do "$@"; done', "sh", *agent.command, "--once"]
    environment = os.environ | agent.env
    with subprocess.Popen(again, cwd=agent.folder, env=environment, stderr=subprocess.DEVNULL):
        try:
            for _ in range(4):
                before = agent.node.started()
                wait_for(lambda: agent.node.started() != before, pause=0.001)
                agent.gpuinv("pause")
                started, last = agent.node.started(), agent.inventory()
                wait_for(lambda: agent.inventory() != last)
                assert agent.node.started() == started
                agent.gpuinv("resume")
        finally:
            (agent.folder / "enough").touch()


def test_pause_follows_no_symlink_and_refuses_a_bad_length(make_agent):
    agent = make_agent()
    (agent.folder / "run").mkdir()
    (agent.folder / "run/paused").symlink_to("../precious")
    agent.gpuinv("pause")
    assert not (agent.folder / "precious").exists()
    for length in "0", "a while":
        assert "--for" in agent.gpuinv("pause", "--for", length, status=2).stderr


def test_a_shorter_pause_does_not_end_a_longer_one(make_agent):
    agent = make_agent()
    agent.gpuinv("pause", "--for", "30m")
    agent.gpuinv("pause", "--for", "1ms")
    agent.gpuinv("check", status=3)
