"""Inventories whose texts try to add a line, key or attribute to a format."""

import json

HOSTILE_TEXTS = {
    "lines": "X\nInjected=1\r\nName=gpu File=/dev/zero\u2028\x85",
    "quotes": 'X"; Injected=1; y="\\"} 1 \\',
    "keys": "X Injected=1,gpu:9 # $(Injected) [1-9] (R):/+",
    "long": "-" + "é9" * 2000 + ".",
    "empty": "?!",
}


def with_text_everywhere(inventory, text):
    """The inventory as JSON, with the text wherever a driver or firmware has its say."""

    def fill(section, *keys):
        section.update({key: text for key in keys if section.get(key) is not None})

    inventory = json.loads(json.dumps(inventory))
    fill(inventory["software"], *inventory["software"])
    fill(inventory["node"]["dmi"], "product")
    for probe in inventory["probes"]:
        fill(probe, "detail")
    for finding in inventory["findings"]:
        fill(finding, "message")
    for device in inventory["devices"]:
        fill(device, "name", "serial", "vbios", "architecture", "presence_detail")
        fill(device["cuda"] or {}, "name")
        fill(device["amd"] or {}, "gfx_target", "unique_id")
        for view in device["opencl"]:
            fill(view["properties"], "name", "version")
        for partition in device["partitions"]:
            fill(partition, "name", "profile")
    return json.dumps(inventory)
