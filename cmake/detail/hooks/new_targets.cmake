# A POST_BUILD command can be added only from the target's directory. CMake has no hook for a new directory, but it
# reads certain variables for each new target. This file depends on those variables and on the order of the reads.

function(_cuda_arch_auto_watch_new_targets)
  # CMake reads this variable once for each new target of any type.
  variable_watch(CMAKE_IMPORT_LIBRARY_SUFFIX _cuda_arch_auto_handle_new_target)
endfunction()

function(_cuda_arch_auto_handle_new_target)
  get_directory_property(visit_mode _CUDA_ARCH_AUTO_VISIT_MODE)
  if(NOT visit_mode STREQUAL "")
    return()
  endif()
  # CMake adds internal targets during the generate step.
  _cuda_arch_auto_get_global(all_finalized directory_all_finalized)
  if(NOT all_finalized)
    _cuda_arch_auto_defer_directory_visit("${CMAKE_CURRENT_BINARY_DIR}")
  endif()
endfunction()

# CMake itself reads CMAKE_CUDA_ARCHITECTURES for each C++ target and each try_compile. These internal reads must not
# compute a plan in a build without CUDA. CMake reads one of the first two watched variables immediately before an
# internal read, and the third after it.
function(_cuda_arch_auto_watch_internal_reads)
  _cuda_arch_auto_get_global(is_watched internal_read_watched)
  if(NOT is_watched)
    _cuda_arch_auto_set_global(internal_read_watched 1)
    variable_watch(CMAKE_ANDROID_API _cuda_arch_auto_begin_internal_read)
    variable_watch(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES _cuda_arch_auto_begin_internal_read)
    variable_watch(CMAKE_EXPORT_COMPILE_COMMANDS _cuda_arch_auto_end_internal_read)
  endif()
endfunction()

function(_cuda_arch_auto_end_internal_read)
  set_property(GLOBAL PROPERTY _cuda_arch_auto_internal_read_pending 0)
endfunction()

function(_cuda_arch_auto_begin_internal_read variable access)
  if(access MATCHES "READ")
    _cuda_arch_auto_set_global(internal_read_pending 1)
  else()
    _cuda_arch_auto_set_global(internal_read_pending 0)
  endif()
endfunction()

# Sets `out` to whether project code is reading CMAKE_CUDA_ARCHITECTURES after the platform is known. Clears
# internal_read_pending, so call it at most once per read.
function(_cuda_arch_auto_is_project_read out stack)
  _cuda_arch_auto_get_global(is_internal_read internal_read_pending)
  _cuda_arch_auto_set_global(internal_read_pending 0)
  string(FIND "${stack}" "${CMAKE_ROOT}/" cmake_root_index)
  set(${out} FALSE PARENT_SCOPE)
  if(NOT is_internal_read AND cmake_root_index EQUAL -1 AND CMAKE_SYSTEM_SPECIFIC_INFORMATION_LOADED)
    set(${out} TRUE PARENT_SCOPE)
  endif()
endfunction()
