from support.inventories import assert_fields, column, findings_of, gpus_of


def only_gpu(node):
    inventory = node.inventory()
    assert findings_of(inventory) == []
    (gpu,) = gpus_of(inventory)
    assert gpu["state"] == "ok"
    return gpu


def test_jetson(machine):
    expected = {"pci": None, "integrated": True, "memory_shared_with_host": True}
    assert_fields(only_gpu(machine("jetson")), expected | {"max_memory_clock_mhz": None})


def test_jetson_without_nvml(machine):
    gpu = only_gpu(machine("jetson", "[nvidia]", "libnvidia-ml = absent"))
    assert_fields(gpu, {"name": "Orin", "pci": None, "memory_bytes": 65893269504})


def test_gb10_shares_the_hosts_memory_and_its_link_misleads(machine):
    gb10 = ["nvml.MemoryInfo = error 3", "cuda.integrated = 1", "width = 1"]
    gpu = only_gpu(machine("quadro-m2200", "[gpu0]", *gb10))
    assert_fields(gpu, {"memory_shared_with_host": True, "memory_bytes": 4240179200})


def test_a_vgpu_guest_has_its_profiles_name_and_memory(machine):
    profile = ["name = GRID H100-20C", "nvml.MemoryInfo = 21474836480 21474836480 0 0"]
    refused = [f"nvml.{call} = error 3" for call in ("Serial", "PowerUsage", "Temperature.0")]
    gpu = only_gpu(machine("h100", "[gpu0]", "nvml.VirtualizationMode = 2", *profile, *refused))
    expected = {"virtualization": "vgpu", "name": "GRID H100-20C", "memory_bytes": 20 << 30}
    assert_fields(gpu, expected | {"serial": None})


def test_wsl(machine):
    stand_in = ["[device1]", "address = 8f2c:00:00.0", "ids = 1414:008e", "class = 030200"]
    files = ["[files]", "dev/dxg =", "proc/driver/nvidia/version = absent"]
    node = machine("h100", "[gpu0]", "on_bus = no", "procfs = absent", *stand_in, *files)
    assert_fields(only_gpu(node), {"virtualization": "paravirtual", "cuda.cores": 16896})
    assert node.inventory()["node"]["wsl"] is True


def test_a_container_that_was_given_one_gpu_of_three(machine):
    withheld = ["[gpu0]", "nvml = unlisted", "[gpu2]", "nvml.fault = 4"]
    files = ["[files]", ".dockerenv =", "dev/nvidia1 = absent", "dev/nvidia2 = absent"]
    node = machine("mixed", *withheld, *files)
    inventory = node.inventory()
    assert column(inventory["devices"], "state") == ["unknown", "ok", "unknown"]
    assert findings_of(inventory) == ["info device_hidden 0", "info device_hidden 2"]
    assert node.run("check").stdout.startswith("OK")


def test_amd_without_rocm(machine):
    files = ["[files]", "opt/rocm/.info/version = absent"]
    inventory = machine("mi210x4", "[gpus]", "platforms = -", *files).inventory()
    expected = {
        "name": "AMD Instinct MI210",
        "state": "ok",
        "memory_bytes": 68702699520,
        "compute_units": 104,
        "amd.gfx_target": "gfx90a",
        "amd.unique_id": "5a1c0de100000001",
        "serial": "692200000001",
        "vbios": "113-D67301-063",
        "readings.uncorrected_errors": 0,
        "links.0.peer": inventory["devices"][1]["id"],
    }
    assert_fields(inventory["devices"][0], expected)
    assert "/dev/dri/renderD129" in inventory["devices"][0]["device_files"]
    assert_fields(inventory["software"], {"amdgpu_driver": "6.10.5", "rocm": None})


def test_links_are_direct_or_through_switches(machine):
    first, between, last = machine("mixed").inventory()["devices"]
    direct = {"kind": "nvlink", "peer": last["id"], "count": 12, "through_switch": False}
    assert (first["links"], between["links"]) == ([direct], [])
    links = machine("h100x8").inventory()["devices"][0]["links"]
    assert [(link["count"], link["through_switch"]) for link in links] == [(18, True)] * 7
