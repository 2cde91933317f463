"""Each command says only what a dump supports."""

import json

import pytest

from support.dumps import address, bug_report, dump, from_pdsh, lspci, nvlinks, uuid
from support.programs import ROOT, gpuinv

LOST = f"Unable to determine the device handle for GPU{address(0)}: GPU is lost.\n"
NO_DRIVER = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n"
THREE = dump({}, {}, {})
CUT = THREE[: THREE.index(f"GPU 0000{address(2)}")]


def on(text, *words, **options):
    return gpuinv(*words, "--config", "/dev/null", "--from", "-", input=text, **options)


def with_instances(count):
    instances = "".join(f"    MIG Device\n        GPU Instance ID : {at}\n" for at in range(count))
    text = dump({"MIG Mode/Current": "Enabled", "MIG Mode/Pending": "Enabled"})
    return text.replace("    Serial N", instances + "    Serial N")


def bridged():
    """`nvlink -s` and `-R` of two GPUs with four links between them."""
    return nvlinks(0, 0) + "".join(
        f"GPU {own}: NVIDIA H100 80GB HBM3 (UUID: {uuid(own)})\n"
        + "".join(f"\t Link {at}: Remote Device {address(1 - own)}: Link {at}\n" for at in range(4))
        for own in range(2)
    )


@pytest.fixture
def slurm_check(tmp_path):
    def check(text, gres, lines, status):
        (tmp_path / "slurm.conf").write_text(f"GresTypes=gpu\nNodeName=stdin Gres={gres}\n")
        (tmp_path / "gres.conf").write_text(lines)
        return on(text, "slurm", "check", "--conf", tmp_path / "slurm.conf", status=status)

    return check


@pytest.fixture
def changes(tmp_path):
    def between(before, after):
        (tmp_path / "before").write_text(before)
        result = gpuinv("diff", "--json", tmp_path / "before", "-", input=after, status=None)
        return [change["kind"] for change in json.loads(result.stdout)["changes"]]

    return between


@pytest.mark.parametrize(
    "links, cell, row",
    [("", "?", None), (nvlinks(0, 0), "?", None), (nvlinks(4, 4), "-", 0), (bridged(), "NV4", 4)],
    ids=["unseen", "without-far-ends", "down", "bridged"],
)
def test_links_are_told_only_where_the_dump_shows_them(slurm_check, links, cell, row):
    text = dump({"Minor Number": 0}, {"Minor Number": 1}) + links
    assert on(text, "topology").stdout.splitlines()[1].split()[3] == cell
    written = [word for word in on(text, "slurm", "gres").stdout.split() if "Links" in word]
    assert written == ([] if row is None else [f"Links=-1,{row}", f"Links={row},-1"])
    lines = "Name=gpu Type=h File=/dev/nvidia0 Links=-1,4\n"
    lines += "Name=gpu Type=h File=/dev/nvidia1 Links=4,-1\n"
    slurm_check(text, "gpu:h:2", lines, status=1 if row == 0 else 0)
    too_long = slurm_check(text, "gpu:h:2", lines.replace("-1,4", "-1,4,4"), status=2).stdout
    assert "more columns" in too_long and ("write Links" in too_long) == (row is not None)


def test_nothing_is_made_of_mig_instances_without_names(slurm_check):
    text = with_instances(2)
    for result in [
        slurm_check(text, "gpu:3g.40gb:2", "AutoDetect=nvml\n", status=3),
        on(text, "labels", "--gfd", "--mig-strategy", "mixed", status=1),
        on(text, "condor", status=1),
    ]:
        assert "neither the profile nor the UUID" in result.stderr
    assert "mig.capable=true" in on(text, "labels", "--gfd").stdout
    assert "mig-0000" not in on(text, "list").stdout


def test_condor_takes_a_bug_report():
    assert "error" not in on("".join(bug_report()), "condor").stdout


def test_diff_adds_and_removes_no_gpu_that_a_dump_has_left_out(changes):
    assert changes(THREE, CUT) == changes(CUT, THREE) == []
    assert changes(THREE, LOST) == ["state_changed"]
    assert changes(THREE, dump({}, {})) == ["device_removed"]


def test_diff_holds_a_scan_against_a_dump(machine, changes):
    lines = ["[gpu0]", f"address = {address(0)}", f"uuid = {uuid(0)}"]
    lines += ["[gpu1]", "model = arc-a380", "address = 0000:03:00.0", "render = 129"]
    scan = json.loads(machine("h100", *lines).save("scan.json", "--quick").read_text())
    for text in dump({}), "".join(bug_report(dump({}), lspci(0), "")):
        assert "device_removed" not in changes(json.dumps(scan), text)
    unlisted = "".join(bug_report(dump({}), links=""))
    assert changes(unlisted, dump({})) == []
    assert changes("".join(bug_report()), dump({})) == ["device_removed"]


def test_diff_compares_mig_instances_without_profiles_by_their_number(changes):
    named = json.loads(on(with_instances(2), "--json").stdout)
    for partition in named["devices"][0]["partitions"]:
        partition["profile"] = "3g.40gb"
    assert changes(json.dumps(named), with_instances(2)) == []
    for before in json.dumps(named), dump({}):
        assert changes(before, with_instances(3)) == ["partitions_changed"]


def test_a_part_of_a_node_is_not_taken_for_the_whole():
    for text, cause in (CUT, "shows 2 of 3 GPUs"), (NO_DRIVER, "couldn't communicate"):
        assert cause in on(text, "profile", status=1).stderr
        for words in ["list"], ["list", "--csv"], ["topology"]:
            assert cause in on(text, *words).stderr
    assert "No GPU" not in on(NO_DRIVER, "topology").stdout
    assert "0 GPUs" not in on(NO_DRIVER, "status").stdout
    warnings = on(from_pdsh(a=THREE, b=NO_DRIVER, c=CUT), "list").stderr.splitlines()
    assert [line.split()[2] for line in warnings] == ["b", "c"]


def test_a_profile_asks_for_no_generation_that_the_slot_may_lack(tmp_path):
    text = dump({"PCIe Generation/Max": 4, "Host Max": 4})
    on(text, "profile", "-o", tmp_path / "profile.yaml")
    slow_slot = lspci(0).replace("32GT/s", "16GT/s", 2)
    report = "".join(bug_report(text, slow_slot, "")).replace("gpu042", "stdin")
    words = "check", "--config", tmp_path / "profile.yaml", "--from", "-"
    assert "profile" not in gpuinv(*words, input=report, status=None).stdout
    assert "pcie: Gen4 x16" in on(report, "profile").stdout


def test_adapters_that_were_not_seen_are_not_denied():
    assert "does not show" in on(THREE, "topology", "--nccl", status=1).stderr


def test_faults_of_many_nodes_names_those_that_are_critical():
    text = from_pdsh(a=THREE, b=LOST)
    told = on(text, "faults").stdout
    assert "\nb: no fault is known\nThe node is CRITICAL: device_lost" in told
    assert "\na:" not in told
    assert "CRITICAL" not in on(text, "faults", "--job", "7").stdout


def test_a_capture_is_sent_to_replay():
    assert "--replay" in gpuinv("--from", ROOT / "tests/captures/h100.json", status=1).stderr
