"""What a node remembers through its agent."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from support.agent import wait_for
from support.kernel import findings_of, job, log, reboot, xid
from support.programs import GPUINV, run

GONE = ["[gpu2]", "present = no"]
UNCLAIMED = ["driver = -", "nvml = unlisted", "cuda = unlisted", "procfs = absent"]
CLAIMED = ["driver = nvidia", "nvml = -", "cuda = -", "procfs = -"]
ANOTHER = "GPU-00000000-0000-0000-0000-000000000002"


@pytest.fixture
def agent(make_agent, machine):
    """It has seen its node healthy. Three GPUs are enough, and are scanned sooner than eight."""
    others = [line for number in range(3, 8) for line in (f"[gpu{number}]", "present = no")]
    agent = make_agent(
        machine("h100x8", *others), files=[{"path": "gres.conf", "format": "slurm-gres"}]
    )
    agent.once()
    return agent


def check(agent):
    return findings_of(agent.gpuinv("check", "--quick", "--json", status=None))


def faults(agent, *flags):
    return json.loads(agent.gpuinv("faults", "--json", *flags).stdout)["faults"]


def suffer(agent, line):
    """A fault that the agent sees, and the reboot after it."""
    log(agent.node, line)
    agent.once(status=None)
    reboot(agent.node)


def test_only_a_node_without_a_memory_says_that_it_knows_too_little(agent):
    assert agent.gpuinv("faults").stdout == "gpu017: no fault\n"
    details = {probe["name"]: probe["detail"] for probe in agent.inventory()["probes"]}
    assert details["history"] is None
    assert "earlier boots are not known" in " ".join(agent.node.run("faults").stdout.split())


def test_version_1_of_the_memory_opens(make_agent, machine):
    agent = make_agent(machine("h100"))
    shutil.copytree(Path(__file__).parent / "memory-1", agent.folder / "state")
    for _ in range(2):
        (fault,) = faults(agent)
        assert (fault["code"], fault["process"]["job"], fault["active"]) == (48, "81234", False)
        agent.once()
    assert not list(agent.folder.glob("state/*.damaged"))


def test_a_card_that_has_gone_is_missed_until_it_is_back_or_cleared(agent):
    gres = agent.folder / "gres.conf"
    before, serial = gres.read_text(), agent.inventory()["devices"][2]["serial"]
    reboot(agent.node, *GONE)
    for _ in range(2):
        text = agent.gpuinv("check", "--quick", status=2).stdout
        assert "device_missing" in text and serial in text and "slot 3" in text
        agent.once(status=1)
    assert gres.read_text() == before
    assert "CRITICAL: device_missing" in agent.gpuinv("faults").stdout
    (gone,) = agent.inventory()["vanished_devices"]
    assert (gone["serial"], gone["id"]) == (serial, agent.inventory()["findings"][0]["device"])
    assert agent.inventory()["removed_cards"] == []
    agent.node.change("[gpu2]", "present = yes")
    assert check(agent) == []
    agent.node.change(*GONE)
    agent.gpuinv("clear", "0000:3a:00.0")
    assert check(agent) == []
    agent.once()
    assert gres.read_text() != before
    assert [card["id"] for card in agent.inventory()["removed_cards"]] == [gone["id"]]
    agent.node.change("[gpu2]", "present = yes")
    agent.once()
    assert agent.inventory()["removed_cards"] == []
    agent.node.change(*GONE)
    assert check(agent) == ["device_missing"]


def test_a_saved_node_misses_a_card_only_if_the_node_did_or_a_count_says_so(agent, tmp_path):
    def judged(*flags):
        return findings_of(run(GPUINV, "check", "--json", "--from", saved, *flags, status=None))

    reboot(agent.node, *GONE)
    saved = tmp_path / "node.json"
    saved.write_text(agent.gpuinv("--json", "--expect-gpus", "2").stdout)
    assert judged() == judged("--ignore", "persistence_off") == []
    assert judged("--expect-gpus", "3") == ["device_missing", "too_few_gpus"]
    saved.write_text(agent.gpuinv("--json").stdout)
    assert judged() == judged("--ignore", "persistence_off") == ["device_missing"]
    assert judged("--expect-gpus", "2") == []


@pytest.mark.parametrize(
    "changes, settings",
    [
        (["[gpu2]", f"uuid = {ANOTHER}"], {}),
        (["[gpu2]", "address = 0000:3b:00.0"], {}),
        ([*GONE, "[host]", "hostname = clone"], {}),
        ([*GONE, "[files]", "sys/class/dmi/id/product_name = Another"], {}),
        (GONE, {"expect_gpus": 2}),
        (GONE, {"faults": {"remember_cards": False}}),
    ],
    ids=["replaced", "renumbered", "cloned", "moved", "expected", "turned off"],
)
def test_what_is_no_missing_card(agent, changes, settings):
    reboot(agent.node, *changes)
    agent.configure(**settings)
    assert check(agent) == []
    agent.once()


def test_a_card_that_has_gone_is_ignored_by_the_words_that_named_it(agent):
    serials = [device["serial"] for device in agent.inventory()["devices"]]
    reboot(agent.node, *GONE)
    for word, status in [(serials[2], 0), ("H100", 0), ("3a:00.0", 0), (serials[1], 2)]:
        agent.gpuinv("check", "--quick", "--ignore", f"device_missing@{word}", status=status)


@pytest.mark.parametrize("exclude, codes", [([], ["device_missing"]), (["3a:00.0"], [])])
def test_a_card_in_mig_mode_is_missed_unless_it_was_excluded(agent, exclude, codes):
    agent.node.change("[gpu2]", "mig = on")
    agent.configure(exclude=exclude)
    agent.once(status=None)
    reboot(agent.node, *GONE)
    assert check(agent) == codes


def test_an_excluded_card_may_fall_off_the_bus(agent):
    agent.configure(exclude=["3a:00.0"])
    agent.once()
    agent.node.change(*GONE)
    for code in 79, 119:
        log(agent.node, xid(code))
        assert check(agent) == []
        agent.once()


def test_every_output_names_a_card_that_has_gone(agent, tmp_path):
    card = agent.inventory()["devices"][2]["id"]
    expected = shutil.copy(agent.folder / "run/inventory.json", tmp_path / "expected.json")
    log(agent.node, xid(79))
    agent.node.change(*GONE)
    for flags in [], ["--expect", expected]:
        told = json.loads(agent.gpuinv("check", "--quick", "--json", *flags, status=2).stdout)
        named = {finding["code"]: finding["device"] for finding in told["findings"]}
        assert named == {"gpu_fault": card, "device_missing": card}
    told = json.loads(agent.node.run("--json", "--quick", "--expect", expected).stdout)
    assert told["findings"][-1]["device"] == "pci-0000:3a:00.0"  # It has no memory.
    assert 'code="device_missing",severity="critical",gpu="0000:3a:00.0"' in (
        agent.gpuinv("metrics").stdout
    )
    agent.configure(ignore=["device_missing@3a:00.0", f"gpu_fault@{card}"])
    assert check(agent) == []


def test_a_resized_guest_misses_nothing_but_one_of_the_same_size_does(make_agent, machine):
    agent = make_agent(machine("h100x8", "[host]", "virtual = yes"))
    agent.once()
    reboot(agent.node, *GONE)
    assert check(agent) == ["device_missing"]
    agent.node.change("[host]", "cores = 4")
    assert check(agent) == []
    agent.once()
    (removed,) = agent.inventory()["removed_cards"]
    assert removed["pci_address"] == "0000:3a:00.0"


@pytest.mark.parametrize("how", [["nvml.fault = 15", "procfs = absent"], UNCLAIMED])
def test_a_card_that_cannot_answer_keeps_its_identity(agent, how):
    before = agent.inventory()["devices"][2]
    reboot(agent.node, "[gpu2]", *how)
    agent.once(status=1)
    lost = agent.inventory()["devices"][2]
    assert lost["state"] == "unavailable" and before["serial"] and before["part_number"]
    assert all(lost[key] == before[key] for key in ("id", "serial", "part_number"))
    assert lost["uuid"] is None and agent.inventory()["findings"][0]["device"] == before["id"]


def test_a_fault_of_a_new_card_that_was_taken_for_the_old_is_the_new_ones(agent):
    reboot(agent.node, "[gpu2]", f"uuid = {ANOTHER}", *UNCLAIMED)
    log(agent.node, xid(48))
    agent.once(status=1)
    agent.node.change("[gpu2]", *CLAIMED)
    assert [(fault["device"], fault["active"]) for fault in faults(agent)] == [(ANOTHER, True)]


def test_a_wait_for_the_fabric_is_critical_once_it_has_lasted(agent):
    def status_at(minutes, state):
        uptime = f"proc/uptime = {86400 + 60 * minutes}.25 1.0"
        agent.node.change("[gpu2]", f"nvml.GpuFabricInfo = 0 0 {state} 0", "[files]", uptime)
        agent.once(status=None)
        return agent.gpuinv("check", "--quick", status=None).returncode

    assert [status_at(0, 2), status_at(6, 2), status_at(7, 3), status_at(20, 2)] == [1, 2, 0, 1]


def test_heat_that_holds_a_busy_gpu_far_below_its_siblings_warns_once_it_has_lasted(agent):
    def found_at(minutes, *changes):
        agent.node.change(*changes, "[files]", f"proc/uptime = {86400 + 60 * minutes}.25 1.0")
        agent.once(status=None)
        return check(agent)

    hot = "[gpu2]", "nvml.CurrentClocksEventReasons = 0x20", "nvml.ClockInfo.0 = 900"
    assert (
        found_at(0, *hot, "nvml.UtilizationRates = 99 40") == found_at(10) == []
    )  # Only it works.
    assert found_at(20, "[gpus]", "nvml.UtilizationRates = 99 40") == found_at(22) == []
    assert found_at(26) == ["thermal_slowdown"]
    assert found_at(27, "[gpu2]", "nvml.ClockInfo.0 = 1800") == []
    assert found_at(40, *hot, "nvml.CurrentClocksEventReasons = 4") == found_at(50) == []


@pytest.mark.parametrize("change", ["power = suspended", "driver = vfio-pci"])
def test_a_gpu_that_was_hot_when_it_last_answered_is_not_held_by_heat(make_agent, machine, change):
    sensor = "sysfs.hwmon/hwmon0/temp2"
    busy = "metrics = 1.3", "metrics.busy = 99", "metrics.clocks = 1700"
    hot = "[gpu2]", f"{sensor}_input = 98000", f"{sensor}_crit = 100000", "metrics.clocks = 1000"
    agent = make_agent(machine("mi210x4", "[gpus]", *busy, *hot))
    agent.once(status=None)
    assert agent.inventory()["devices"][2]["readings"]["held_by_heat_minutes"] == 0
    agent.node.change("[gpu2]", change, "[files]", "proc/uptime = 90000.25 1.0")
    assert "thermal_slowdown" not in check(agent)


def test_without_reasons_for_a_slowdown_only_a_gpu_near_its_limit_is_held_by_heat(
    make_agent, machine
):
    def found_at(minutes, *changes):
        agent.node.change(*changes, "[files]", f"proc/uptime = {86400 + 60 * minutes}.25 1.0")
        agent.once(status=None)
        return check(agent)

    def gpu2(celsius, mhz):
        return "[gpu2]", f"{sensor}_input = {celsius}000", f"metrics.clocks = {mhz}"

    sensor = "sysfs.hwmon/hwmon0/temp2"
    busy = "metrics = 1.3", "metrics.busy = 99", "metrics.clocks = 1700"
    cool = f"{sensor}_input = 70000", f"{sensor}_crit = 100000"
    agent = make_agent(machine("mi210x4", "[gpus]", *busy, *cool))
    assert found_at(0, *gpu2(94, 1000)) == found_at(10) == []  # As under a heavier job.
    assert {gpu["readings"]["slowdown"] for gpu in agent.inventory()["devices"]} == {None}
    assert found_at(20, *gpu2(95, 1000)) == found_at(22) == []
    assert found_at(26) == ["thermal_slowdown"]
    assert found_at(27, *gpu2(95, 1300)) == []
    steady = "[gpus]", "sysfs.power_dpm_force_performance_level = perf_determinism"
    assert found_at(30, *steady, *gpu2(95, 1000)) == []
    assert found_at(36) == ["thermal_slowdown"]


def test_the_third_hardware_fault_outlasts_a_reboot_until_the_card_is_replaced(agent):
    for _ in range(2):
        suffer(agent, xid(79))
        suffer(agent, xid(31))
        assert check(agent) == []
    suffer(agent, xid(79))
    assert "Replace the card" in agent.gpuinv("check", "--quick", status=2).stdout
    history = faults(agent, "--serious")
    assert [(fault["active"], fault["occurrences"]) for fault in history] == [
        (True, 3),
        (False, 3),
        (False, 3),
    ]
    agent.node.change("[gpu2]", f"uuid = {ANOTHER}")
    assert check(agent) == []
    agent.node.change("[gpu2]", f"uuid = {history[0]['device']}")
    assert check(agent) == ["recurring_fault"]
    agent.gpuinv("clear", "2")
    agent.once()
    reboot(agent.node)
    assert check(agent) == [] and len(faults(agent, "--serious")) == 3


def test_the_advice_clears_a_card_that_was_tried_in_another_slot(agent):
    _, sound, sick = (device["id"] for device in agent.inventory()["devices"])
    for _ in range(3):
        suffer(agent, xid(79))
    agent.node.change("[gpu1]", f"uuid = {sick}", "[gpu2]", f"uuid = {sound}")
    assert "Nothing to clear" in agent.gpuinv("clear", "3a:00.0").stdout
    told = json.loads(agent.gpuinv("check", "--quick", "--json", status=2).stdout)
    _, *command = told["findings"][0]["advice"].split("`")[1].split()
    assert "Xid 79" in agent.gpuinv(*command).stdout
    assert check(agent) == []


def test_a_cards_faults_come_along_when_the_machine_around_it_changes(agent):
    for _ in range(3):
        suffer(agent, xid(79))
    agent.node.change("[files]", "sys/class/dmi/id/product_name = Another", "[gpu2]", *UNCLAIMED)
    agent.once(status=1)
    assert faults(agent) == []
    agent.node.change("[gpu2]", *CLAIMED)
    assert check(agent) == ["recurring_fault"]


def test_a_node_that_is_renamed_while_no_card_answers_still_misses_its_card(agent):
    same_cards = [
        f"[gpu{n}]\nuuid = {gpu['id']}" for n, gpu in enumerate(agent.inventory()["devices"])
    ]
    agent.node.change(*"\n".join(same_cards).splitlines(), *GONE)
    reboot(agent.node, "[host]", "hostname = renamed", "[gpus]", *UNCLAIMED)
    agent.once(status=1)
    assert agent.inventory()["vanished_devices"] == []  # It could be a clone.
    reboot(agent.node, "[gpus]", *CLAIMED)
    assert check(agent) == ["device_missing"]


def test_a_card_that_was_due_for_return_stays_so_after_a_much_later_fault(agent):
    agent.node.change("[files]", f"proc/uptime = {60 * 86400}.00 0")
    for day in 1, 2, 3, 59:
        log(agent.node, xid(48), at=day * 86400)
    agent.once(status=1)
    reboot(agent.node)
    assert check(agent) == ["recurring_fault"]


def test_no_flood_of_warnings_pushes_out_a_recurring_fault(agent):
    for _ in range(3):
        suffer(agent, xid(79))
    log(agent.node, *(xid(1000 + code, address="0000:18:00") for code in range(128)))
    agent.once(status=1)
    assert "recurring_fault" in check(agent)


def test_faults_further_apart_than_30_days_do_not_add_up(agent):
    agent.node.change("[files]", f"proc/uptime = {40 * 86400}.00 0")
    log(agent.node, xid(48), at=100)
    log(agent.node, xid(48), at=20 * 86400)
    log(agent.node, xid(48), at=39 * 86400)
    agent.once(status=1)
    reboot(agent.node)
    assert check(agent) == []


def test_counters_are_judged_by_their_rate(agent):
    def after(minutes, corrected):
        uptime = f"proc/uptime = {86400 + 60 * minutes}.00 0"
        agent.node.change("[gpu2]", f"nvml.TotalEccErrors.0 = {corrected}", "[files]", uptime)
        found = findings_of(agent.gpuinv("--json"))
        agent.once()
        assert check(agent) == found  # It reads no counters itself.
        return found

    reboot(agent.node)
    assert after(0, 1000000) == after(10, 1000010) == []
    assert after(20, 1100000) == ["error_rate"]
    after(30, 1100000)
    assert after(40, 1100000) == after(50, 5) == []


@pytest.mark.parametrize("field, healthy, sick", [(94, 200, 2000), (161, 0, 50)])
def test_replays_on_pcie_and_nvlink_too(agent, field, healthy, sick):
    reboot(agent.node)
    for minutes, more in (0, 0), (10, healthy), (20, sick):
        uptime = f"proc/uptime = {86400 + 60 * minutes}.00 0"
        agent.node.change("[gpu2]", f"nvml.FieldValues.{field} = {5000 + more}", "[files]", uptime)
        agent.once()
        codes = [finding["code"] for finding in agent.inventory()["findings"]]
        assert ("error_rate" in codes) == (minutes == 20)


def test_the_job_is_remembered_and_a_setting_keeps_its_user_at_home(agent):
    agent.node.change(*job(4411, 81234))
    log(agent.node, xid(31, pid=4411))
    agent.once()
    assert agent.inventory()["faults"][0]["process"]["user"] == "u1042"
    reboot(agent.node, "proc/4411/status = absent", "proc/4411/cgroup = absent")
    agent.configure(faults={"share_processes": False})
    agent.once()
    assert not any(word in json.dumps(agent.inventory()) for word in ("u1042", "python"))
    assert "Slurm job 81234, user u1042" in agent.gpuinv("faults").stdout
    assert not any("u1042" in file.read_text() for file in readable_by_all(agent))


def readable_by_all(agent):
    files = [*agent.folder.glob("state/*.json"), *agent.folder.glob("run/*.json")]
    return [file for file in files if file.stat().st_mode & 0o044]


def as_another_user(agent, *arguments):
    """It can read neither the kernel log nor the agent's private files."""
    agent.node.kmsg.unlink(missing_ok=True)
    for file in set(agent.folder.glob("state/*.json")) - set(readable_by_all(agent)):
        file.chmod(0)
    unprivileged = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    flags = ["--config", agent.config, "--sysroot", agent.node.sysroot]
    return run(*unprivileged, GPUINV, *flags, *arguments, env=agent.env, status=None)


