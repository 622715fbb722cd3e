cmake_minimum_required(VERSION 4.4)

include(dependencies.cmake)

# Each directory is one library, compiled as one translation unit: instantiating std::format and nlohmann::json takes
# seconds per unit. Names in anonymous namespaces must therefore be unique within a directory.
function(add_layer directory)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  add_library(cuda_arch_${directory} STATIC ${sources})
  set_target_properties(cuda_arch_${directory} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(cuda_arch_${directory} PUBLIC ${ARGN})
endfunction()

add_layer(util cuda_arch_readers nlohmann_json::nlohmann_json)
add_layer(process cuda_arch_util)
add_layer(archives cuda_arch_util CudaArchAuto::archive)
add_layer(distributions cuda_arch_util)
add_layer(fleet cuda_arch_util)
add_layer(scan cuda_arch_archives cuda_arch_distributions CudaArchAuto::zstd CudaArchAuto::lz4 Threads::Threads)
add_layer(matrix cuda_arch_util)
add_layer(fixes cuda_arch_scan)
add_layer(report cuda_arch_scan)
add_layer(build cuda_arch_process cuda_arch_report)
add_layer(commands cuda_arch_build cuda_arch_fixes cuda_arch_fleet cuda_arch_matrix CLI11::CLI11)

target_compile_definitions(cuda_arch_process PRIVATE CUDA_ARCH_AUTO_LIBEXEC="../${package_directory}/libexec")
target_compile_definitions(cuda_arch_commands PRIVATE CUDA_ARCH_AUTO_VERSION="${PROJECT_VERSION}")
if(TARGET CudaArchAuto::isal)
  target_link_libraries(cuda_arch_archives PRIVATE CudaArchAuto::isal)
  target_compile_definitions(cuda_arch_archives PRIVATE CUDA_ARCH_AUTO_ISAL)
endif()

add_executable(cuda-arch main.cpp)
target_link_libraries(cuda-arch PRIVATE cuda_arch_commands)

# These libraries are loaded into other processes, so they must not depend on the C++ standard library.
add_library(cuda-arch-hook MODULE preload/loader_hook.cpp)
add_library(cuda-arch-stat-log MODULE preload/stat_log.cpp)
foreach(library cuda-arch-hook cuda-arch-stat-log)
  target_include_directories(${library} PRIVATE "${PROJECT_SOURCE_DIR}")
  set_target_properties(${library} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY
                                                        "${PROJECT_BINARY_DIR}/${package_directory}/libexec")
  target_compile_options(${library} PRIVATE -fno-exceptions)
  target_link_options(${library} PRIVATE LINKER:--as-needed)
  add_dependencies(cuda-arch ${library})
endforeach()
