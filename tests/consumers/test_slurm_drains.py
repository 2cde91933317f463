"""`gpuinv slurm health` and `prolog` on a real controller: reboots, reasons and the brake."""

import json
import os

import pytest

from support.kernel import findings_of, log, reboot, xid
from support.slurm import BOTH_SLURMS, Member, all_at_once, require_slurm, running_cluster

require_slurm()
HEALTH = "slurm", "health"
MISMATCH = "[nvidia]", "library_version = 580.200.01", "nvml.init = error 18"
MATCH = "[nvidia]", "library_version = -", "nvml.init = -"
ECC = "[gpu0]", "nvml.TotalEccErrors.1 = 2"


@pytest.fixture(params=BOTH_SLURMS)
def root(request):
    return request.param


@pytest.fixture
def cluster(tmp_path):
    with running_cluster(tmp_path, 9, extra="RebootProgram=/bin/true") as running:
        yield running


def service_of(member):
    return json.loads(member.run("--json", "--quick").stdout)["service"]


def test_a_node_that_waits_for_its_reboot_is_drained(cluster, machine):
    cluster.sh("sbatch -Q -o /dev/null --wrap 'sleep 600'")
    cluster.wait_until(lambda: cluster.state() & {"MIXED", "ALLOCATED"})
    cluster.sh("scontrol reboot reason='new kernel' gpu001")
    assert cluster.reason() == "new kernel"
    Member(cluster, machine("h100", *ECC)).run(*HEALTH)
    assert {"DRAIN", "REBOOT_REQUESTED"} <= cluster.state()
    assert cluster.reason().startswith("00:06 uncorrected_errors")


def test_a_software_fault_is_resumed_after_its_reboot(tmp_path, root, machine):
    with running_cluster(tmp_path, root=root, extra="RebootProgram=/bin/true") as cluster:
        member = Member(cluster, machine("h100", *MISMATCH))
        member.run(*HEALTH)
        cluster.sh("scontrol reboot gpu001")
        cluster.wait_until(lambda: "REBOOT_ISSUED" in cluster.state())
        member.node.change(*MATCH)
        member.run(*HEALTH)
        cluster.restart_slurmd()
        cluster.wait_until(lambda: cluster.state() == {"IDLE", "DRAIN"})
        assert cluster.reason().endswith("[gpuinv: software] : reboot issued")
        member.run(*HEALTH)
        assert cluster.drained() == []


@pytest.mark.parametrize("section, is_resumed", [("[gpus]", True), ("[gpu3]", False)])
def test_only_a_driver_that_has_no_gpu_is_a_software_fault(cluster, machine, section, is_resumed):
    Member(cluster, machine("h100x8", section, "driver = -")).run(*HEALTH)
    assert "device_unclaimed" in cluster.reason()
    Member(cluster, machine("h100x8")).run(*HEALTH)
    assert cluster.drained() == ([] if is_resumed else ["gpu001"])


def test_the_reason_follows_the_fault(cluster, machine):
    member = Member(cluster, machine("h100x8", "[gpu2]", "nvml.fault = 15"))
    member.run(*HEALTH)
    assert cluster.reason().startswith("3a:00 device_lost") and "Xid" not in cluster.reason()
    since = service_of(member)["since"]
    log(member.node, xid(79, "fallen"))
    member.run(*HEALTH)
    assert cluster.reason().startswith("3a:00 device_lost") and "after Xid 79" in cluster.reason()
    service = service_of(member)
    assert (service["state"], service["since"]) == ("drained", since)
    assert cluster.reason() == service["reason"] + " [gpuinv]"
    reboot(member.node, "[gpu2]", "nvml.fault = -", "nvml.RemappedRows = 0 1 0 1")
    member.run(*HEALTH)
    assert cluster.reason().startswith("3a:00 row_remap_failed")


