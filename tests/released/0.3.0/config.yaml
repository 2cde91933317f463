# The keys that 0.3.0 read.
node_name: gpu001
labels: {rack: a1}
expect_gpus: 8
ignore: [persistence_off]
exclude: ["0000:c1:00.0"]
profiles:
  - {name: hgx, nodes: "gpu[001-032]", gpus: 8, model: H100, driver: [">=580.65"]}
  - name: others
    nodes: big*
    gpu_memory: 79GiB
    memory: 1TiB
    cpus: 224
    vbios: "96.00"
    bios: ">=2.4"
    kernel: 5.14.0-427
    lifetime_errors: 0
    remapped_rows: 0
    ecc: true
    mig: false
    pcie: Gen5 x16
    nvlinks: 18
    xgmi_links: 7
    compute_partition: SPX
    memory_partition: [NPS1, NPS4]
    rocm: ">=6.4"
    power_limit: 700W
    adapters: 8 x 400Gb/s
faults:
  severity: {xid: {63: critical}, sxid: {12028: critical}}
  remember_cards: true
  share_processes: false
timeout: 20s
wake: false
slurm:
  reserve_memory: 8GiB
  types: {NVIDIA H100 80GB HBM3: hopper}
  shards: 2
  static_mig: false
  constrained_devices: true
  skip_failed: false
  features: [ib, "rack_{rack}"]
  node_keys: {Weight: 70}
  drain_at_most: 20%
repair: {at_once: 5%, settle: 10m, test: 5m, attempts: 2, deadline: 1h, command: "true"}
condor: {flags: [-extra]}
kubernetes: {gfd: true, mig_strategy: mixed, expire_after: 15m, taint_at_most: 20%}
interval: 5m
full_scan_interval: 1h
sysfs_only: false
state_dir: state
run_dir: run
spool: {max_reports: 100, max_size: 16MiB}
collectors:
  - url: https://fleet.example.org/api/v1/inventories
    token_file: token
    ca_file: ca.pem
    cert_file: node.pem
    key_file: node.key
    headers: {X-Site: north}
    proxy: ""
    compress: true
    timeout: 10s
    max_backoff: 1m
files:
  - {format: slurm-gres, path: gres.conf, mode: "0644", on_change: ["true"], on_change_timeout: 5s}
server:
  listen: 127.0.0.1:8790
  db: fleet.db
  cert_file: server.pem
  key_file: server.key
  client_ca_file: ca.pem
  write_token_file: write-tokens
  read_token_file: read-tokens
  allow_unauthenticated: false
  stale_after: 20m
  request_timeout: 30s
  keep_inventories: 90d
  admin_token_file: admin-tokens
  public_url: https://fleet.example.org:8790
  notify:
    - {url: "https://tickets.example.org/hook", format: json, min_severity: critical, group_wait: 5s}
