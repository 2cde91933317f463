"""Lines that give a fake machine accelerators which only sysfs describes."""

NEURON = "sys/devices/virtual/neuron_device/neuron{n}"
CHIPS = {
    "trainium": "ids = 1d0f:7364 | class = 088000 | driver = neuron-driver | [files] | "
    f"{NEURON}/info/serial_number = 00000000000000a{{n}} | "
    f"{NEURON}/stats/hardware/mem_ecc_uncorrected = 0",
    "gaudi": "ids = 1da3:1060 | class = 120000 | driver = habanalabs | "
    "sysfs.status = Operational | "
    "sysfs.accel/accel{n}/dev = 1 | sysfs.accel/accel_controlD{n}/dev = 1 | sysfs.cpucp_ver = 1.19",
    "tpu": "ids = 1ae0:005e | class = ff0000 | driver = tpu | sysfs.accel/accel{n}/dev = 1",
    "vfio tpu": "ids = 1ae0:006f | class = ff0000 | driver = vfio-pci | iommu_group = 1{n}",
    "tenstorrent": "ids = 1e52:401e | class = 120000 | driver = tenstorrent | "
    "sysfs.tenstorrent/tenstorrent!{n}/tt_card_type = n150 | "
    "sysfs.tenstorrent/tenstorrent!{n}/tt_serial = 010001861170000{n} | "
    "sysfs.tenstorrent/tenstorrent!{n}/tt_fw_bundle_ver = 80.15.0.0",
    "ascend": "ids = 19e5:d802 | class = 120000 | driver = devdrv_device_driver | [files] | "
    "dev/davinci{n} = | dev/davinci_manager =",
    "max": "ids = 8086:0bda | class = 038000 | driver = i915 | render = 13{n} | "
    "sysfs.drm/card{n}/lmem_total_bytes = 51539607552",
}


def chips(kind, count=2):
    lines = "[device{n}] | address = 0000:2{n}:00.0 | numa = 0 | " + CHIPS[kind]
    return [line for n in range(count) for line in lines.format(n=n).split(" | ")]
