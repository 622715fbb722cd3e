# Tracks the owner of the cache entry CMAKE_CUDA_ARCHITECTURES: the user, CMake or the project.
#
# CMake does not record who wrote an entry, so the module stores the owner in the entry's help string. The owner is then
# saved and deleted together with the value, even if the configure fails, and an entry without a recorded owner is never
# assumed to be the user's.

# Sets `out` to the help string for a `value` whose `owner` is user, cmake or project. Existing caches contain these
# strings, so they must not change.
function(_cuda_arch_auto_format_cache_help out owner value)
  set(suffix "which CudaArchAuto does not use. Any other value is kept as your own list.")
  set(user "Your own list, which CudaArchAuto keeps. Delete this entry to return to the plan.")
  set(cmake "CMake's default (${value}), ${suffix}")
  set(project "The project's list (${value}), ${suffix}")
  set(${out} "${${owner}}" PARENT_SCOPE)
endfunction()

function(_cuda_arch_auto_write_cache_entry value help)
  if(NOT DEFINED CACHE{CMAKE_CUDA_ARCHITECTURES})
    set(CMAKE_CUDA_ARCHITECTURES "" CACHE STRING "")
  endif()
  # A typed entry is not overwritten by a later set(... CACHE) in the project or in CMake.
  set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY TYPE STRING)
  set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE "${value}")
  set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY HELPSTRING "${help}")
endfunction()

function(_cuda_arch_auto_get_cache_help out)
  set(${out} "" PARENT_SCOPE)
  if(DEFINED CACHE{CMAKE_CUDA_ARCHITECTURES})
    get_property(help CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY HELPSTRING)
    set(${out} "${help}" PARENT_SCOPE)
  endif()
endfunction()

# Stores `value` and its `owner` in the cache entry and in the cache_* globals.
function(_cuda_arch_auto_set_cache_owner owner value)
  _cuda_arch_auto_format_cache_help(help ${owner} "${value}")
  _cuda_arch_auto_write_cache_entry("${value}" "${help}")
  _cuda_arch_auto_set_global(cache_owner ${owner})
  _cuda_arch_auto_set_global(cache_value "${value}")
  _cuda_arch_auto_set_global(cache_help "${help}")
  unset(_CUDA_ARCH_AUTO_DEFAULT CACHE)
  unset(_CUDA_ARCH_AUTO_PROJECTS_ENTRY CACHE)
endfunction()

# Sets `out` to user, cmake, project, unknown or maybe_cmake. maybe_cmake resolves to cmake if `value` is the compiler's
# default, and to unknown otherwise.
function(_cuda_arch_auto_detect_cache_owner out value help)
  _cuda_arch_auto_format_cache_help(cmake_help cmake "${value}")
  _cuda_arch_auto_format_cache_help(project_help project "${value}")
  set(cmake_default_help "CUDA architectures")
  if(help STREQUAL cmake_help OR (help STREQUAL cmake_default_help AND value STREQUAL "$CACHE{_CUDA_ARCH_AUTO_DEFAULT}"
                                 ))
    set(${out} cmake PARENT_SCOPE)
  elseif(help STREQUAL project_help OR "${value} (${help})" STREQUAL "$CACHE{_CUDA_ARCH_AUTO_PROJECTS_ENTRY}")
    set(${out} project PARENT_SCOPE)
  elseif(help MATCHES "^From CUDAARCHS$|, which CudaArchAuto ")
    # The help string for a user's value, or another of the module's help strings with an edited value.
    set(${out} user PARENT_SCOPE)
  elseif(help STREQUAL cmake_default_help AND value STREQUAL "$ENV{CUDAARCHS}")
    set(${out} user PARENT_SCOPE)
  elseif(help STREQUAL cmake_default_help AND NOT DEFINED CACHE{_CUDA_ARCH_AUTO_DEFAULT})
    set(${out} maybe_cmake PARENT_SCOPE)
  else()
    _cuda_arch_auto_is_command_line_entry(is_from_command_line CMAKE_CUDA_ARCHITECTURES)
    set(${out} unknown PARENT_SCOPE)
    if(is_from_command_line)
      set(${out} user PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Records the cache entry at the first include. A value that is cached later is not the user's.
function(_cuda_arch_auto_record_cache_entry)
  set(value "$CACHE{CMAKE_CUDA_ARCHITECTURES}")
  set(environment_value "$ENV{CUDAARCHS}")
  _cuda_arch_auto_get_cache_help(help)
  if(value STREQUAL "")
    if(NOT environment_value STREQUAL "")
      _cuda_arch_auto_set_cache_owner(user "${environment_value}")
    endif()
    return()
  endif()
  _cuda_arch_auto_detect_cache_owner(owner "${value}" "${help}")
  if(owner MATCHES "^(unknown|maybe_cmake)$")
    _cuda_arch_auto_set_global(cache_owner ${owner})
    _cuda_arch_auto_set_global(cache_value "${value}")
    _cuda_arch_auto_set_global(cache_help "${help}")
  else()
    _cuda_arch_auto_set_cache_owner(${owner} "${value}")
  endif()
  if(NOT environment_value STREQUAL "" AND NOT environment_value STREQUAL value)
    _cuda_arch_auto_log_status("CUDAARCHS=${environment_value} has no effect once a list is cached.
To use it: -UCMAKE_CUDA_ARCHITECTURES")
  endif()
endfunction()

# Called at the end of configure. Restores a list that may be the user's after the project's set(... CACHE ... FORCE),
# and records the owner of a list that the project or CMake cached after the include.
function(_cuda_arch_auto_finalize_cache_entry)
  _cuda_arch_auto_get_global(owner cache_owner)
  _cuda_arch_auto_get_global(initial_value cache_value)
  _cuda_arch_auto_get_global(initial_help cache_help)
  _cuda_arch_auto_get_global(toolchain_list toolchain_list)
  _cuda_arch_auto_get_global(is_injected injected)
  _cuda_arch_auto_get_cache_help(help)
  set(value "$CACHE{CMAKE_CUDA_ARCHITECTURES}")
  if(owner MATCHES "^(user|unknown|maybe_cmake)$")
    _cuda_arch_auto_write_cache_entry("${initial_value}" "${initial_help}")
  elseif(value STREQUAL "" OR value STREQUAL toolchain_list OR "${value} ${help}" STREQUAL
                                                               "${initial_value} ${initial_help}")
    return()
  elseif(help STREQUAL "CUDA architectures" AND NOT (is_injected AND value MATCHES ";|-"))
    _cuda_arch_auto_set_cache_owner(cmake "${value}")
  elseif(is_injected)
    # The project would treat its cached entry as a user setting, and the next configure would differ from this one.
    unset(CMAKE_CUDA_ARCHITECTURES CACHE)
  else()
    _cuda_arch_auto_set_cache_owner(project "${value}")
  endif()
endfunction()
