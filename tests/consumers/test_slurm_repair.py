"""`gpuinv repair` on a real Slurm. `slurmd -b` stands in for the reboot."""

import gzip
import shutil
import time

import pytest

from support.kernel import findings_of, log, process, xid
from support.programs import gpuinv
from support.repair import ADDRESS, REBOOTS, Patient
from support.slurm import BOTH_SLURMS, Member, all_at_once, require_slurm, running_cluster

require_slurm()


@pytest.fixture(params=BOTH_SLURMS)
def root(request):
    return request.param


@pytest.fixture
def cluster(tmp_path):
    with running_cluster(tmp_path, 3, extra=REBOOTS) as running:
        yield running


@pytest.fixture
def patient(cluster, machine):
    return Patient(cluster, machine)


def test_an_xid_under_a_job_ends_with_the_node_back_in_service(tmp_path, root, machine):
    with running_cluster(tmp_path, root=root, extra=REBOOTS) as cluster:
        cluster.add_program("nvidia-bug-report.sh", 'echo report | gzip >"$2.gz"')
        patient = Patient(cluster, machine)
        done = tmp_path / "done"
        cluster.sh(f"sbatch -Q -o /dev/null --wrap 'until [ -e {done} ]; do sleep 0.2; done'")
        cluster.wait_until(lambda: cluster.state() & {"MIXED", "ALLOCATED"})
        patient.fall_ill()
        assert patient.repair() == ("drained", "waiting: it still has 1 job")
        cluster.sh("scontrol suspend 1")
        assert patient.repair() == ("drained", "waiting: it still has 1 job")
        cluster.sh("scontrol resume 1")
        done.touch()
        cluster.wait_until(lambda: not cluster.sh("squeue -h"))
        assert "JobState=COMPLETED" in cluster.sh("scontrol show job 1")

        drained = cluster.reason()
        assert patient.repair("--dry-run")[0] == "evidence" and cluster.reason() == drained
        assert not (patient.folder / "state/repair").exists()
        assert patient.steps(3) == ["evidence", "reboot", "reboot"]
        patient.come_back(uptime=20)
        patient.run("slurm", "health")
        assert patient.steps(2) == ["settle", "settle"]
        service = patient.service()
        assert (service["state"], service["step"]) == ("repairing", "settle")
        assert cluster.reason().startswith("repairing: 00:06 Xid 119")
        patient.node.change("[files]", "proc/uptime = 61.00 1.00")
        assert patient.steps(2) == ["resume", "in_service"]
        cluster.sh("srun --immediate=60 --gres=gpu:1 true")
        assert patient.service()["state"] == "in_service"
        assert cluster.calls.read_text().count("scontrol reboot") == 1

    evidence = patient.folder / "state/repair"
    assert evidence.stat().st_mode & 0o777 == 0o700
    assert gzip.decompress(next(evidence.glob("*-bug-report.log.gz")).read_bytes()) == b"report\n"
    assert "Xid 119" in gpuinv("faults", "--log", next(evidence.glob("*-kernel.log"))).stdout
    gpuinv("check", "--config", "/dev/null", "--from", *evidence.glob("*-inventory.json"), status=2)


def test_a_healthy_node_asks_slurm_nothing(cluster, patient):
    assert patient.repair()[0] == "in_service" and cluster.calls.read_text() == ""
    patient.run("slurm", "health")
    cluster.calls.write_text("")
    assert patient.repair()[0] == "in_service" and cluster.calls.read_text() == ""


def test_a_pause_or_anothers_reason_holds_it(cluster, patient):
    patient.fall_ill()
    patient.run("pause")
    assert patient.repair() == ("drained", "waiting: gpuinv is paused")
    patient.run("resume")
    assert patient.steps(1) == ["evidence"]
    cluster.sh("scontrol update NodeName=gpu001 State=DRAIN Reason='new fans'")
    assert patient.repair() == ("drained", "the reason is not gpuinv's: new fans")
    assert (cluster.state(), cluster.reason()) == ({"IDLE", "DRAIN"}, "new fans")


