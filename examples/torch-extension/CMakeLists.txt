# cmake -S . -B build -DCMAKE_PREFIX_PATH="$(python -c 'import torch; print(torch.utils.cmake_prefix_path)')"
cmake_minimum_required(VERSION 3.20)
project(torch_extension LANGUAGES CXX CUDA)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/../../cmake")
include(CudaArchAuto)
find_package(Torch REQUIRED)

# In Python: torch.ops.load_library("build/libscale.so"), then torch.ops.example.scale(tensor, 2.0).
add_library(scale SHARED operator.cpp scale.cu)
target_link_libraries(scale PRIVATE torch)
set_target_properties(scale PROPERTIES CXX_STANDARD 20 CUDA_STANDARD 17)

enable_testing()
cuda_arch_auto_add_tests()
