find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 3.35 REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq>=12)
pkg_check_modules(HTTP REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.73 gnutls)

gpuinv_library(collector . gpuinv_client gpuinv_render gpuinv_sources
  PkgConfig::HTTP PkgConfig::LIBPQ spdlog::spdlog SQLite::SQLite3 Threads::Threads)
# GCC's optimiser takes guarded reads of a std::optional for reads of nothing (its bug 80635).
target_compile_options(gpuinv_collector PUBLIC
  $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-Wno-maybe-uninitialized>)
# So that a change to the page does not compile the collector again.
set_source_files_properties(api/assets.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The page's files, as the rows of the table in api/assets.cpp.
file(GLOB assets CONFIGURE_DEPENDS web/*.html web/*.css web/*.js web/*.svg)
foreach(asset IN LISTS assets ITEMS ${PROJECT_SOURCE_DIR}/schema/openapi.yaml)
  gpuinv_embed(gpuinv_collector ${asset})
  get_filename_component(name ${asset} NAME)
  string(APPEND rows "{\"${name}\",\n#include \"${name}.inc\"\n},\n")
endforeach()
file(CONFIGURE OUTPUT embedded/assets.inc CONTENT "${rows}")

add_executable(gpuinv-collector main.cpp)
target_link_libraries(gpuinv-collector PRIVATE gpuinv_collector CLI11::CLI11)
# A third of the time for a report goes to glibc's allocator otherwise. The sanitizers bring their own.
if(NOT GPUINV_SANITIZE)
  find_package(mimalloc REQUIRED)
  target_link_libraries(gpuinv-collector PRIVATE mimalloc)
endif()

install(TARGETS gpuinv-collector COMPONENT collector)
install(FILES ${PROJECT_SOURCE_DIR}/schema/openapi.yaml
  DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuinv COMPONENT collector)
