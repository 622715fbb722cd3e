cmake_minimum_required(VERSION 3.20)
project(shared_gpus LANGUAGES CXX CUDA)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../cmake")
include(CudaArchAuto)

add_executable(count count.cu)

# Under `ctest -j`, up to four of the small tests share a GPU, and the large test gets a whole GPU.
enable_testing()
foreach(size 1 10 100 1000)
  cuda_arch_auto_gpu_test(NAME count.${size} PERCENT 25 COMMAND count ${size})
endforeach()
cuda_arch_auto_gpu_test(NAME count.large COMMAND count 1000000)
