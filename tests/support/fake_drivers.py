"""The fake libraries of a machine, and the script of answers that they play (tests/fakes)."""

import shutil
import uuid

from support import fake_opencl
from support.fake_sysfs import prefixed
from support.programs import table

ERROR_NAMES = {
    "nvml.error.3": "Not Supported",
    "nvml.error.4": "Insufficient Permissions",
    "nvml.error.9": "Driver Not Loaded",
    "nvml.error.15": "GPU is lost",
    "nvml.error.16": "GPU requires reset",
    "nvml.error.18": "Driver/library version mismatch",
    "cuda.error.34": "CUDA_ERROR_STUB_LIBRARY",
    "cuda.error.100": "CUDA_ERROR_NO_DEVICE",
    "cuda.error.802": "CUDA_ERROR_SYSTEM_NOT_READY",
    "cuda.error.803": "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
    "cuda.error.804": "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE",
}


def under(prefix, answers):
    return {f"{prefix}.{key}": value for key, value in answers.items()}


def mig_instances(gpu):
    """Each instance's slot, UUID, name, SMs, slices and memory in MiB."""
    for slot, profile in enumerate(gpu.get("mig", "").split()):
        if profile not in ("empty", "on"):
            identity = uuid.uuid5(uuid.NAMESPACE_DNS, f"{slot}.{profile}.{gpu['uuid']}")
            sms, memory = gpu[f"mig.{profile}"].split()
            name = f"{gpu['name']} MIG {profile}"
            yield slot, f"MIG-{identity}", name, sms, profile[0], int(memory)


def nvml_answers(gpu, gpus):
    name = gpu["section"]
    ids = [
        "0x" + "".join(reversed(gpu.get(key, gpu["ids"]).split(":")))
        for key in ("ids", "subsystem")
    ]
    own = {"Name": gpu["name"], "UUID": gpu["uuid"], "MinorNumber": gpu["minor"]}
    own["PciInfo"] = " ".join([gpu.get("address", "N/A"), *ids])
    own |= {"CurrPcieLinkWidth": gpu.get("width", "16"), "MaxMigDeviceCount": 0}
    own |= {
        call: gpu[key]
        for call, key in [("Serial", "serial"), ("VbiosVersion", "vbios")]
        if key in gpu
    }
    addresses = {other["section"]: other.get("address") for other in gpus}
    ends = [word.split("*") for word in gpu.get("nvlinks", "").split()]
    for link, end in enumerate(end for end, count in ends for _ in range(int(count))):
        is_up = end == "switch" or end in addresses
        own[f"NvLinkState.{link}"] = int(is_up)
        if is_up:
            own[f"NvLinkRemoteDeviceType.{link}"] = 2 if end == "switch" else 0
            own[f"NvLinkRemotePciInfo.{link}"] = addresses.get(end, "ffffffff:ff:ff.0")
    answers = {f"nvml.address.{gpu.get('address')}": name, f"nvml.uuid.{gpu['uuid']}": name}
    if "mig" in gpu:
        own |= {"MigMode": "1 1", "MaxMigDeviceCount": 7}
    for slot, identity, title, sms, slices, memory in mig_instances(gpu):
        own[f"MigDeviceHandleByIndex.{slot}"] = answers[f"nvml.uuid.{identity}"] = f"{name}-{slot}"
        instance = {
            "Name": title,
            "UUID": identity,
            "GpuInstanceId": 1 if "one_gpu_instance" in gpu else slot + 1,
            "ComputeInstanceId": slot if "one_gpu_instance" in gpu else 0,
        }
        instance["MemoryInfo"] = f"{memory << 20} {memory << 20} 0 0"
        instance["Attributes"] = f"{sms} {slices} {slices} 0 1 0 {slices} {slices} {memory}"
        answers |= under(f"nvml.{name}-{slot}", instance | prefixed(gpu, f"mig{slot}."))
    told = prefixed(gpu, "nvml.")
    if "mig" in gpu:
        told["NumGpuCores"] = told["RemappedRows"] = told["UtilizationRates"] = "error 3"
        if told.get("MigMode") == "0 0":
            del told["MigMode"]
    if told.get("fault", "").isdigit():
        told["fault"] = f"error {told['fault']}"
    return answers | under(f"nvml.{name}", own | told)


