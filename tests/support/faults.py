"""Each kind of fault, and each thing that only looks like one, as lines for a fake machine."""

from typing import NamedTuple


class Case(NamedTuple):
    machine: str
    lines: str  # Joined by " | ".
    findings: list
    states: str  # The first letter of each device's state, with ? for unknown.
    says: str = ""


def each(finding, positions):
    return [f"{finding} {position}" for position in positions]


NO_CUDA = each("critical cuda_unusable", range(3))
FAULTS = {
    "lost": Case(
        "h100x8", "[gpu2] | nvml.fault = 15", ["critical device_lost 2"], "oouooooo", "GPU is lost"
    ),
    "two lost": Case(
        "h100x8",
        "[gpu1] | nvml.fault = 15 | [gpu6] | nvml.fault = 15",
        each("critical device_lost", (1, 6)),
        "ouoooouo",
    ),
    "lost after opening": Case(
        "mixed", "[gpu1] | nvml.* = error 15 | cuda = unlisted", ["critical device_lost 1"], "ouo"
    ),
    "unreachable": Case(
        "mixed", "[gpu1] | nvml.fault = 999", ["critical device_not_responding 1"], "ouo", "999"
    ),
    "power cable": Case(
        "mixed", "[gpu1] | nvml.fault = 8", ["critical device_not_responding 1"], "ouo"
    ),
    "all ones": Case(
        "mixed",
        "[gpu1] | config = ff | nvml = unlisted",
        ["critical device_not_responding 1"],
        "ouo",
        "all ones",
    ),
    "no driver": Case("mixed", "[gpu1] | driver = -", ["critical device_unclaimed 1"], "ouo"),
    "no amd driver": Case(
        "mi210x4", "[gpu3] | driver = -", ["critical device_unclaimed 3"], "ooou"
    ),
    "seven of eight": Case(
        "h100x8", "[gpu7] | nvml = unlisted", ["critical device_unlisted 7"], "ooooooou"
    ),
    "not in kfd": Case(
        "mi210x4", "[gpu0] | kfd = unlisted | platforms = -", ["critical device_unlisted 0"], "uooo"
    ),
    "mismatch": Case(
        "mixed",
        "[nvidia] | library_version = 580.178.06 | nvml.init = error 18 | cuda.init = error 803",
        ["critical driver_mismatch"],
        "???",
        "580.178.04, but its library is 580.178.06",
    ),
    "no fabric manager": Case(
        "h100x8",
        "[nvidia] | cuda.init = error 802",
        each("critical cuda_unusable", range(8)),
        "d" * 8,
        "Fabric Manager",
    ),
    "not ready": Case("mixed", "[nvidia] | cuda.init = error 802", NO_CUDA, "ddd", "not: cuInit"),
    "other libcuda": Case(
        "mixed", "[nvidia] | cuda.init = error 803", NO_CUDA, "ddd", "/libcuda.so.580"
    ),
    "compat library": Case(
        "mixed",
        "[nvidia] | library_folder = compat | cuda.init = error 804",
        NO_CUDA,
        "ddd",
        "/compat/libcuda.so",
    ),
    "stub libcuda": Case(
        "mixed",
        "[nvidia] | library_folder = stubs | cuda.init = error 34",
        NO_CUDA,
        "ddd",
        "/stubs/libcuda.so.580.178.04 is a stub",
    ),
    "stub nvml": Case(
        "mixed",
        "[nvidia] | library_folder = stubs | nvml.init = print banner; error 9",
        ["critical driver_unreachable"],
        "???",
        "is a stub",
    ),
    "cuda misses one": Case(
        "mixed", "[gpu1] | cuda = unlisted", ["critical cuda_unusable 1"], "odo"
    ),
    "nvml hangs": Case(
        "mixed", "[nvidia] | nvml.init = hang", ["critical probe_hung"], "???", "nvmlInit"
    ),
    "kfd hangs": Case("mi210x4", "[gpu0] | kfd = hang", ["critical probe_hung"], "????", "kfd"),
    "cuda crashes": Case(
        "h100", "[nvidia] | cuda.init = crash", ["critical probe_crashed 0"], "do"
    ),
    "vendor's icd crashes": Case(
        "h100", "[platform.nvidia] | init = crash", ["critical probe_crashed 0"], "do", "nvidia.icd"
    ),
    "no kfd": Case(
        "mi210x4",
        "[host] | kfd = no | [gpus] | platforms = -",
        ["warning management_missing"],
        "????",
    ),
    "host hangs": Case("h100", "[files] | proc/meminfo = hang", ["warning scan_incomplete"], "oo"),
    "remap failed": Case(
        "h100", "[gpu0] | nvml.RemappedRows = 0 8 0 1", ["critical row_remap_failed 0"], "uo"
    ),
    "remap pending": Case(
        "h100", "[gpu0] | nvml.RemappedRows = 0 1 1 0", ["warning row_remap_pending 0"], "do"
    ),
    "retirement pending": Case(
        "mixed",
        "[gpu1] | nvml.RetiredPagesPendingStatus = 1",
        ["warning page_retirement_pending 1"],
        "odo",
    ),
    "ecc errors": Case(
        "h100",
        "[gpu0] | nvml.TotalEccErrors.1 = 2",
        ["critical uncorrected_errors 0"],
        "do",
        "2 uncorrected ECC",
    ),
    "ras errors": Case(
        "mi210x4",
        r"[gpu1] | sysfs.ras/umc_err_count = ue: 3\nce: 9",
        ["critical uncorrected_errors 1"],
        "odoo",
        "3 uncorrected RAS",
    ),
    "narrow link": Case(
        "mixed",
        "[gpu1] | width = 4",
        ["warning pcie_link_narrow 1"],
        "odo",
        "x4, where card and slot allow x16",
    ),
    "narrow before the card's bridge": Case(
        "mi210x4", "[gpu2] | width = 8", ["warning pcie_link_narrow 2"], "oodo"
    ),
    "narrow in a guest": Case(
        "mixed",
        "[host] | virtual = yes | [gpu2] | width = 8",
        ["warning pcie_link_narrow 2"],
        "ood",
        "siblings",
    ),
    "some nvlinks down": Case(
        "h100x8",
        "[gpu4] | nvlinks = switch*16 down*2",
        ["warning nvlink_down 4"],
        "oooodooo",
        "2 of its 18",
    ),
    "all nvlinks down": Case(
        "h100x8", "[gpu4] | nvlinks = down*18", ["warning nvlink_down 4"], "oooodooo"
    ),
    "ecc pending": Case(
        "h100", "[gpu0] | nvml.EccMode = 1 0", ["warning ecc_change_pending 0"], "do", "turns off"
    ),
    "mig pending": Case(
        "h100", "[gpu0] | nvml.MigMode = 0 1", ["warning mig_change_pending 0"], "do", "turns on"
    ),
    "empty mig": Case("mig", "[gpu0] | mig = on", ["warning mig_without_instances 0"], "uo"),
    "third-party icd": Case(
        "h100", "[platform.rusticl] | init = crash", ["warning opencl_icd_broken"], "oo"
    ),
    "vbios": Case(
        "h100x8",
        "[gpu3] | vbios = 96.00.61.00.01",
        ["warning vbios_differs 3"],
        "ooodoooo",
        "on 7 GPUs",
    ),
    "ecc off on one": Case(
        "h100x8", "[gpu3] | nvml.EccMode = 0 0", ["warning ecc_differs 3"], "ooodoooo"
    ),
    "memory": Case(
        "mi210x4",
        "[gpu3] | sysfs.mem_info_vram_total = 34359738368",
        ["warning memory_differs 3"],
        "oood",
    ),
    "vfio": Case("mixed", "[gpu1] | driver = vfio-pci", ["info other_driver 1"], "ouo", "vfio-pci"),
    "nouveau": Case(
        "mixed", "[gpu1] | driver = nouveau | platforms = -", ["info other_driver 1"], "ouo"
    ),
    "radeon": Case("radeon-890m", "[gpu0] | driver = radeon", ["info other_driver 0"], "o"),
    "no permission": Case("mixed", "[gpu1] | nvml.fault = 4", ["info device_hidden 1"], "o?o"),
    "asleep": Case(
        "quadro-m2200", "[gpu0] | power = suspended | config = ff", ["info device_asleep 0"], "?"
    ),
    "persistence": Case(
        "h100", "[gpu0] | nvml.PersistenceMode = 0", ["info persistence_off 0"], "oo"
    ),
}
FINE = {
    "idle link speed": (
        "mixed",
        "[gpus] | sysfs.current_link_speed = 2.5 GT/s PCIe | nvml.CurrPcieLinkGeneration = 1",
    ),
    "an x8 slot": ("mixed", "[gpu1] | width = 8 | slot_width = 8"),
    "a guest's made-up slot": ("mixed", "[host] | virtual = yes | [gpus] | width = 8"),
    "unsupported queries": (
        "h100",
        "[gpu0] | nvml.EccMode = error 3 | nvml.RemappedRows = error 3",
    ),
    "corrected errors": (
        "h100",
        "[gpu0] | nvml.TotalEccErrors.0 = 40 | nvml.RemappedRows = 2 1 0 0",
    ),
    "no nvlink bridge": ("mixed", "[gpu0] | nvlinks = down*12 | [gpu2] | nvlinks = down*12"),
    "two makers' firmware": ("mixed", "[gpu2] | subsystem = 1028:1463 | vbios = 92.00.25.00.08"),
    "an old card that kfd leaves out": ("radeon-890m", "[gpu0] | kfd = unlisted"),
    "nvidia's icd without its gpu": ("no-gpu", "[platform.nvidia] | library = absent"),
    "no gpu, where cuda says so": ("no-gpu", "[nvidia] | cuda.init = error 100"),
}
