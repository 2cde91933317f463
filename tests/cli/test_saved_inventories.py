"""--from, validate and --yaml."""

import gzip
import json
import random

import jsonschema
import pytest
import yaml
from ruamel.yaml import YAML

from support.kernel import log, xid
from support.programs import ROOT, gpuinv

EXAMPLES = sorted((ROOT / "schema/examples").glob("*.json"))
READERS = ["list", "show", "best", "topology", "labels", "metrics"]


@pytest.fixture
def inventory():
    return json.loads((ROOT / "schema/examples/h100.json").read_text())


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_open_whole(example):
    assert gpuinv("validate", example).stdout == f"{example}: valid\n"
    assert json.loads(gpuinv("--json", "--from", example).stdout) == json.loads(example.read_text())


def test_a_newer_minor_version_passes_through(inventory):
    inventory |= {"schema_version": "1.7", "cooling": {"loops": [1, 2.5, None]}}
    inventory["devices"][0] |= {"colour": "green", "presence": "levitating"}
    inventory["devices"][0]["cuda"]["attributes"]["new_attribute"] = 1
    inventory["probes"].append(inventory["probes"][0] | {"name": "vulkan", "status": "dreaming"})
    text = json.dumps(inventory)
    assert json.loads(gpuinv("--json", "--from", "-", input=text).stdout) == inventory
    assert yaml.safe_load(gpuinv("--yaml", "--from", "-", input=text).stdout) == inventory
    assert json.loads(gpuinv("show", "0", "--json", "--from", "-", input=text).stdout)["colour"]
    for command in READERS:
        assert gpuinv(command, "--from", "-", input=text).stdout


def test_a_byte_order_mark_and_crlf_read_like_a_clean_file(inventory, tmp_path):
    text = json.dumps(inventory, indent=1)
    (tmp_path / "saved.json").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    clean = gpuinv("--json", "--from", "-", input=text).stdout
    assert gpuinv("--json", "--from", tmp_path / "saved.json").stdout == clean


def test_whole_numbers_with_a_point_are_integers(inventory):
    text = json.dumps(inventory)
    pointed = json.dumps(json.loads(text, parse_int=float))
    shown = [gpuinv("show", "--from", "-", input=saved).stdout for saved in (text, pointed)]
    assert "132.0" in pointed and shown[0] == shown[1]