@pytest.mark.parametrize(
    "options, share, is_public",
    [("rw", True, True), ("rw", False, False), ("rw,gid=20,hidepid=invisible", None, False)],
)
def test_other_users_learn_names_only_where_the_site_lets_them(agent, options, share, is_public):
    agent.node.change(*job(4411, 81234), f"proc/self/mounts = proc /proc proc {options} 0 0")
    agent.configure(faults={} if share is None else {"share_processes": share})
    log(agent.node, xid(48, pid=4411))
    agent.once(status=1)
    agent.node.change("[files]", "proc/4411/status = absent", "proc/4411/cgroup = absent")
    agent.once(status=1)
    public = "".join(file.read_text() for file in readable_by_all(agent))
    assert ("u1042" in public, "python" in public) == (is_public, is_public)
    assert "user u1042, process 4411 (python)" in agent.gpuinv("faults").stdout
    assert check(agent) == ["gpu_fault"]
    assert findings_of(as_another_user(agent, "check", "--quick", "--json")) == ["gpu_fault"]
    story = as_another_user(agent, "faults", "--job", "81234").stdout
    assert "Xid 48" in story and ("u1042" in story, "python" in story) == (is_public, is_public)


def test_a_fault_stands_when_the_log_has_lost_it_or_cannot_be_read(agent):
    log(agent.node, xid(48))
    agent.once(status=1)
    agent.node.kmsg.write_text("6,900,86100000000,-;later\n")
    assert check(agent) == ["gpu_fault"]
    agent.node.kmsg.unlink()
    assert check(agent) == ["gpu_fault"]


