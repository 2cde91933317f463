install(PROGRAMS slurm-health-check DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuinv COMPONENT gpuinv)
install(FILES htcondor.conf prometheus-alerts.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuinv
  COMPONENT gpuinv)
