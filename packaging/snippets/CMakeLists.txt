install(PROGRAMS slurm-health-check slurm-prolog slurm-epilog
  DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuinv COMPONENT gpuinv)
install(FILES htcondor.conf prometheus-alerts.yml prometheus-fleet-alerts.yml
  grafana-node.json grafana-fleet.json
  DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuinv COMPONENT gpuinv)