@pytest.mark.parametrize("ever_wrote", [True, False])
def test_a_fault_stands_for_the_boot_when_the_disk_cannot_take_it(agent, ever_wrote):
    state, file = agent.folder / "state", agent.folder / "state/history-1.json"
    older = file.read_bytes()
    shutil.rmtree(state)
    state.write_text("")  # Even root can make no file in it.
    log(agent.node, xid(48))
    assert "cannot keep the node's memory" in agent.once(status=1).stderr
    if ever_wrote:
        state.unlink()
        state.mkdir()
        file.write_bytes(older)
    agent.node.kmsg.write_text("6,900,86100000000,-;later\n")
    assert check(agent) == ["gpu_fault"]
    agent.once(status=1)
    reboot(agent.node)
    assert [fault["active"] for fault in faults(agent)] == ([False] if ever_wrote else [])


def test_a_fault_stands_when_the_disk_cannot_be_read_and_later_joins_what_that_has(agent):
    state, aside = agent.folder / "state", agent.folder / "aside"
    suffer(agent, xid(95))
    state.rename(aside)
    state.symlink_to(state)  # Even root can read no file in a loop.
    log(agent.node, xid(48))
    for _ in range(5):  # More scans than the disk's copy has seen.
        assert "cannot keep the node's memory" in agent.once(status=1).stderr
    agent.node.kmsg.write_text("6,900,86100000000,-;later\n")
    assert check(agent) == ["gpu_fault"]
    state.unlink()
    aside.rename(state)
    agent.once(status=1)
    assert [(one["code"], one["active"]) for one in faults(agent)] == [(48, True), (95, False)]
    reboot(agent.node)
    assert [one["code"] for one in faults(agent)] == [48, 95]


