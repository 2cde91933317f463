# The libraries that all three programs share.
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp) # The namespace came with 0.8.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

# Debian's valijson package depends on Qt, so scripts/setup unpacks only its headers, to here.
find_path(VALIJSON_INCLUDE_DIR valijson/validator.hpp
  HINTS ${PROJECT_SOURCE_DIR}/build/valijson/usr/include REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl_icd.h REQUIRED)
