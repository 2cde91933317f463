"""A program written against a release keeps working, and what a release stored opens whole."""

import gzip
import json
import shlex
import shutil
import time

import jsonschema
import pytest

from support.agent import Agent
from support.clock import Clock, stamp
from support.collector import Collector
from support.inventories import leaves
from support.mock_collector import MockCollector
from support.postgres import Postgres
from support.programs import BUILD, gpuinv
from support.released import RELEASES, flags_in_help, load, what_is_remembered
from support.repair import Patient
from support.slurm import require_slurm, running_cluster
from support.split_cards import without_corrected_parts

NODES = [node for release in RELEASES for node in sorted(release.glob("nodes/*"))]
each_node = pytest.mark.parametrize(
    "file", NODES, ids=lambda path: f"{path.parts[-3]}-{path.name.split('.')[0]}"
)

# These tell which release spoke, or are words for people.
MAY_DIFFER = (".schema_version", ".generator.version", ".fingerprint", ".advice")


def with_file(name):
    """For each release that has stored such a file."""
    releases = [release for release in RELEASES if (release / name).exists()]
    return pytest.mark.parametrize("release", releases, ids=lambda path: path.name)


each_release = with_file("schema.json.gz")


def assert_fields_kept(old, new):
    kept = {path: value for path, value in leaves(old).items() if not path.endswith(MAY_DIFFER)}
    now = leaves(new)
    assert {path: now.get(path, "is gone") for path in kept} == kept


def lines_for_programs(text):
    return [line for line in text.splitlines() if not line.startswith("#")]


def assert_output_kept(command, old, new):
    if "--json" in command:
        assert_fields_kept(json.loads(old), json.loads(new))
    elif command in ("labels", "metrics"):  # Lines may be added.
        lines = {line for line in old.splitlines() if not line.startswith(("#", "gpuinv_build"))}
        assert lines - set(new.splitlines()) == set()
    else:
        assert new == old


@each_node
@pytest.mark.parametrize("flag, kind", [("--from", "inventory"), ("--replay", "capture")])
def test_commands_answer_as_they_did(file, flag, kind):
    frozen = load(file)
    for command, (status, output) in frozen["commands"].items():
        flags = ("--config", "/dev/null", flag, "-")
        result = gpuinv(*command.split(), *flags, input=frozen[kind], status=status)
        assert_output_kept(command, output, result.stdout)


@each_node
def test_a_saved_inventory_is_printed_unchanged(file):
    saved = load(file)["inventory"]
    assert gpuinv("--json", "--config", "/dev/null", "--from", "-", input=saved).stdout == saved


@each_release
@pytest.mark.parametrize("name", ["h100x8", "mig", "mi300x-cpx"])
def test_a_released_reader_accepts_a_new_inventory(release, name, machine):
    node = machine(name, "[gpu1]", "width = 4")
    jsonschema.Draft7Validator(load(release / "schema.json.gz")).validate(node.inventory())


@each_release
def test_every_flag_is_still_there(release):
    for command, flags in load(release / "flags.json.gz").items():
        program, *words = command.split()
        assert set(flags) - set(flags_in_help(BUILD / "bin" / program, *words)) == set()


@each_release
def test_every_configuration_key_is_still_read(release):
    saved = load(release / "nodes/h100x8.json.gz")["inventory"]
    flags = ("--config", release / "config.yaml", "--from", "-")
    assert "Type=hopper" in gpuinv("slurm", "gres", *flags, input=saved).stdout


@each_release
def test_a_spool_is_delivered_whole(release, machine, tmp_path):
    shutil.copytree(release / "state", tmp_path / "state")
    with MockCollector() as collector:
        agent = Agent(tmp_path, machine("no-gpu"), collectors=[{"url": collector.url}])
        waiting = [load(file) for file in agent.spooled()]
        agent.once()
    assert len(waiting) == 4 and collector.reports()[:-1] == waiting