def test_clear_holds_for_the_boot_when_the_disk_cannot_be_read(agent):
    state = agent.folder / "state"
    shutil.rmtree(state)
    state.symlink_to(state)
    log(agent.node, xid(48))
    assert check(agent) == ["gpu_fault"]
    agent.gpuinv("clear", "--all", status=None)
    assert check(agent) == []


def test_damage_is_told_survived_and_kept_aside(agent):
    file = agent.folder / "state/history-1.json"
    whole = file.read_bytes()
    for damaged in b"", whole[:900], b"\0" * 99, whole.replace(b"0000:3a", b"0000:3b"):
        file.write_bytes(damaged)
        assert check(agent) == []
        assert "is damaged" in " ".join(agent.gpuinv("faults").stdout.split())
    agent.once()
    assert file.with_name("history-1.json.damaged").read_bytes() == damaged
    assert "is damaged" not in agent.gpuinv("faults").stdout


def test_clear_replaces_a_link_in_the_agents_folder(agent):
    other = agent.folder / "other"
    other.write_text("kept")
    (agent.folder / "state/marks-1.json").symlink_to(other)
    agent.gpuinv("clear", "--all")
    assert other.read_text() == "kept"


def test_the_agent_scans_at_once_for_a_hardware_fault_and_for_clear(agent):
    agent.node.change(*job(4411, 81234))
    agent.start()
    scans = len(agent.node.started())
    log(agent.node, xid(31, pid=4411))
    wait_for(lambda: "81234" in (agent.folder / "state/history-1.json").read_text())
    assert len(agent.node.started()) == scans  # A job cannot make it open the driver.
    log(agent.node, xid(48))
    wait_for(lambda: agent.inventory()["devices"][2]["state"] == "unavailable")
    agent.gpuinv("clear", "2")
    wait_for(lambda: agent.inventory()["devices"][2]["state"] == "ok")


def test_watching_the_log_does_not_wake_the_agent(agent):
    def wakes_within_a_second():
        status = Path(f"/proc/{agent.process.pid}/status")
        before = status.read_text().split("voluntary_ctxt_switches")[1:]
        time.sleep(1)
        return status.read_text().split("voluntary_ctxt_switches")[1:] != before

    agent.start()
    log(agent.node, "eth0: link up")
    wait_for(lambda: not wakes_within_a_second())
    assert any("kmsg" in os.readlink(fd) for fd in Path(f"/proc/{agent.process.pid}/fd").iterdir())
