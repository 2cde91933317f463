"""`gpuinv accept`: a folder of nodes, judged together."""

import gzip
import html.parser
import json

import pytest

from support.gpu_test import EXIT_STATUS, Rack, results_of
from support.machine import Machine
from support.programs import gpuinv


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return Rack.example(Machine(tmp_path_factory.mktemp("machine"), "h100x8"))


@pytest.fixture
def rack(example, tmp_path):
    return Rack(tmp_path / "rack", example, 5)


def accept(rack, *flags):
    """What each node that has not passed is charged with."""
    result = gpuinv("accept", rack.folder, "--json", *flags, status=None)
    answer = json.loads(result.stdout or pytest.fail(result.stderr))
    assert result.returncode == EXIT_STATUS[answer["status"]]
    return {
        node["hostname"]: [node["status"], *sorted({one["code"] for one in node["findings"]})]
        for node in answer["nodes"]
        if node["status"] != "ok"
    }


def text_of(rack, *flags, status=1):
    return " ".join(gpuinv("accept", rack.folder, *flags, status=status).stdout.split())


def configured(rack, profile):
    (rack.folder.parent / "config.yaml").write_text(f"profiles: [{{{profile}}}]")
    return "--config", rack.folder.parent / "config.yaml"


def test_a_good_rack_passes_whatever_its_copies_to_the_host(rack):
    with rack.edit("n2.test.json") as run:
        results_of(run["devices"][0])["copy_to_host"]["speed"] *= 0.65
    packed = rack.folder / "n3.test.json"
    packed.with_suffix(".json.gz").write_bytes(gzip.compress(packed.read_bytes()))
    packed.unlink()
    text = text_of(rack, "--nodes", "n[1-5]", status=0)
    assert text.startswith("OK: 5 of 5 nodes passed NODE RESULT") and text.count(" ok 8/8 ") == 5


def test_nodes_come_in_the_order_of_their_names_and_numbers(rack):
    for old, new in (("n1", "n10"), ("n3", "big100"), ("n4", "z")):
        for file in list(rack.folder.glob(f"{old}.*")):
            text = file.read_text().replace(f'"{old}"', f'"{new}"')
            file.with_name(file.name.replace(old, new, 1)).write_text(text)
            file.unlink()
    nodes = json.loads(gpuinv("accept", rack.folder, "--json").stdout)["nodes"]
    assert [node["hostname"] for node in nodes] == ["big100", "n2", "n5", "n10", "z"]


def test_a_node_whose_gpus_are_all_slow(rack):
    rack.slow_down("n2", 0.69)
    assert accept(rack) == accept(rack, "--nodes", "n2") == {"n2": ["warning", "slower_than_peers"]}
    text = text_of(rack)
    assert "n2: slower_than_peers 0000:18:00.0 and 7 more: " in text and "is 69% of the" in text
    assert accept(rack, "--ignore", "slower_than_peers") == accept(rack, "--nodes", "n1") == {}
    for file in rack.folder.glob("n[45].*"):
        file.unlink()
    assert "no speeds were compared" in text_of(rack, status=0)


def test_a_slow_card_does_not_pass_by_being_unlike_the_others(rack):
    with rack.edit("n1.test.json") as run:
        run["devices"][0]["conditions"]["power_limit_watts"] = 300
    with rack.edit("n2.test.json") as run:
        results_of(run["devices"][3])["fp32"]["speed_judged"] = False
    assert accept(rack) == {name: ["warning", "not_compared"] for name in ("n1", "n2")}


def test_a_node_that_delivered_nothing_or_only_half(rack):
    (rack.folder / "n1.json").unlink()
    (rack.folder / "n2.test.json").unlink()
    (rack.folder / "n3.test.json").write_text("")
    assert accept(rack, "--nodes", "n[1-6]") == {f"n{at}": ["unknown"] for at in (1, 2, 3, 6)}
    text = text_of(rack, "--nodes", "n[1-7]", status=3)
    assert "n[6-7]: it delivered no file" in text and "n1: it delivered no inventory" in text
    assert "n[2-3]: 8 GPUs not tested" in text and "n3.test.json: " in text


def deliver(bench, *arguments):
    """Puts a node's own test and inventory into a folder, and gives why each GPU is not tested."""
    folder = bench.folder / "delivered"
    folder.mkdir(exist_ok=True)
    bench.run("test", *arguments, "--json", "-o", folder / "node.test.json")
    bench.run("--json", "-o", folder / "node.json")
    node = json.loads(gpuinv("accept", folder, "--json", status=None).stdout)["nodes"][0]
    return [device["why_untested"] for device in node["devices"]]