def test_the_brake_withholds_loudly_what_is_only_inferred(cluster, machine):
    node = machine("h100")
    members = [Member(cluster, node, f"gpu00{n}", "expect_gpus: 2") for n in range(1, 5)]
    first, _, third, fourth = members
    for member in members[:3]:
        member.run(*HEALTH)
    assert cluster.drained() == ["gpu001", "gpu002"]
    assert "drain_withheld" in third.run(*HEALTH, "--dry-run").stdout
    assert findings_of(third.run("check", "--json", status=2)) == ["too_few_gpus", "drain_withheld"]
    assert 'code="drain_withheld"' in third.run("metrics").stdout
    service = service_of(third)
    assert service["state"] == "in_service" and "2 of 9 GPU nodes" in service["drain_withheld"]

    assert "drain_withheld" in fourth.run("slurm", "prolog").stdout
    fourth.configure("")
    fourth.run("slurm", "prolog")
    assert findings_of(fourth.run("check", "--json")) == []
    first.run("slurm", "prolog", status=1)

    Member(cluster, machine("h100", *ECC), "gpu005", "expect_gpus: 2").run(*HEALTH)
    assert cluster.drained() == ["gpu001", "gpu002", "gpu005"]
    cluster.sh("scontrol update NodeName=gpu001 State=RESUME")
    third.run(*HEALTH)
    assert cluster.drained() == ["gpu002", "gpu003", "gpu005"]
    assert findings_of(third.run("check", "--json", status=2)) == ["too_few_gpus"]


@pytest.mark.parametrize("config", ["", "expect_gpus: 2"], ids=["afterwards", "all along"])
def test_a_driver_upgrade_is_no_way_past_the_brake(cluster, machine, config):
    # Slurm resumes no node that it has never heard of.
    cluster.sh("scontrol update NodeName=gpu[002-004] State=DOWN Reason=new")
    cluster.sh("scontrol update NodeName=gpu[002-004] State=RESUME")
    node = machine("h100", *MISMATCH)
    members = [Member(cluster, node, f"gpu00{n}", config) for n in range(1, 5)]
    members[0].run(*HEALTH)
    for member in members[1:]:
        member.run("slurm", "prolog", status=1)
    members[3].run(*HEALTH)
    assert len(cluster.drained()) == 4
    node.change(*MATCH)
    for member in members:
        member.run(*HEALTH, "--expect-gpus", "2")
    assert cluster.drained() == ["gpu001", "gpu002"]


def test_without_a_controller_the_prolog_stops_a_job_only_for_what_is_stated(cluster, machine):
    cluster.before.write_text("echo 'Unable to contact slurm controller'; exit 1")
    Member(cluster, machine("h100"), config="expect_gpus: 2").run("slurm", "prolog")
    Member(cluster, machine("h100", *ECC)).run("slurm", "prolog", status=1)


def test_the_brake_holds_when_nodes_check_in_the_same_second(tmp_path, root, machine):
    """GPUINV_ALL_NODES=1 has all 200 check, under the default limit."""
    count, config, places = 16, "slurm: {drain_at_most: 2.5%}", 5
    if os.environ.get("GPUINV_ALL_NODES"):
        count, config, places = 200, "", 40
    node = machine("h100")
    with running_cluster(tmp_path, 200, root) as cluster:
        cluster.sh("scontrol update NodeName=gpu[001-200] Comment='rack 7, \"new\" fans'")
        members = [Member(cluster, node, f"gpu{n + 1:03}", config) for n in range(count)]
        flags = "--from", node.save(), "--expect-gpus", "2"
        statuses = all_at_once(cluster, members, *HEALTH, *flags)
        print(f"{statuses.count(0)} of {count} had their answer in time")
        # One small machine plays them all, so some may run out of time. Those check again later.
        for _ in range(2):
            late = [member for member, status in zip(members, statuses) if status != 0]
            members, statuses = late, all_at_once(cluster, late, *HEALTH, *flags)
        assert not any(statuses)
        assert len(cluster.drained()) == places
        assert cluster.calls.read_text().count("State=") == places, "more were drained for a while"
        assert {comment for _, _, comment in cluster.nodes().values()} == {'rack 7, "new" fans'}
