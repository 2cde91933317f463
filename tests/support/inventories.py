"""Looking things up in an inventory."""


def at(value, path):
    """at(inventory, "devices.0.pci.address")"""
    for step in path.split("."):
        value = value[int(step) if isinstance(value, list) else step]
    return value


def assert_fields(value, expected):
    """Compares the fields that `expected` names by their paths."""
    assert {path: at(value, path) for path in expected} == expected


def column(items, path):
    return [at(item, path) for item in items]


def gpus_of(inventory):
    return [device for device in inventory["devices"] if device["type"] == "gpu"]


def probes_of(inventory):
    return {probe["name"]: probe for probe in inventory["probes"]}


def findings_of(inventory):
    """Each as "SEVERITY CODE", followed by the list position of its device if it has one."""
    positions = {device["id"]: f" {n}" for n, device in enumerate(inventory["devices"])}
    return [
        f"{finding['severity']} {finding['code']}{positions.get(finding['device'], '')}"
        for finding in inventory["findings"]
    ]


def leaves(value, path=""):
    """Every scalar by its path."""
    if not isinstance(value, (dict, list)):
        return {path: value}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {p: v for key, item in members for p, v in leaves(item, f"{path}.{key}").items()}