@with_file("remembered.json.gz")
def test_a_node_remembers_what_it_did(release, machine, tmp_path):
    frozen = load(release / "remembered.json.gz")
    (tmp_path / "state").mkdir()
    for file in release.glob("memory/*"):
        (tmp_path / "state" / file.stem).write_bytes(gzip.decompress(file.read_bytes()))
    agent = Agent(tmp_path, machine("h100x8", *frozen["machine"]))
    answers, passed = frozen["answers"], frozen.get("passed")
    if release.name == "0.2.0":  # A pass is no fault, and `device_missing` names its card.
        passed = answers["faults"].pop(0)
        answers["findings"][1]["device"] = answers["vanished_devices"][0]["id"]
    for _ in range(2):  # As the release left it, and as today's agent has stored it again.
        assert_fields_kept(answers, what_is_remembered(agent))
        (kept,) = json.loads(agent.gpuinv("faults", "--json").stdout)["passes"]
        assert all(kept[key] == passed[key] for key in ("device", "time", "detail"))
        agent.once()
    assert not list(tmp_path.glob("state/*.damaged"))


@with_file("private-names.json.gz")
def test_names_that_were_kept_apart_are_put_back(release, machine, tmp_path):
    (tmp_path / "state").mkdir()
    for name, text in load(release / "private-names.json.gz").items():
        (tmp_path / "state" / name).write_text(text)
    story = Agent(tmp_path, machine("h100x8")).gpuinv("faults").stdout
    assert "user u1042, process 4411 (python)" in story


@with_file("delivery.json.gz")
def test_a_delivery_is_judged_as_it_was(release, tmp_path):
    frozen = load(release / "delivery.json.gz")
    for name, text in frozen["files"].items():
        (tmp_path / name).write_text(text)
    result = gpuinv("accept", tmp_path, "--json", "--config", "/dev/null", status=1)
    assert_fields_kept(frozen["answer"], json.loads(result.stdout))


@with_file("repair.json.gz")
def test_a_repair_goes_on_from_its_step_and_its_attempt_still_counts(release, machine, tmp_path):
    require_slurm()
    frozen = load(release / "repair.json.gz")
    attempts = [attempt | {"time": stamp(time.time())} for attempt in frozen["attempts"]]
    with running_cluster(tmp_path) as cluster:
        patient = Patient(cluster, machine, settings="attempts: 1")
        (patient.folder / "state/repair").mkdir(parents=True)
        (patient.folder / "state/repair/attempts-1.json").write_text(json.dumps(attempts))
        (patient.folder / "state/service-1.json").write_text(frozen["service"])
        drain = ["scontrol", "update", "NodeName=gpu001", "State=DRAIN"]
        cluster.sh(shlex.join([*drain, f"Reason={frozen['reason']}"]))
        patient.boot()
        assert patient.service()["step"] == "reboot"
        assert patient.steps(3) == ["settle", "resume", "in_service"]
        patient.fall_ill()
        state, message = patient.repair()
        assert state == "needs_person" and "1 repair within 30 days" in message


def without_notes(report):
    """0.2.0's return report had the private notes of admins."""
    incidents = [one | {"acknowledgement": None} for one in json.loads(report)["incidents"]]
    return json.dumps(json.loads(report) | {"incidents": incidents})


def assert_routes_answer(release, frozen, folder, db=None):
    clock = Clock(folder)
    clock.advance(frozen["now"] - clock.now)
    collector = Collector(folder, "--stale-after", "36500d", prefix=clock.prefix, db=db).start()
    try:
        for route, old in frozen["answers"].items():
            new = collector.request("GET", f"/api/v1/{route}").text
            if release.name == "0.2.0":
                old = without_notes(old) if route.endswith("/rma") else old
                old, new = (without_corrected_parts(route, text) for text in (old, new))
            if old.startswith("{"):
                assert_fields_kept(json.loads(old), json.loads(new))
            else:  # A line may gain columns at its end.
                pairs = zip(lines_for_programs(old), lines_for_programs(new), strict=True)
                assert [was for was, now in pairs if not now.startswith(was)] == []
    finally:
        collector.stop()


@each_release
def test_a_database_opens_and_its_routes_answer_as_they_did(release, tmp_path):
    (tmp_path / "fleet.db").write_bytes(gzip.decompress((release / "fleet.db.gz").read_bytes()))
    assert_routes_answer(release, load(release / "answers.json.gz"), tmp_path)


@with_file("fleet.sql.gz")
def test_so_does_a_database_in_postgresql(release, tmp_path):
    dump = gzip.decompress((release / "fleet.sql.gz").read_bytes()).decode()
    with Postgres() as postgres:
        url = postgres.create()
        postgres.run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", url, input=dump)
        assert_routes_answer(release, load(release / "postgresql-answers.json.gz"), tmp_path, url)
