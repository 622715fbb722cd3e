# A project that uses the module does not read this file: see cmake/detail/programs/compile.cmake.
_cuda_arch_auto_get_sources(sources ../ binary_analysis link_line distribution_policy)
add_library(cuda_arch_readers STATIC ${sources})
target_link_libraries(cuda_arch_readers PUBLIC cuda_arch_probe)

_cuda_arch_auto_get_sources(sources ../ link_check tests)
add_executable(cuda-arch-verify ${sources} ctest/verify_main.cpp)
target_link_libraries(cuda-arch-verify PRIVATE cuda_arch_readers)
set_target_properties(cuda_arch_readers cuda-arch-verify PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
