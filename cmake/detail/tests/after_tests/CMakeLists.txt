# CTest reads a directory's TEST_INCLUDE_FILES before its tests, and its subdirectories after them. Each directory that
# calls cuda_arch_auto_gpu_test therefore adds this subdirectory, whose script sets the tests' resource groups. See
# ../gpu_tests.cmake.
enable_testing()
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES gpus.cmake)