def test_a_gpu_that_was_in_use_has_not_passed(bench):
    node = bench(
        "h100", "[gpu0]", "cuda.free = 140e6", "nvml.ComputeRunningProcesses = 4411 1000 0"
    )
    assert deliver(node, "--force") == ["it was in use, so only a part of its memory was tested"]


def test_only_all_its_partitions_pass_a_gpu(bench):
    node = bench("mig")
    first = node.node.inventory()["devices"][0]["partitions"][0]["id"]
    assert deliver(node, first, "1") == ["only 1 of its 3 partitions took the test", None]
    assert deliver(node) == [None, None]


def test_graphics_in_the_processor_beside_real_cards_need_no_test(bench):
    graphics = "model = mi210", "address = 0000:c1:00.0", "ids = 1002:150e", "render = 129"
    assert deliver(bench("h100", "[gpu1]", *graphics, "inner_width = -")) == [None]


def test_two_machines_of_one_name_do_not_hide_each_other(rack):
    with rack.edit("n2.json") as inventory:
        inventory["node"]["hostname"] = "N1.example.org"
    assert "several inventories have this name" in text_of(rack, "--nodes", "n1", status=3)


def test_a_card_that_is_not_new(rack):
    with rack.edit("n4.json") as inventory:
        card = inventory["devices"][5]
        card["readings"]["lifetime_uncorrected_errors"] = 12
        card["nvidia"]["memory_repair"]["rows_remapped_for_uncorrected"] = 7
    assert accept(rack) == {"n4": ["warning", "not_new"]}
    assert "is 12 instead of at most 0" in text_of(rack) and "is 7 instead of" in text_of(rack)
    assert accept(rack, *configured(rack, "lifetime_errors: 12, remapped_rows: 7")) == {}
    found = accept(rack, *configured(rack, "lifetime_errors: 12, remapped_rows: 6"))
    assert found == {"n4": ["warning", "profile_mismatch"]}


def test_an_old_bios_and_kernel(rack):
    with rack.edit("n5.json") as inventory:
        inventory["node"]["dmi"]["bios_version"] = "0.9.1"
        inventory["node"]["kernel"] = "4.18.0-80.el8.x86_64"
    assert accept(rack) == {"n5": ["warning", "differs_from_peers"]}
    text = text_of(rack, *configured(rack, "kernel: '>=5.14', bios: '>=1.0'"))
    assert "bios is 0.9.1, but" in text and "on 4 of 5 like nodes" in text
    assert "the BIOS is 0.9.1 instead of >=1.0; the kernel is 4.18.0-80.el8.x86_64 instead" in text


def test_a_later_pass_hides_no_failure(rack):
    (rack.folder / "burn-in.json").write_text((rack.folder / "n1.test.json").read_text())
    with rack.edit("burn-in.json") as run:
        run["started_at"] = "2020-01-01T00:00:00Z"
        run["devices"][0] |= {"status": "critical", "detail": "burn_in: SM 7 computed wrongly"}
        run["devices"][1] |= {"status": "warning", "detail": "ecc: 1 new corrected memory error"}
    with rack.edit("n2.test.json") as run:  # It failed before any speed was measured.
        run["devices"][0] |= {"status": "critical", "tests": []}
    found = accept(rack)
    assert found["n1"] == ["critical", "test_failed", "test_warned"]
    assert found["n2"] == ["critical", "test_failed"]


def test_the_sign_off_has_each_serial_and_keeps_text_as_text(rack):
    hostile = "</table><script>alert(1)</script>&amp;{now}"
    rack.slow_down("n2", 0.69)
    with rack.edit("n2.json") as inventory:
        inventory["node"]["kernel"] = inventory["node"]["dmi"]["serial"] = hostile
        inventory["devices"][0] |= {"serial": hostile, "name": hostile}
    (rack.folder / "<script>.json").write_text("{")
    page = rack.folder.parent / "page.html"
    text_of(rack, "--html", page, status=3)

    class Page(html.parser.HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append((tag, dict(attributes)))

        def handle_data(self, data):
            texts.append(data.strip())

    tags, texts = [], []
    Page().feed(page.read_text())
    assert not [tag for tag, more in tags if tag == "script" or {"src", "href"} & set(more)]
    assert (hostile, "warning") in zip(texts, texts[1:])
    for card in json.loads((rack.folder / "n1.json").read_text())["devices"]:
        assert texts[texts.index(card["serial"]) + 1] == "ok"
    marked = [more["d"] for _, more in tags if more.get("class") == "outlier"]
    assert any(marked) and not all(marked)  # Copies to and from the host are not judged.
