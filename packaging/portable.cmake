# Builds programs that need only glibc 2.28, libcurl and libsystemd, with the conda-forge toolchain
# in the folder GPUINV_TOOLCHAIN. scripts/package names this in CMAKE_PROJECT_TOP_LEVEL_INCLUDES.
set(CMAKE_CXX_COMPILER ${GPUINV_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_PREFIX_PATH ${GPUINV_TOOLCHAIN})
set(CMAKE_SKIP_RPATH ON)
set(ZLIB_USE_STATIC_LIBS ON)
set(SYSTEMD_LIBRARY ${GPUINV_TOOLCHAIN}/lib/libsystemd.so.0 CACHE FILEPATH "")
# -specs takes away the compiler's own RPATH.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpspecs OUTPUT_FILE ${CMAKE_BINARY_DIR}/specs)
set(CMAKE_EXE_LINKER_FLAGS "-specs=${CMAKE_BINARY_DIR}/specs -static-libstdc++ -static-libgcc \
-Wl,--as-needed,--allow-shlib-undefined,--gc-sections,-z,relro,-z,now" CACHE STRING "" FORCE)

# The header-only libraries are the distribution's, which the tests ran with. They are linked into a
# folder of their own, since /usr/include also holds the headers of a newer glibc.
set(portable_headers ${CMAKE_BINARY_DIR}/headers)
file(MAKE_DIRECTORY ${portable_headers})
foreach(name CL CLI fmt microhttpd.h nlohmann spdlog systemd xxhash.h)
  file(CREATE_LINK /usr/include/${name} ${portable_headers}/${name} SYMBOLIC)
endforeach()
set(CMAKE_INCLUDE_PATH ${portable_headers})

macro(gpuinv_provide method package)
  if("${package}" MATCHES "^(CLI11|fmt|nlohmann_json|spdlog)$")
    if(NOT TARGET ${package}::${package})
      add_library(${package}::${package} INTERFACE IMPORTED GLOBAL)
      target_include_directories(${package}::${package} INTERFACE ${portable_headers})
      target_compile_definitions(${package}::${package} INTERFACE FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL)
      if("${package}" STREQUAL spdlog) # GCC 13 misreads its buffers.
        target_compile_options(spdlog::spdlog INTERFACE -Wno-array-bounds -Wno-stringop-overflow)
      endif()
    endif()
    set(${package}_FOUND TRUE)
  endif()
endmacro()
cmake_language(SET_DEPENDENCY_PROVIDER gpuinv_provide SUPPORTED_METHODS FIND_PACKAGE)
