find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_library(SYSTEMD_LIBRARY systemd REQUIRED)

gpuinv_library(agent . gpuinv_client gpuinv_gzip gpuinv_survey gpuinv_render
  spdlog::spdlog Threads::Threads ${SYSTEMD_LIBRARY})
add_executable(gpuinv-agent main.cpp)
target_link_libraries(gpuinv-agent PRIVATE gpuinv_agent CLI11::CLI11)

install(TARGETS gpuinv-agent COMPONENT agent)
