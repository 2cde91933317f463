import ctypes
import json
import os
from pathlib import Path

import pytest

from support.agent import wait_for
from support.programs import lacking


def probes(inventory):
    return {probe["name"]: probe for probe in inventory["probes"]}


def drivers_started_by(agent, action):
    before = len(agent.node.started())
    action()
    return {name.split(".")[0] for name in agent.node.started()[before:]}


def test_a_routine_scan_reuses_cuda_and_opencl_and_says_so(make_agent):
    agent = make_agent().start()
    full = agent.inventory()
    assert drivers_started_by(agent, agent.scan) == {"nvml"}
    routine = agent.inventory()
    assert routine["fingerprint"] == full["fingerprint"] and routine["devices"] == full["devices"]
    aged = {name for name, probe in probes(routine).items() if probe["age_seconds"] > 0}
    assert aged == {"cuda", "opencl"}
    assert full["fingerprint"] == agent.node.inventory("--config", agent.config)["fingerprint"]


@pytest.mark.parametrize(
    "change",
    [
        ["[nvidia]", "version = 590.44.01"],
        ["[gpu1]", "present = no"],
        ["[gpu1]", "nvml.fault = 15"],
        ["[gpu1]", "nvml.ComputeMode = 2"],
        ["[gpu0]", "mig = 3g.20gb 3g.20gb"],
        ["[platform.rusticl]"],
    ],
    ids=" ".join,
)
def test_a_change_brings_a_full_scan(make_agent, machine, change):
    agent = make_agent(machine("mig")).start()
    agent.node.change(*change)
    assert drivers_started_by(agent, agent.scan) == {"nvml", "cuda", "opencl"}


def test_a_failed_probe_is_asked_again(make_agent, machine):
    agent = make_agent(machine("h100", "[nvidia]", "cuda.init = error 802")).start()
    assert probes(agent.inventory())["cuda"]["status"] == "failed"
    agent.node.change("[nvidia]", "cuda.init = -")
    assert probes(agent.scan())["cuda"]["status"] == "ok"


def test_scans_and_full_scans_come_by_themselves(make_agent):
    agent = make_agent(interval="1s", full_scan_interval="1s").start()
    wait_for(lambda: agent.node.started().count("cuda") >= 2)


def test_sysfs_only_loads_no_driver(make_agent):
    agent = make_agent(sysfs_only=True)
    agent.once()
    agent.run("--wait-for-driver", "1s")
    assert agent.node.started() == [] and len(agent.inventory()["devices"]) == 1


def test_between_scans_no_driver_is_loaded_and_no_child_is_left(make_agent):
    agent = make_agent().start()
    wait_for(lambda: agent.children() == [])
    assert str(agent.node.folder) not in Path(f"/proc/{agent.process.pid}/maps").read_text()


def test_a_driver_that_appears_later(make_agent, machine):
    node = machine("h100", "[nvidia]", "libcuda = absent", "libnvidia-ml = absent")
    agent = make_agent(node, files=[{"format": "slurm-gres", "path": "gres.conf"}]).start()
    agent.wait_for_log("gres.conf as it is")
    node.change("[nvidia]", "libcuda = -", "libnvidia-ml = -")
    assert agent.scan()["devices"][0]["cuda"]["compute_capability"] == "9.0"
    agent.wait_for_log("gres.conf is current again")


def test_a_hung_driver_is_reported_and_gets_no_second_child(make_agent, machine):
    """Nobody can reap a process that a debugger holds, just as one that is stuck in a driver."""
    ptrace_seize = 0x4206
    agent = make_agent(machine("h100", "[nvidia]", "nvml.init = hang"), timeout="2s").launch()
    wait_for(lambda: "nvml" in agent.node.started())
    (stuck,) = wait_for(lambda: [pid for pid in agent.children() if is_nvml_probe(pid)])
    if ctypes.CDLL(None).ptrace(ptrace_seize, stuck, None, None) != 0:
        lacking("ptrace")
    assert probes(wait_for(agent.inventory))["nvml"]["status"] == "timeout"
    agent.node.change("[nvidia]", "nvml.init = -")
    assert "still stuck" in probes(agent.scan())["nvml"]["detail"]
    assert agent.node.started().count("nvml") == 1
    os.waitpid(stuck, 0)
    assert probes(agent.scan())["nvml"]["status"] == "ok"


