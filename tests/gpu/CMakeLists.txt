# The hardware tests: cmake --workflow --preset gpu. They need CMake, Ninja and the toolkit, and are skipped with no GPU.
enable_language(CUDA)
set(CMAKE_CXX_STANDARD 17)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(CudaArchAuto)

add_subdirectory("${PROJECT_SOURCE_DIR}/probe" probe EXCLUDE_FROM_ALL)
add_subdirectory("${PROJECT_SOURCE_DIR}/verify" verify EXCLUDE_FROM_ALL)
add_executable(hardware_test hardware_test.cpp)
target_link_libraries(hardware_test PRIVATE cuda_arch_readers)

add_executable(plain main.cu part.cu)
add_executable(separable main.cu part.cu)
set_property(TARGET separable PROPERTY CUDA_SEPARABLE_COMPILATION ON)
cuda_arch_auto_add_tests(TARGETS plain separable)

add_subdirectory("${PROJECT_SOURCE_DIR}/examples/shared-gpus" shared-gpus)

foreach(test verdicts wrong_gpu examples)
  add_test(NAME gpu.${test} COMMAND hardware_test ${test} "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/${test}"
                                    "${CMAKE_CUDA_COMPILER}" "${CMAKE_COMMAND}" "${CMAKE_CTEST_COMMAND}")
  set_tests_properties(gpu.${test} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1500 RUN_SERIAL TRUE)
endforeach()

# The command needs libraries that this preset does not, so one that was built before is used.
find_program(CUDA_ARCH_COMMAND cuda-arch HINTS "${PROJECT_SOURCE_DIR}/build/bin" "${PROJECT_SOURCE_DIR}/build-dev/bin")
add_test(NAME gpu.pinned_makefile COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/pinned_makefile.sh" "${CUDA_ARCH_COMMAND}"
                                          "${CMAKE_CUDA_COMPILER}" "${PROJECT_SOURCE_DIR}")
set_tests_properties(gpu.pinned_makefile PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL TRUE)
