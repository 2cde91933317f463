# Alerts on the metrics of `gpuinv metrics`. Name this file under rule_files in prometheus.yml.
groups:
  - name: gpuinv
    rules:
      - alert: GpuFault
        expr: gpuinv_finding{severity="critical"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }}: {{ $labels.code }}{{ with or $labels.gpu $labels.adapter }} on {{ . }}{{ end }}'
          description: Run gpuinv check on the node for what was seen and what to do.

      - alert: GpuWarning
        expr: gpuinv_finding{severity="warning"} == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }}: {{ $labels.code }}{{ with or $labels.gpu $labels.adapter }} on {{ . }}{{ end }}'
          description: Run gpuinv check on the node for what was seen and what to do.

      - alert: GpuMemoryWearing
        expr: >
          gpuinv_gpu_remapped_rows > min_over_time(gpuinv_gpu_remapped_rows[1d])
            or gpuinv_gpu_retired_pages > min_over_time(gpuinv_gpu_retired_pages[1d])
        labels:
          severity: info
        annotations:
          summary: '{{ $labels.instance }}: {{ $labels.gpu }} has replaced a faulty part of its memory'
          description: Once is no fault. If it goes on, give the counts of gpuinv show to the vendor.

      # Short slowdowns under load never last long enough for GpuWarning.
      - alert: GpuSlowedOften
        expr: count_over_time(gpuinv_gpu_slowdown{reason="hardware"}[6h:1m]) > 10
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }}: the hardware of {{ $labels.gpu }} keeps cutting its clocks'
          description: Check its cooling, the power supplies and the log of the BMC.

      - alert: GpuHealthUnknown
        expr: gpuinv_node_status{status="unknown"} == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }}: its GPUs could not be asked'
          description: Run gpuinv check on the node for the reason.

      # GpuFault misses one that a reset or a reboot has ended at once.
      - alert: GpuFaultCameAndWent
        expr: >
          time() - gpuinv_fault_last_timestamp_seconds{severity="critical"} < 3600
            and gpuinv_fault_active == 0
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }}: {{ $labels.kind }} {{ $labels.code }} on {{ $labels.gpu }} within the last hour'
          description: It is over, but may have ended a job. Run gpuinv faults on the node for whose, and how often the card has had it.

      # Without the agent's memory or expect_gpus, a GPU that has left the bus gives no finding.
      - alert: GpuDisappeared
        expr: >
          sum without (state) (gpuinv_gpus)
            < max_over_time(sum without (state) (gpuinv_gpus)[1d:5m])
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} has {{ $value }} GPUs, fewer than earlier today'
          description: Compare lspci with a sibling node. This alert ends after a day; expect_gpus does not.

      # node_exporter serves a file however old it is, and an agent with --listen its last scan.
      - alert: GpuInventoryStale
        expr: >
          time() - node_textfile_mtime_seconds{file=~"(.*/)?gpuinv\\.prom"} > 1800
            or on (instance, job) time() - gpuinv_last_scan_timestamp_seconds > 1800
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }}: the GPU metrics are over 30 minutes old'
          description: The other GPU alerts of this node are blind. Look at gpuinv-agent or the timer that writes the file.

      - alert: GpuInventoryMissing
        expr: >
          (max by (instance, job) (max_over_time(gpuinv_build_info[1d]))
            unless on (instance, job) gpuinv_build_info)
            and on (instance, job) up == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} no longer serves the metrics of gpuinv'
          description: gpuinv.prom is gone, or node_exporter cannot read it.