def is_nvml_probe(pid):
    try:
        return b"\0nvml\0" in Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return False


def test_waiting_for_the_driver_at_boot(make_agent, machine):
    agent = make_agent(machine("h100", "[nvidia]", "cuda.init = error 802"))
    assert "not ready within 100ms" in agent.run("--wait-for-driver", "0.1", status=1).stderr
    agent.launch("--wait-for-driver", "1m").wait_for_log("waiting for the driver")
    agent.node.change("[nvidia]", "cuda.init = -")
    assert agent.process.wait(30) == 0
    assert not (agent.folder / "run").exists()  # Root leaves nothing that the agent cannot replace.
    make_agent(machine("no-gpu")).run("--wait-for-driver", "1h")


def test_a_wait_that_is_stopped_does_not_blame_the_driver(make_agent, machine):
    agent = make_agent(machine("h100", "[nvidia]", "cuda.init = error 802"))
    agent.launch("--wait-for-driver", "1h").wait_for_log("waiting for the driver")
    agent.process.terminate()
    assert agent.process.wait(30) == 1 and "stopped while waiting" in agent.log()


def test_a_skipped_probe_does_not_make_every_scan_a_full_one(make_agent, machine):
    agent = make_agent(machine("h100", "[gpu0]", "power = suspended")).start()
    assert probes(agent.inventory())["cuda"]["status"] == "skipped"
    assert drivers_started_by(agent, agent.scan) == set()
    agent.node.change("[gpu0]", "power = active")
    assert probes(agent.scan())["cuda"]["status"] == "ok"


def test_an_unreadable_expect_file_is_a_warning_and_stops_no_report(make_agent, machine):
    agent = make_agent(machine("mixed"), expect="good.json").start()
    assert [finding["code"] for finding in agent.inventory()["findings"]] == ["expect_unreadable"]
    agent.node.run("--json", "-o", agent.folder / "good.json")
    assert agent.scan()["findings"] == []
    (agent.folder / "good.json").unlink()
    agent.node.change("[gpu1]", "present = no")
    assert agent.scan()["findings"][0]["code"] == "device_missing"


def test_a_boot_waits_for_no_card_that_is_not_for_jobs(make_agent, machine):
    old_card = "[gpu1]", "model = quadro-m2200", "address = 0000:c3:00.0", "driver = -"
    make_agent(machine("h100", *old_card)).run("--wait-for-driver", "0.1")
    agent = make_agent(machine("mixed", "[gpu1]", "driver = -"))
    assert "no driver has claimed" in agent.run("--wait-for-driver", "0.1", status=1).stderr
    agent.configure(exclude=["3b:00.0"])
    agent.run("--wait-for-driver", "0.1")


def test_diff_knows_a_lost_card_by_the_id_that_its_node_remembers(make_agent, machine):
    agent = make_agent(machine("mixed"))
    agent.once()
    old = agent.inventory()["devices"][1]["id"]
    agent.node.change("[gpu1]", "driver = -")
    agent.gpuinv("--json", "-o", agent.folder / "lost.json")
    lost = json.loads((agent.folder / "lost.json").read_text())["devices"][1]
    assert (lost["id"], lost["uuid"]) == (old, None)
    new = "GPU-11111111-2222-4333-8444-555555555555"
    after = machine("mixed", "[gpu1]", f"uuid = {new}", "serial = 42").save()
    result = agent.gpuinv("diff", "--json", agent.folder / "lost.json", after, status=1)
    changes = json.loads(result.stdout)["changes"]
    assert [(change["kind"], change["before"], change["after"]) for change in changes] == [
        ("device_replaced", old, new),
        ("state_changed", "unavailable", "ok"),
    ]
