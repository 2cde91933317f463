"""What is read of each kind of adapter, and where it is shown."""

import json

import pytest

from support.inventories import assert_fields, column, findings_of, probes_of
from support.programs import gpuinv

ONE = ["[adapter0]", "address = 0000:c1:00.0", "numa = 0"]
SLINGSHOT = "ids = 17db:0501 | class = 020000 | driver = cxi_ss1 | name = cxi0 | netdev = hsn0"
KINDS = {
    "infiniband": (
        "model = connectx7 | name = ibp193s0 | guid = ec0d:9a03:0049:a212 | vpd.SN = MT1 | "
        "vpd.PN = MCX7 | symbol_error = 7",
        {
            "id": "adapter-ec0d:9a03:0049:a212",
            "model": "MT4129",
            "firmware": "28.41.1000",
            "serial": "MT1",
            "part_number": "MCX7",
            "pci.link.width": 16,
            "ports.0.gbps": 400,
            "ports.0.link_layer": "infiniband",
            "ports.0.netdev": "ib0",
            "ports.0.counters.symbol_error": 7,
        },
    ),
    "roce": (
        "model = connectx6-dx | name = bnxt_re0 | board = - | gbps = 50 | "
        "link_downed = N/A (no PMA)",
        {"board_id": None, "ports.0.gbps": 50, "ports.0.counters": {"carrier_down_count": 1}},
    ),
    "iwarp": ("model = connectx6-dx | name = irdma0 | rdma.node_type = 4: RNIC", {}),
    "efa": (
        "ids = 1d0f:efa1 | class = 020000 | driver = efa | name = rdmap193s0 | layer = Unknown | "
        "state = active | gbps = 100 | guid = 0000:0000:0000:0000",
        {"id": "adapter-at-0000:c1:00.0", "firmware": None, "ports.0.link_layer": None},
    ),
    "omni_path": (
        "model = connectx7 | ids = 8086:24f0 | driver = hfi1 | name = hfi1_0 | rdma.serial = 0x0a",
        {"serial": "0x0a"},
    ),
    "slingshot": (
        SLINGSHOT + " | sysfs.properties/link = 1 | sysfs.properties/speed = 200000 | "
        "sysfs.fru/serial_number = HO1 | sysfs.uc/app_version = 1.5.41",
        {"id": "adapter-HO1", "firmware": "1.5.41", "ports.0.gbps": 200, "ports.0.netdev": "hsn0"},
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind(machine, kind):
    lines, expected = KINDS[kind]
    node = machine("no-gpu", *ONE, *lines.split(" | "))
    inventory = node.inventory()
    assert (inventory["devices"], findings_of(inventory)) == ([], [])
    assert_fields(inventory["adapters"][0], {"kind": kind, "ports.0.state": "active"} | expected)
    gpuinv("validate", node.save())
    node.run("topology", "--nccl", status=1 if kind in ("efa", "slingshot") else 0)


def test_a_port_that_is_down_has_no_rate_and_a_virtual_function_is_no_adapter(machine):
    function = "[adapter9] | name = mlx5_9 | address = 0000:19:00.2 | physfn = 0000:19:00.0"
    path = "path = 0000:15:01.0 0000:16:00.0 0000:17:01.0"
    adapters = machine("rails", *function.split(" | "), path).inventory("--quick")["adapters"]
    assert column(adapters, "name") == [f"mlx5_{n}" for n in (0, 10, 11, 1, 2, 3)]
    assert_fields(adapters[2], {"ports.0.state": "down", "ports.0.gbps": None})


@pytest.mark.parametrize("functions, mark", [(4, []), (2, ["vpd.VA = MLX:SMDL=SW_MNG:MODL=C7"])])
def test_the_bridge_to_a_b200s_nvswitches_is_no_adapter(machine, functions, mark):
    lines = []
    for n in range(functions):
        lines += [f"[adapter2{n}]", f"name = mlx5_2{n}", f"address = 0000:05:00.{n}", "gbps = 100"]
        lines += ["state = down", "link_downed = hang", "firmware = 28.42.1274"]
        lines += mark if n == 0 else []
    inventory = machine("rails", *lines).inventory()
    assert (len(inventory["adapters"]), findings_of(inventory)) == (6, [])
    assert column(inventory["other_pci_devices"], "role") == ["nvswitch_bridge"] * functions


def test_a_hung_adapter_is_a_finding_and_holds_up_no_scheduler(machine):
    node = machine("rails", "[adapter1]", "state = hang")
    inventory = node.inventory("--quick", "--timeout", "4s")
    assert findings_of(inventory) == ["critical adapter_hung"]
    assert probes_of(inventory)["rdma"]["stopped_at"] == "0000:3b:00.0"
    assert column(inventory["adapters"], "ports.0.state")[:4] == ["active", None, None, None]
    assert column(inventory["devices"], "state") == ["ok"] * 4
    assert node.run("slurm", "gres", "--timeout", "10m").stdout.count("Name=gpu") == 4


def test_quick_leaves_the_slow_vital_product_data_unread(machine):
    node = machine("rails", "[adapter0]", "vpd.SN = -", "vpd.PN = -", "sysfs.vpd = hang")
    assert node.run("check", "--quick").stdout.startswith("OK")


def test_show_labels_and_metrics(machine):
    node = machine("rails", "[adapter1]", "state = down", "link_downed = 9")
    saved = node.save()

    def ask(*words):
        return gpuinv(*words, "--from", saved, "--config", "/dev/null").stdout

    assert ask("show").count("adapter_port_down") == 1 and "MT2310X00003" in ask("show")
    assert "adapter_port_down" in ask("show", "mlx5_1") and "mlx5_0" not in ask("show", "mlx5_1")
    assert json.loads(ask("show", "19:00.0", "--json"))["name"] == "mlx5_0"
    assert [line.split("/")[1] for line in ask("labels").split() if "/adapter." in line] == [
        "adapter.count=3",
        "adapter.gbps=400",
        "adapter.installed=6",
        "adapter.kind=infiniband",
    ]
    assert set(ask("metrics").splitlines()) >= {
        'gpuinv_adapter_port_active{adapter="0000:3b:00.0",port="1"} 0',
        'gpuinv_adapter_port_errors_total{adapter="0000:3b:00.0",port="1",cause="link_downed"} 9',
        'gpuinv_finding{code="adapter_port_down",severity="critical",adapter="0000:3b:00.0"} 1',
    }


def test_diff(machine):
    node = machine("rails")
    before = node.save("before.json")
    node.change("[adapter3]", "symbol_error = 5")
    quick = node.save("quick.json", "--quick")
    assert gpuinv("diff", before, quick).stdout == ""
    assert node.inventory()["fingerprint"] == json.loads(before.read_text())["fingerprint"]
    node.change("[adapter0]", "guid = 0001:0002:0003:0004", "[adapter1]", "firmware = 28.43.1")
    node.change("[adapter2]", "gbps = 200", "name = mlx5_7", "[adapter3]", "present = no")
    changes = json.loads(gpuinv("diff", "--json", before, node.save(), status=1).stdout)["changes"]
    assert sorted((change["kind"], change["pci_address"][5:7]) for change in changes) == [
        ("adapter_removed", "a3"),
        ("adapter_renamed", "9d"),
        ("adapter_replaced", "19"),
        ("firmware_changed", "3b"),
        ("port_changed", "9d"),
    ]


def test_an_anonymous_capture_hides_guids_and_serials_and_replays_alike(machine):
    named = ["[adapter1]", "guid = ec0d:9a03:0049:a212", "name = ibxec0d9a030049a212"]
    node = machine("rails", *named, "state = down")
    capture = node.folder / "capture.json"
    node.run("capture", "--anonymize", "-o", capture)
    assert not any(secret in capture.read_text() for secret in ("ec0d", "a212", "MT2310"))
    replayed = json.loads(gpuinv("--json", "--replay", capture).stdout)
    assert findings_of(replayed) == ["critical adapter_port_down"]
    assert len(set(column(replayed["adapters"], "id"))) == 6