BAD = {
    'major version 1, not "2.0"': lambda good: json.dumps({"schema_version": "2.0"}),
    "not valid UTF-8 JSON": lambda good: json.dumps(good)[:5000],
    "empty": lambda good: "",
    "not a valid inventory": lambda good: "[1, 2]",
    "devices": lambda good: json.dumps(good | {"devices": {}}),
    "16 MiB": lambda good: json.dumps(good | {"padding": "x" * 2**24}),
    "1000000 arrays and objects": lambda good: "[" * 2**23,
    "64 levels": lambda good: json.dumps(good)[:-1] + ', "x": ' + "[" * 64 + "]" * 64 + "}",
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_gets_one_line_with_file_and_cause(inventory, tmp_path, cause):
    file = tmp_path / "bad.json"
    file.write_text(BAD[cause](inventory))
    result = gpuinv("--json", "--from", file, status=1)
    assert result.stdout == "" and result.stderr.count("\n") == 1
    assert cause in result.stderr.partition(str(file))[2]
    assert cause.removeprefix("not a valid inventory") in gpuinv("validate", file, status=1).stdout


def test_validate_reads_a_file_as_all_other_commands_do(inventory, tmp_path):
    text = json.dumps(inventory)
    forms = {
        "gzipped": gzip.compress(text.encode()),
        "powershell": text.encode("utf-16"),
        "pdsh": f"n1: {text}\nn2: {text}\n".encode(),
    }
    for name, content in forms.items():
        (tmp_path / name).write_bytes(content)
        gpuinv("list", "--from", tmp_path / name)
        assert gpuinv("validate", tmp_path / name).stdout == f"{tmp_path / name}: valid\n"
    faults = gpuinv("validate", "-", input=f"n1: {text}\nn2: {{}}\n", status=1).stdout
    assert "standard input: n2: $" in faults and "n1" not in faults


def test_64_levels_are_allowed(inventory):
    gpuinv(
        "validate", "-", input=json.dumps(inventory)[:-1] + ', "x": ' + "[" * 63 + "]" * 63 + "}"
    )


@pytest.mark.parametrize(
    "path, cause", [("/dev/zero", "256 MiB"), ("/dev", "no .json file"), ("/no", "No such")]
)
def test_what_is_no_file(path, cause):
    assert cause in gpuinv("--from", path, status=1).stderr


def test_validate_names_the_path_of_each_fault(inventory, tmp_path):
    inventory["devices"][0]["memory_bytes"] = "80 GB"
    inventory["devices"][1]["state"] = "tired"
    del inventory["node"]["hostname"]
    (tmp_path / "bad.json").write_text(json.dumps(inventory))
    lines = gpuinv("validate", tmp_path / "bad.json", EXAMPLES[0], status=1).stdout.splitlines()
    paths = [line.split(": ")[1] for line in lines]
    assert paths == ["$.node", "$.devices[0].memory_bytes", "$.devices[1].state", "valid"]
    assert lines[1].endswith('must be integer or null, not "80 GB"')
    assert lines[2].endswith('must be ok or degraded or unavailable or unknown, not "tired"')


LOOK_ALIKES = """9.0 10de 0000:00:06.0 1e10 2026-01-31 2026-01-31T12:00:00Z 0x1F 0o17 017 1_000
    12:30 .inf .nan yes No on OFF y ~ null true = << - ? * &a !t | > # % @ ` ' " {} [a]""".split()


@pytest.mark.parametrize(
    "load", [yaml.safe_load, YAML(typ="safe", pure=True).load], ids=["1.1", "1.2"]
)
def test_yaml_holds_the_same_data(inventory, load):
    texts = [
        *LOOK_ALIKES,
        "",
        " a ",
        "a\nb",
        "a:",
        "a: b",
        "a #b",
        "é漢😀",
        "\x00\x7f\x85\u2028\ufeff",
    ]
    inventory["node"]["labels"] = {text: text for text in texts}
    inventory["numbers"] = [1e20, 1e-7, -0.5, 2**64 - 1, -(2**63), {}, [], [[]]]
    read = load(gpuinv("--yaml", "--from", "-", input=json.dumps(inventory)).stdout)
    assert json.dumps(read, sort_keys=True) == json.dumps(inventory, sort_keys=True)


ODD_VALUES = [
    None,
    True,
    -1,
    1.5,
    7,
    2**31,
    2**63,
    "",
    "ok",
    "é" * 255,
    "x" * 256,
    [],
    ["a"],
    [1],
    {},
]


def places_in(value):
    """Each container, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from places_in(value[key])


def test_gpuinv_and_the_published_schema_refuse_the_same_documents(machine, tmp_path):
    node = machine("mig", "[gpu0]", "width = 4")
    log(node, xid(48))
    good = node.run("--json").stdout
    schema = jsonschema.Draft7Validator(json.loads(gpuinv("schema").stdout))
    dice = random.Random(1)
    for number in range(12):
        inventory = json.loads(good)
        # Many changes at once, the deepest first, so that few documents try most kinds of field.
        places = list(places_in(inventory))
        for at in sorted(dice.sample(range(len(places)), 60), reverse=True):
            parent, key = places[at]
            if isinstance(parent, dict) and dice.random() < 0.2:
                del parent[key]
            else:
                parent[key] = dice.choice(ODD_VALUES)
        (tmp_path / "odd.json").write_text(json.dumps(inventory))
        lines = gpuinv("validate", tmp_path / "odd.json", status=1).stdout.splitlines()
        expected = {error.json_path for error in schema.iter_errors(inventory)}
        assert {line.split(": ")[1] for line in lines} == expected, number
