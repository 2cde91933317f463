"""A fake node: a sysfs tree and fake drivers made from tests/machines/NAME.ini."""

import json
import os
import shutil
import uuid

from support import fake_drivers, fake_fabric, fake_sysfs
from support.programs import BUILD, ROOT, gpuinv

MACHINES = ROOT / "tests/machines"


def read_sections(lines):
    sections = {}
    for line in map(str.strip, lines):
        if line.startswith("["):
            section = sections.setdefault(line.strip("[]"), {})
        elif line and not line.startswith("#"):
            key, _, value = line.partition("=")
            section[key.strip()] = value.strip()
    return sections


def with_model(section):
    if "model" not in section:
        return section
    lines = (MACHINES / f"models/{section['model']}.ini").read_text().splitlines()
    return with_model(read_sections(["[model]", *lines])["model"]) | section


def without_removed(section):
    return {key: value for key, value in section.items() if value != "-"}


class Description:
    """A machine's file, with models and defaults filled in; see tests/machines/README.md."""

    def __init__(self, lines):
        self.sections = read_sections(lines)
        self.host = self.section("host")
        self.nvidia = self.section("nvidia")
        self.devices = []
        for name, own in self.sections.items():
            if not name.rstrip("0123456789") in ("gpu", "device"):
                continue
            shared = self.sections.get("gpus", {}) if name.startswith("gpu") else {}
            number = len(self.devices)
            identity = uuid.uuid5(uuid.NAMESPACE_DNS, f"{name}.{self.host['hostname']}")
            defaults = {"uuid": f"GPU-{identity}", "minor": str(number), "section": name}
            if name.startswith("gpu"):
                defaults["serial"] = str(1650000000000 + identity.int % 10**9)
            self.devices.append(without_removed(defaults | with_model(shared | own)))
        self.devices = [device for device in self.devices if device.get("present") != "no"]
        self.adapters = [
            without_removed(with_model(self.sections.get("adapters", {}) | own | {"section": name}))
            for name, own in self.sections.items()
            if name.rstrip("0123456789") == "adapter" and own.get("present") != "no"
        ]

    def section(self, name):
        return without_removed(with_model(self.sections.get(name, {})))


class Machine:
    def __init__(self, folder, name, changes=()):
        self.folder = folder
        self.sysroot = folder / "root"
        self.kmsg = folder / "kmsg"
        self.kmsg.touch()
        self.env = {
            "LD_LIBRARY_PATH": f"{folder}/lib:{os.environ.get('LD_LIBRARY_PATH', '')}".strip(":"),
            "OCL_ICD_VENDORS": str(folder / "vendors"),
            "GPUINV_FAKE_SCRIPT": str(folder / "script"),
            "GPUINV_FAKE_LOG": str(folder / "started"),
        }
        self.lines = [
            *(MACHINES / "models/defaults.ini").read_text().splitlines(),
            *(MACHINES / f"{name}.ini").read_text().splitlines(),
        ]
        self.generation = 0
        self.change(*changes)

    def change(self, *lines):
        """Adds lines to the machine's file. A program that is running sees the change at once."""
        self.lines += lines
        self.generation += 1
        new = self.folder / f"state{self.generation}"
        description = Description(self.lines)
        fake_sysfs.write(description, new / "root")
        fake_fabric.write(description, new / "root")
        if "dev/kmsg" not in description.section("files"):
            fake_sysfs.link(new / "root/dev/kmsg", self.kmsg)
        fake_drivers.write(description, new, BUILD / "fakes", self.folder / "lib")
        (self.folder / "next").symlink_to(new)
        (self.folder / "next").replace(self.folder / "state")
        for name in ("root", "lib", "vendors", "script"):
            if not (self.folder / name).is_symlink():
                (self.folder / name).symlink_to(f"state/{name}")
        shutil.rmtree(self.folder / f"state{self.generation - 2}", ignore_errors=True)

    def run(self, *arguments, env=None, **options):
        config = [] if "--config" in arguments else ["--config", os.devnull]
        flags = ["--sysroot", self.sysroot, *config]
        return gpuinv(*flags, *arguments, env=self.env | (env or {}), **options)

    def inventory(self, *arguments, **options):
        return json.loads(self.run("--json", *arguments, **options).stdout)

    def save(self, name="node.json", *arguments):
        self.run("--json", "-o", self.folder / name, *arguments)
        return self.folder / name

    def started(self):
        """The drivers that were initialised so far, in order: cuda, nvml, opencl.PLATFORM."""
        log = self.folder / "started"
        return (
            [key.removesuffix(".init") for key in log.read_text().split()] if log.exists() else []
        )
