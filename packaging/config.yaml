# Read by gpuinv, gpuinv-agent and gpuinv-collector. Every key is optional.
# config.d/*.yaml is read after it.
# The manual is in /usr/share/doc/gpuinv. Keep secrets in files of their own: all users read this one.
# After a change: systemctl reload gpuinv-agent

#labels: {rack: b12}
#expect_gpus: 8
#ignore: [persistence_off, "pcie_link_narrow@0000:3a:00.0"]
#exclude: ["0000:c1:00.0"]
#faults: {severity: {xid: {63: critical}}, remember_cards: true, share_processes: true}
#profiles: [{nodes: "gpu[101-132]", gpus: 8, model: H100, driver: ">=580.65"}]

#interval: 5m
#collectors:
#  - url: https://inventory.example.org/api/v1/inventories
#    token_file: /etc/gpuinv/token
#files:
#  - {format: slurm-gres, path: /var/lib/gpuinv/gres.conf}
#  - {format: metrics, path: /var/lib/gpuinv/textfiles/gpuinv.prom}

#server: {listen: "127.0.0.1:8790"}
