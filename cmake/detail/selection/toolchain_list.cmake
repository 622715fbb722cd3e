# Finds the CMAKE_CUDA_ARCHITECTURES that the toolchain file sets. After project(), the origin of the variable's value
# is unknown, so try_compile evaluates the toolchain file again in an empty project.

function(_cuda_arch_auto_get_toolchain_list out)
  _cuda_arch_auto_get_global(was_queried toolchain_queried)
  if(NOT was_queried)
    _cuda_arch_auto_get_global(work_directory work_directory)
    set(directory "${work_directory}/toolchain")
    file(REMOVE_RECURSE "${directory}")
    file(
      WRITE "${directory}/CMakeLists.txt"
      [[
cmake_minimum_required(VERSION 3.20)
unset(CMAKE_CUDA_ARCHITECTURES CACHE)
project(toolchain NONE)
file(WRITE "${CMAKE_SOURCE_DIR}/list" "${CMAKE_CUDA_ARCHITECTURES}")
]])
    # CMake forwards these variables automatically only since version 3.24.
    set(definitions "")
    foreach(name IN LISTS CMAKE_TRY_COMPILE_PLATFORM_VARIABLES)
      string(REPLACE ";" "\\;" value "${${name}}")
      list(APPEND definitions "-D${name}=${value}")
    endforeach()
    try_compile(_cuda_arch_auto_configured "${directory}/build" "${directory}" toolchain CMAKE_FLAGS ${definitions})
    unset(_cuda_arch_auto_configured CACHE)
    _cuda_arch_auto_read_file(list "${directory}/list")
    _cuda_arch_auto_set_global(toolchain_list "${list}")
    _cuda_arch_auto_set_global(toolchain_queried 1)
  endif()
  _cuda_arch_auto_get_global(list toolchain_list)
  set(${out} "${list}" PARENT_SCOPE)
endfunction()
