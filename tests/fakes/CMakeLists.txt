# Programs that are not built with sanitizers load these too.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers"
  LINK_OPTIONS "")

add_library(fake_script OBJECT script.cpp)

function(gpuinv_fake name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE fake_script ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic)
  target_compile_definitions(${name} PRIVATE CL_TARGET_OPENCL_VERSION=300 ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${name} SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fakes)
  add_dependencies(fakes ${name})
endfunction()

add_custom_target(fakes)
gpuinv_fake(fake_cuda cuda.cpp)
gpuinv_fake(fake_cuda_old cuda.cpp OLD_DRIVER)
gpuinv_fake(fake_cudart cudart.cpp)
gpuinv_fake(fake_nvml nvml.cpp)
gpuinv_fake(fake_nvml_old nvml.cpp OLD_DRIVER)
gpuinv_fake(fake_icd icd.cpp)
gpuinv_fake(large_pipes large_pipes.cpp)
