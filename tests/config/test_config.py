import pytest

from support.inventories import assert_fields


def test_name_and_labels_from_a_file_as_windows_saves_it(machine, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_bytes(b"\xef\xbb\xbfnode_name: gpu017\r\nlabels:\r\n  rack: 012\r\nignore:\r\n")
    node = machine("no-gpu").inventory("--config", config)["node"]
    assert_fields(node, {"hostname": "gpu017", "labels": {"rack": "012"}})


@pytest.mark.parametrize(
    "line, cause",
    [
        ("expect_gpu: 8", "expect_gpu"),
        ("expect_gpus: eight", "expect_gpus"),
        ("expect_gpus: -1", "expect_gpus"),
        ("timeout: soon", "'soon' is not a duration"),
        ("ignore: [persistance_off]", "persistance_off"),
        ("labels: [a]", "labels"),
        ("node_name: again", "node_name"),
        ("wake: maybe", "wake"),
        ("labels: {a: b}}", "not valid YAML"),
        ("\twake: true", "not tabs"),
    ],
)
def test_a_fault_is_refused_with_file_line_and_key(machine, tmp_path, line, cause):
    config = tmp_path / "config.yaml"
    config.write_text(f"node_name: gpu017\n{line}\n")
    result = machine("no-gpu").run("--config", config, status=1)
    assert f"{config}:2: " in result.stderr and cause in result.stderr


@pytest.mark.parametrize("text", [",wake: true", "{wake: true},"])
def test_a_stray_comma_is_refused(machine, tmp_path, text):
    (tmp_path / "config.yaml").write_text(text)
    assert "comma" in machine("no-gpu").run("--config", tmp_path / "config.yaml", status=1).stderr
