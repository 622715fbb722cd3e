# Portable code, and an sm_90a library that is built only if an H100 is among the planned GPUs.
cmake_minimum_required(VERSION 3.20)
project(hopper_kernel LANGUAGES CXX CUDA)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../cmake")
include(CudaArchAuto)

add_executable(app main.cu)

cuda_arch_auto_select(hopper_architectures ONLY 90a)
if(hopper_architectures)
  add_library(hopper STATIC hopper.cu)
  cuda_arch_auto_target(hopper ONLY 90a)
  target_link_libraries(app PRIVATE hopper)
  target_compile_definitions(app PRIVATE HAVE_HOPPER)
endif()

enable_testing()
cuda_arch_auto_add_tests()
