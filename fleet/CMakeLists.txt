gpuinv_library(fleet . gpuinv_client gpuinv_render CLI11::CLI11)
add_executable(gpuinv-fleet main.cpp)
target_link_libraries(gpuinv-fleet PRIVATE gpuinv_fleet)

# With the agent, which needs libcurl too.
install(TARGETS gpuinv-fleet COMPONENT agent)