def test_a_person_who_takes_over_during_the_test_keeps_the_node(cluster, patient):
    patient.fall_ill()
    patient.boot()
    patient.configure("repair: {settle: 1m, test: 4s}")
    assert patient.steps(1) == ["settle"]
    testing = patient.launch("repair")
    cluster.wait_until(lambda: "step=test" in cluster.reason())
    assert patient.repair()[1] == "another `gpuinv repair` is at work"
    cluster.sh("scontrol update NodeName=gpu001 State=DRAIN Reason=mine")
    assert testing.wait(60) == 1
    assert patient.steps(1) == ["drained"] and cluster.reason() == "mine"


@pytest.mark.parametrize(
    "changes, why",
    [
        (["[gpu0]", "nvml.fault = 15"], "the fault is there after the repair"),
        (["[gpu0]", "cuda.stuck_bit = 4096 7"], "it failed its test"),
    ],
    ids=["fault", "test"],
)
def test_what_a_reboot_has_not_mended_needs_a_person(cluster, patient, changes, why):
    patient.fall_ill()
    assert patient.steps(2) == ["evidence", "reboot"]
    patient.come_back(*changes)
    assert patient.steps(3) == ["settle", "needs_person", "needs_person"]
    patient.run("slurm", "health")
    assert cluster.reason().startswith("needs_person: 00:06 ") and why in cluster.reason()
    service = patient.service()
    assert service["state"] == "needs_person" and "replace the card" in service["reason"]
    assert "needs_person" in findings_of(patient.run("check", "--json", status=2))


def test_a_gpu_that_the_test_left_out_has_not_passed(patient):
    patient.set("attempts: 1")
    patient.fall_ill()
    patient.boot(*process(4411), "[gpu0]", "nvml.ComputeRunningProcesses = 4411 1000000 0")
    assert patient.steps(1) == ["settle"]
    state, message = patient.repair()
    assert state == "needs_person" and "process 4411" in message


@pytest.mark.parametrize("has_xid", [False, True], ids=["alone", "after a fault"])
def test_what_a_job_left_behind_is_ended_by_a_reboot(cluster, patient, has_xid):
    patient.set("command: 'true'")
    patient.node.change(*process(4411), "[gpu0]", "nvml.ComputeRunningProcesses = 4411 1000000 0")
    if has_xid:
        log(patient.node, xid(119, "Timeout", ADDRESS), at=1)
    patient.run("slurm", "health", "--idle")
    assert patient.steps(2) == ["evidence", "reboot"]
    assert f"attempt={int(has_xid)} " in cluster.reason(), "only the fault counts against the card"
    patient.boot("[gpu0]", "nvml.ComputeRunningProcesses = -")
    assert patient.steps(3) == ["settle", "resume", "in_service"]


def test_a_card_is_repaired_only_so_often_even_without_a_disk(cluster, patient):
    patient.set("command: 'true'")
    for _ in range(2):
        patient.fall_ill()
        assert patient.steps(2) == ["evidence", "reboot"]
        shutil.rmtree(patient.folder / "state")
        patient.boot()
        patient.run("slurm", "health")
        assert patient.steps(3) == ["settle", "resume", "in_service"]
    patient.fall_ill()
    state, message = patient.repair()
    assert state == "needs_person" and "2 repairs within 30 days" in message

    cluster.sh("scontrol update NodeName=gpu001 State=RESUME")
    patient.boot("[gpu0]", "uuid = GPU-5a1c0de0-7b3e-4c11-9d42-0f6e8a2b7c66")
    patient.fall_ill()
    assert patient.steps(1) == ["evidence"], "the new card has inherited the old one's repairs"


def test_a_card_that_is_put_in_during_a_repair_starts_with_none(cluster, patient):
    patient.set("attempts: 1, command: 'true'")
    patient.fall_ill()
    assert patient.steps(2) == ["evidence", "reboot"]
    patient.boot("[gpu0]", "uuid = GPU-5a1c0de0-7b3e-4c11-9d42-0f6e8a2b7c66")
    assert patient.steps(1) == ["settle"]
    cluster.sh("scontrol update NodeName=gpu001 State=RESUME")
    patient.fall_ill()
    assert patient.steps(1) == ["evidence"]


def test_a_node_that_cannot_count_is_not_rebooted(cluster, patient):
    patient.fall_ill()
    (patient.folder / "state/repair").symlink_to(patient.folder)
    assert "cannot be counted" in patient.repair()[1]
    assert "reboot" not in cluster.calls.read_text().split()


