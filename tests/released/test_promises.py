"""A program written against a release keeps working, and what a release stored opens whole."""

import gzip
import json
import shutil

import jsonschema
import pytest

from support.agent import Agent
from support.collector import Collector
from support.inventories import leaves
from support.mock_collector import MockCollector
from support.programs import BUILD, gpuinv
from support.released import RELEASES, flags_in_help, load

NODES = [node for release in RELEASES for node in sorted(release.glob("nodes/*"))]
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
each_node = pytest.mark.parametrize("file", NODES, ids=lambda path: path.name.split(".")[0])

# These tell which release spoke, or are words for people.
MAY_DIFFER = (".schema_version", ".generator.version", ".fingerprint", ".advice")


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


@each_release
def test_a_database_opens_and_its_routes_answer_as_they_did(release, tmp_path):
    collector = Collector(tmp_path, "--stale-after", "36500d")
    collector.db.write_bytes(gzip.decompress((release / "fleet.db.gz").read_bytes()))
    collector.start()
    try:
        for route, old in load(release / "answers.json.gz").items():
            new = collector.request("GET", f"/api/v1/{route}").text
            if old.startswith("{"):
                assert_fields_kept(json.loads(old), json.loads(new))
            else:  # A line may gain columns at its end.
                pairs = zip(lines_for_programs(old), lines_for_programs(new), strict=True)
                assert [was for was, now in pairs if not now.startswith(was)] == []
    finally:
        collector.stop()
