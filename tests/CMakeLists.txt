find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)

# gpuinv_unit_tests(FOLDER LIBRARY...): the *_test.cpp files of tests/FOLDER, as one program.
function(gpuinv_unit_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${folder}_tests PRIVATE GPUINV_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main rapidcheck)
  add_test(NAME unit/${folder} COMMAND ${folder}_tests)
  set_tests_properties(unit/${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" LABELS unit)
endfunction()

add_subdirectory(fakes)
gpuinv_unit_tests(inventory gpuinv_inventory)

# Each test_*.py runs the real programs, and is one CTest test labelled with its folder.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "test_(.*)\\.py$" "\\1" name ${script})
  string(REGEX REPLACE "/.*" "" folder ${script})
  add_test(NAME ${name} COMMAND ${PYTEST} -q ${script} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS ${folder} TIMEOUT 600 SKIP_RETURN_CODE 77
    ENVIRONMENT "GPUINV_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
endforeach()