def cuda_answers(gpu, nvidia):
    """What CUDA says of the GPU, or under MIG of its first instance."""
    digits = gpu["uuid"].removeprefix("GPU-").replace("-", "")
    address = gpu.get("address", "0000:00:00.0")
    domain, bus, slot = (int(word, 16) for word in address[:-2].split(":"))
    own = {
        "get": "",
        "name": gpu["name"],
        "address": address.upper(),
        "uuid": digits,
        "uuid_v2": digits,
    }
    own |= {"pci_domain_id": domain, "pci_bus_id": bus, "pci_device_id": slot} | prefixed(
        gpu, "cuda."
    )
    for _, identity, name, sms, _, memory in list(mig_instances(gpu))[:1]:
        own |= {"name": name, "multiprocessor_count": sms, "memory": memory << 20}
        own["uuid_v2"] = identity.removeprefix("MIG-").replace("-", "")
    ids = table("cuda")
    known = {
        ids.get(key, key): value
        for key, value in own.items()
        if int(ids.get(key, 0)) <= int(nvidia.get("last_attribute", 999))
    }
    names = [gpu["uuid"], *(instance[1] for instance in mig_instances(gpu))]
    named = under("cuda.named", dict.fromkeys(names, gpu["section"]))
    return under(f"cuda.{gpu['section']}", known) | named


def cuda_order(gpus, nvidia):
    gpus = [gpu for gpu in gpus if "nvml.fault" not in gpu and gpu.get("cuda") != "unlisted"]
    sliced = [gpu for gpu in gpus if list(mig_instances(gpu))]
    if sliced and int(nvidia["version"].split(".")[0]) < 570:
        return sliced[:1]
    gpus = [gpu for gpu in gpus if "mig" not in gpu or gpu in sliced]
    return sorted(gpus, key=lambda gpu: int(gpu.get("ordinal", gpus.index(gpu))))


def install(fakes, lib, fake, name, *links):
    """The file outlives a change to the machine, so that its resolved path stays the same."""
    file = lib.parent.parent / fake / name
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(fakes / f"{fake}.so", file)
    for link in (file.name, *links):
        (lib / link).symlink_to(file)


def write(description, folder, fakes, public_lib):
    nvidia = description.nvidia
    gpus = [gpu for gpu in description.devices if gpu.get("driver") == "nvidia"]
    gpus = [gpu for gpu in gpus if gpu.get("nvml") != "unlisted"]
    in_cuda = cuda_order(gpus, nvidia)
    answers = ERROR_NAMES | {"nvml.count": len(gpus), "nvml.version": nvidia["version"]}
    answers["cuda.devices"] = " ".join(gpu["section"] for gpu in in_cuda)
    if gpus:
        answers["cuda.version"] = nvidia["cuda"]
    else:
        answers["nvml.init"] = "error 9"
    for index, gpu in enumerate(gpus):
        answers |= {f"nvml.index.{index}": gpu["section"]}
        answers |= nvml_answers(gpu, gpus) | cuda_answers(gpu, nvidia)
    answers |= {f"cuda.named.{ordinal}": gpu["section"] for ordinal, gpu in enumerate(in_cuda)}

    lib = folder / "lib"
    lib.mkdir()
    age = "_old" if "last_attribute" in nvidia else ""
    version = nvidia.get("library_version", nvidia["version"])
    place = nvidia.get("library_folder", ".")
    if nvidia.get("libcuda") != "absent":
        install(
            fakes,
            lib,
            f"fake_cuda{age}",
            f"{place}/libcuda.so.{version}",
            "libcuda.so.1",
            "libcuda.so",
        )
    if nvidia.get("libnvidia-ml") != "absent":
        install(
            fakes, lib, f"fake_nvml{age}", f"{place}/libnvidia-ml.so.{version}", "libnvidia-ml.so.1"
        )
    install(fakes, lib, "fake_cudart", "libcudart.so")

    (folder / "vendors").mkdir()
    for name, platform, devices in fake_opencl.platforms(description, in_cuda):
        (folder / f"vendors/{name}.icd").write_text(f"{public_lib}/lib{name}.so\n")
        if platform.get("library") != "absent":
            install(fakes, lib, "fake_icd", f"lib{name}.so")
        answers |= under(f"opencl.{name}", fake_opencl.answers(platform, devices))
    answers |= {key: value for key, value in nvidia.items() if "." in key}
    (folder / "script").write_text("".join(f"{key}={value}\n" for key, value in answers.items()))
