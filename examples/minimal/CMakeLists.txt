cmake_minimum_required(VERSION 3.20)
project(minimal LANGUAGES CXX CUDA)

# Or find_package(CudaArchAuto REQUIRED), or FetchContent.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../cmake")
include(CudaArchAuto)

add_executable(saxpy saxpy.cu)

enable_testing()
cuda_arch_auto_add_tests(TARGETS saxpy)
