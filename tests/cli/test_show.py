import json
import re

import pytest

from support.programs import gpuinv


def rows_of(text):
    """The first value of each label."""
    return dict(reversed(re.findall(r"(?m)^ +(\S.*?) {2,}(\S.*)$", text)))


def test_a_quadro_m2200_on_cuda_11_2(machine):
    result = machine("quadro-m2200").run("show")
    expected = {
        "Compute capability": "5.2",
        "Global memory": "4044 MiB (4240179200 bytes)",
        "Cores": "8 SMs x 128 cores = 1024 cores",
        "Clock": "1036 MHz",
        "Copy engines": "2",
        "Runtime version": "11.2",
        "Architecture": "Maxwell",
    }
    assert rows_of(result.stdout).items() >= expected.items() and result.stderr == ""


def test_the_extension_matrix_matches_whole_names(machine):
    text = machine("redwood").run("show", "0").stdout
    expected = {"cl_amd_media_ops2": "yes", "cl_amd_media_ops": "no", "Double precision": "no"}
    assert rows_of(text).items() >= expected.items()


def test_an_extension_that_only_the_device_knows_is_in_the_matrix(machine):
    node = machine("redwood", "[gpu0]", 'opencl.extensions = "cl_acme_magic cl_khr_fp16"')
    text = node.run("show", "0").stdout
    marks = [mark for name, mark in rows_of(text).items() if name.startswith("cl_")]
    assert rows_of(text)["cl_acme_magic"] == "yes"
    assert f"2 supported, {marks.count('no')} not" in text


def test_a_failed_query_does_not_deny_a_precision(machine):
    node = machine("redwood", "[device0]", "opencl.double_fp_config = error -30")
    assert rows_of(node.run("show", "1").stdout)["Double precision"] == "features unknown"


def test_without_a_device_it_shows_node_and_probes(machine):
    rows = rows_of(machine("no-gpu").run("show").stdout)
    assert rows["Model"] == "GPU Server 8000" and "no platform" in rows["opencl"]


def test_ways_to_name_a_device(machine):
    saved = machine("mixed").save()
    t4 = json.loads(saved.read_text())["devices"][1]
    for word in ("1", t4["id"], t4["id"][:12], t4["id"][4:12], "0000:3B:00.0", "3b:00.0"):
        assert json.loads(gpuinv("show", word, "--json", "--from", saved).stdout) == t4


@pytest.mark.parametrize(
    "word, cause", [("3", "3 devices"), ("GPU-", "several"), ("ff:00.0", "no device")]
)
def test_a_name_that_fits_no_device_or_several(machine, word, cause):
    assert cause in machine("mixed").run("show", word, status=1).stderr
