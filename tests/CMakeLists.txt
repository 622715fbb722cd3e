# unit/ uses GoogleTest. module/, command/ and toolchains/ use pytest, and test an installation that was relocated
# after cmake --install. Each test function is one CTest test.
cmake_minimum_required(VERSION 4.4)

find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${sources})
target_compile_definitions(unit_tests PRIVATE CUDA_ARCH_AUTO_SOURCE="${PROJECT_SOURCE_DIR}")
target_link_libraries(unit_tests PRIVATE cuda_arch_build cuda_arch_fixes cuda_arch_fleet GTest::gtest_main GTest::gmock)
target_compile_options(unit_tests PRIVATE -O0)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
gtest_discover_tests(unit_tests TEST_PREFIX unit. PROPERTIES LABELS unit)

add_library(mock_driver MODULE mocks/driver.cpp)
add_library(mock_runtime MODULE mocks/runtime.cpp)
set_target_properties(mock_driver mock_runtime PROPERTIES INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}"
                                                          LIBRARY_OUTPUT_DIRECTORY mocks)
set_target_properties(mock_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)

set(stage "${CMAKE_CURRENT_BINARY_DIR}/stage")
add_test(NAME install
         COMMAND sh -c
                 "rm -rf \"$1\" && \"$0\" --install \"$2\" --prefix \"$1/original\" && mv \"$1/original\" \"$1/moved\""
                 "${CMAKE_COMMAND}" "${stage}" "${PROJECT_BINARY_DIR}")
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)

set(tools "$ENV{HOME}/.cache/cuda-arch-auto")
if(DEFINED ENV{CUDA_ARCH_AUTO_TOOLS})
  set(tools "$ENV{CUDA_ARCH_AUTO_TOOLS}")
endif()
find_program(PYTEST pytest HINTS "${tools}/python/bin" REQUIRED)
file(GLOB files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */test_*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(file IN LISTS files)
  file(STRINGS "${file}" functions REGEX "^def test_")
  list(TRANSFORM functions REPLACE "^def test_([a-z0-9_]+).*" "\\1")
  string(REGEX REPLACE "(.*)/test_(.*)\\.py" "\\1.\\2" suite "${file}")
  string(REGEX REPLACE "/.*" "" label "${file}")
  foreach(function IN LISTS functions)
    add_test(NAME ${suite}.${function} COMMAND "${PYTEST}" -q -rs "${file}::test_${function}"
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(
      ${suite}.${function}
      PROPERTIES ENVIRONMENT "CUDA_ARCH_AUTO_BUILD=${PROJECT_BINARY_DIR};CUDA_ARCH_AUTO_TOOLS=${tools}"
                 FIXTURES_REQUIRED installed SKIP_RETURN_CODE 77 TIMEOUT 900 LABELS ${label})
  endforeach()
endforeach()
