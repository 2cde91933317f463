"""Holds an inventory's OpenCL views against what `clinfo --raw` prints."""

import re

from support.programs import require_tool, run

# What gpuinv leaves out: a property that needs a context, and a LUID that is not valid.
NOT_COMPARED = {"kernel_preferred_work_group_size_multiple", "luid_khr"}


# clinfo prints these in forms of its own.
GARBLED = ("_amd", "_fp_atomic_capabilities_ext")


def clinfo_devices():
    """{(ICD suffix, index): {property: text}}"""
    devices = {}
    output = run(require_tool("clinfo"), "--raw").stdout
    for suffix, index, name, value in re.findall(r"(?m)^\[(\w+)/(\d+)\] +CL_(\w+) *(.*)$", output):
        name = name.removeprefix("DEVICE_").lower()
        devices.setdefault((suffix, int(index)), {})[name] = value.strip()
    return devices


def packed(version):
    major, minor, patch = map(int, version.split("."))
    return major << 22 | minor << 12 | patch


def agrees(name, ours, theirs):
    if theirs.startswith("<"):  # clinfo's query failed.
        return ours is None
    if isinstance(ours, bool):
        return theirs == f"CL_{str(ours).upper()}"
    if isinstance(ours, int):
        return ours == int(theirs, 0)
    if name.endswith(("_with_version", "c_all_versions", "c_features")):
        items = (item.rpartition(":") for item in ours)
        return theirs == " ".join(f"{item}:{packed(version):#x}" for item, _, version in items)
    if "numeric_version" in name:
        return packed(ours) == int(theirs, 0)
    if theirs.startswith("CL_"):
        if name in ("half_fp_config", "double_fp_config"):  # clinfo knows this bit only for single.
            ours = [word for word in ours if word != "correctly_rounded_divide_sqrt"]
        names = [
            word.removesuffix("_KHR").removesuffix("_INTEL")
            for word in re.findall(r"CL_\w+|0x\w+", theirs)
        ]
        ours = [ours] if isinstance(ours, str) else ours or ["none"]
        return len(names) == len(ours) and all(
            word in names or any(constant.endswith("_" + word.upper()) for constant in names)
            for word in ours
        )
    if isinstance(ours, list):
        return [str(item) for item in ours] == theirs.replace(";", " ").split()
    return (ours or "") == theirs.removeprefix("PCI-E, ")


def differences_from_clinfo(inventory):
    """The properties that differ, and how many were compared."""
    platforms = inventory["opencl_platforms"]
    ours = {
        (platforms[view["platform"]]["icd_suffix"], view["index"]): view["properties"]
        for device in inventory["devices"]
        for view in device["opencl"]
    }
    theirs = clinfo_devices()
    assert ours.keys() == theirs.keys()
    compared = [
        (device, name, ours[device].get(name, "missing"), value)
        for device, properties in theirs.items()
        for name, value in properties.items()
        if name not in NOT_COMPARED and not name.endswith(GARBLED)
    ]
    return [row for row in compared if row[2] == "missing" or not agrees(*row[1:])], len(compared)