def test_a_reboot_that_hangs_needs_a_person(cluster, patient):
    patient.fall_ill()
    assert patient.steps(3) == ["evidence", "reboot", "reboot"]
    patient.set("deadline: 1s")
    cluster.wait_until(lambda: patient.repair()[0] == "needs_person")
    assert "it has not rebooted" in cluster.reason() and "DRAIN" in cluster.state()
    assert cluster.calls.read_text().count("scontrol reboot") == 1


@pytest.mark.parametrize(
    "settings, why", [("", "scontrol failed"), ("command: 'echo no BMC; false'", "no BMC")]
)
def test_a_reboot_that_is_refused_needs_a_person(tmp_path, machine, settings, why):
    with running_cluster(tmp_path) as cluster:
        patient = Patient(cluster, machine, settings=settings)
        patient.fall_ill()
        assert patient.steps(2) == ["evidence", "needs_person"] and why in cluster.reason()


def test_a_slow_boot_does_not_slip_back_into_service(tmp_path, root, machine):
    extra = f"{REBOOTS}\nResumeTimeout=1\nReturnToService=2"
    with running_cluster(tmp_path, root=root, extra=extra) as cluster:
        patient = Patient(cluster, machine)
        patient.fall_ill()
        assert patient.steps(2) == ["evidence", "reboot"]
        cluster.wait_until(lambda: cluster.reason().endswith("reboot timed out"))
        patient.boot()
        patient.run("slurm", "health")  # As slurmd does before it registers.
        cluster.restart_slurmd()
        cluster.wait_until(lambda: "DOWN" not in cluster.state())
        assert "DRAIN" in cluster.state()
        assert patient.steps(3) == ["settle", "resume", "in_service"]


@pytest.mark.parametrize("with_the_node", [False, True], ids=["crash", "power cut"])
def test_it_may_be_cut_short_right_after_each_thing_that_it_writes(cluster, patient, with_the_node):
    reboots, seen = patient.folder / "reboots", patient.folder / "seen"
    patient.set(f"attempts: 3, command: 'echo >>{reboots}'")
    reboots.touch()
    seen.mkdir()
    patient.fall_ill()
    # The first time in each step but the reboot, whose deadline another test shows.
    cluster.after.write_text(
        f"""step=$(echo "$*" | grep -oE 'step=(evidence|settle|test|resume)|RESUME')
        [ -z "$step" ] || ! mkdir {seen}/$step 2>/dev/null || kill -KILL $PPID"""
    )
    if with_the_node:
        (seen / "step=evidence").mkdir()
    for _ in range(15):
        before = reboots.read_text()
        status = patient.run("repair", status=None).returncode
        assert status in (0, -9)
        if (status != 0 and with_the_node) or reboots.read_text() != before:
            patient.boot()
        if not cluster.drained():
            break
    assert cluster.drained() == [] and len(list(seen.iterdir())) == 5
    assert reboots.read_text() == "\n"
    assert "step=resume" in cluster.calls.read_text().split("State=RESUME")[0].split("update")[-2]
    assert patient.repair()[0] == "in_service"


def test_only_so_many_are_repaired_at_once(tmp_path, root, machine):
    node = machine("h100", "[gpu0]", "nvml.TotalEccErrors.1 = 2")
    with running_cluster(tmp_path, 200, root) as cluster:
        members = [Member(cluster, node, f"gpu00{n}", "repair: {at_once: 1%}") for n in range(1, 7)]
        for member in members:
            member.run("slurm", "health", "--quick")

        def states():
            return [cluster.reason(f"gpu00{n}").split(":")[0] for n in range(1, 7)]

        assert all_at_once(cluster, members, "repair", "--quick") == [0] * 6
        assert states().count("repairing") == 2
        waiting = members[states().index("00")]
        assert "repair.at_once allows 2 nodes" in waiting.run("repair", "--dry-run").stdout

        # Those two are never heard of again.
        waiting.configure("repair: {at_once: 1%, settle: 0s, test: 1s, deadline: 1s}")
        time.sleep(3)
        waiting.run("repair")
        assert (states().count("needs_person"), states().count("repairing")) == (2, 1)
