"""What a man page says beyond --help."""

from __future__ import annotations

from typing import Dict

Section = Dict[str, str]

CONFIGURATION: Section = {
    "/etc/gpuinv/config.yaml": "The configuration of all programs.",
    "/etc/gpuinv/config.d/*.yaml": "Read after it, in the order of their names.",
}
USUAL_STATUS: Section = {
    "0": "Success, or stopped by SIGTERM.",
    "1": "A failure, such as a fault in the configuration.",
    "2": "Wrong usage.",
}

SECTIONS: dict[str, dict[str, Section]] = {
    "gpuinv": {
        "EXIT STATUS": {
            "Most commands": "0 for an answer, also without GPUs; 1 for none; 2 for wrong usage.",
            "check, slurm check, test": "0 if ok, 1 for a warning, 2 if critical, and 3 if unknown "
            "or for wrong usage.",
            "diff": "0 for no change, 1 for changes, 2 for trouble.",
            "validate": "0 if all are valid, 1 if not, 2 for wrong usage.",
        },
        "FILES": {
            **CONFIGURATION,
            "/run/gpuinv/inventory.json": "The agent's last inventory, for --max-age.",
            "/var/lib/gpuinv": "What the node remembers of its cards and faults.",
            "slurm.conf, gres.conf, cgroup.conf": "Read by slurm check, where Slurm finds them.",
        },
        "ENVIRONMENT": {
            "NO_COLOR": "If set, tables have no colour.",
            "CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES and their like": "Heeded by best and "
            "condor. All other commands describe the whole node.",
            "SLURM_CONF, SLURMD_NODENAME": "Slurm's file, and the node's name, for slurm check.",
            "GPUINV_URL, GPUINV_TOKEN, GPUINV_TOKEN_FILE, GPUINV_CA_FILE": "The collector, and how "
            "to reach it, for fleet.",
            "LD_LIBRARY_PATH, OCL_ICD_VENDORS": "Where the vendors' libraries are looked for.",
        },
    },
    "gpuinv-agent": {
        "EXIT STATUS": USUAL_STATUS,
        "FILES": {
            **CONFIGURATION,
            "/run/gpuinv/inventory.json": "The last inventory.",
            "/var/lib/gpuinv": "Reports that wait for a collector, and what the node remembers.",
        },
        "ENVIRONMENT": {
            "https_proxy, http_proxy, no_proxy": "The proxy of a collector that sets none.",
            "CREDENTIALS_DIRECTORY": "Where systemd puts a token_credential.",
            "NOTIFY_SOCKET, WATCHDOG_USEC": "Set by systemd, which is then told the agent's state.",
        },
    },
    "gpuinv-collector": {
        "EXIT STATUS": USUAL_STATUS,
        "FILES": {**CONFIGURATION, "gpuinv.db": "The database, unless --db names another."},
        "ENVIRONMENT": {"https_proxy, http_proxy, no_proxy": "The proxy for notifications."},
    },
}
