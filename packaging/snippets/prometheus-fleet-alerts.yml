# Alerts on the /metrics of gpuinv-collector, scraped by a job named gpuinv-collector. Name this file
# under rule_files in prometheus.yml. With `notify: [{format: alertmanager}]`, keep only the first group.
groups:
  - name: gpuinv-collector
    rules:
      - alert: GpuCollectorDown
        expr: up{job="gpuinv-collector"} == 0 or absent(up{job="gpuinv-collector"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: 'gpuinv-collector does not answer{{ with $labels.instance }} at {{ . }}{{ end }}'
          description: While no collector runs, nobody is told of GPU faults. Agents keep their reports.

      - alert: GpuCollectorCannotStore
        expr: increase(gpuinv_collector_reports_total{outcome="failed"}[10m]) > 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} cannot store reports'
          description: Its /healthz names the cause.

      - alert: GpuCollectorCannotNotify
        expr: increase(gpuinv_collector_messages_total{outcome!="sent"}[10m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} cannot reach a receiver of its messages'
          description: Its log names the entry of notify, and the cause.

  - name: gpuinv-fleet
    rules:
      - alert: GpuNodeCritical
        expr: >
          max by (node) (gpuinv_fleet_node_attention{state="critical"})
            unless on (node) gpuinv_fleet_node_acknowledged
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.node }} has a critical GPU fault'
          description: The node's page at the collector says which card, and what to do.

      - alert: GpuNodeSilent
        expr: >
          max by (node) (gpuinv_fleet_node_attention{state="stale"})
            unless on (node) gpuinv_fleet_node_acknowledged
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.node }} no longer reports its GPUs'
          description: See whether the node is up, and gpuinv-agent runs on it.

      - alert: GpuNodeUnwell
        expr: >
          max by (node) (gpuinv_fleet_node_attention{state=~"warning|unknown"})
            unless on (node) gpuinv_fleet_node_acknowledged
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.node }} has a GPU warning, or cannot judge its GPUs'
          description: The node's page at the collector says why.
