import json

import pytest


def is_reused(agent, *flags):
    printed = json.loads(agent.gpuinv("--json", "--max-age", "1h", *flags).stdout)
    assert printed["devices"]
    return printed["report_id"] == agent.inventory().get("report_id")


@pytest.fixture
def agent(make_agent):
    agent = make_agent()
    agent.once()
    return agent


def test_a_young_inventory_answers_without_a_scan(agent):
    started = agent.node.started()
    file = agent.folder / "run/inventory.json"
    for command in ["--json"], ["slurm", "gres"], ["--type", "cpu"]:
        recent = agent.gpuinv(*command, "--max-age", "1h").stdout
        assert recent == agent.gpuinv(*command, "--from", file).stdout
    assert agent.node.started() == started


@pytest.mark.parametrize("collected_at", ["2001-01-01T00:00:00Z", "9999-01-01T00:00:00Z", "today"])
def test_an_old_or_future_one_is_passed_over(agent, collected_at):
    inventory = agent.inventory() | {"collected_at": collected_at}
    (agent.folder / "run/inventory.json").write_text(json.dumps(inventory))
    assert not is_reused(agent)


@pytest.mark.parametrize("file", ["proc/uptime = 99999.00 1", "proc/sys/kernel/random/boot_id = b"])
def test_the_kernel_must_agree_that_it_is_young(agent, file):
    assert is_reused(agent)
    agent.node.change("[files]", file)
    assert not is_reused(agent)


@pytest.mark.parametrize("text", [None, "", "[]", "{}", '{"devices": 5}'])
def test_a_missing_or_damaged_file_means_a_scan(agent, text):
    file = agent.folder / "run/inventory.json"
    file.unlink() if text is None else file.write_text(text)
    assert "H100" in agent.gpuinv("--max-age", "1h").stdout


def test_flags_that_change_the_findings_mean_a_scan(agent):
    assert not is_reused(agent, "--expect-gpus", "8")
    assert not is_reused(agent, "--ignore", "persistence_off")


def test_a_scan_that_skipped_the_drivers_is_passed_over(agent):
    agent.gpuinv("pause")
    agent.once()
    agent.gpuinv("resume")
    assert not is_reused(agent)


def test_wake_does_not_take_an_inventory_in_which_a_gpu_slept(make_agent, machine):
    agent = make_agent(machine("mi210x4", "[gpus]", "power = suspended"))
    agent.once()
    woken = json.loads(agent.gpuinv("--json", "--wake", "--max-age", "1h").stdout)
    assert {device["presence"] for device in woken["devices"]} == {"answering"}
