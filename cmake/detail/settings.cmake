# Reads the settings, and reports settings that have no effect.

# Sets `out` to the names of the settings that are passed to the probe unchanged. The probe validates them and applies
# their defaults.
function(_cuda_arch_auto_get_plan_setting_names out)
  set(${out} AUTO_ARCH_GPUS AUTO_ARCH_IF_NO_GPU AUTO_ARCH_DRIVER AUTO_ARCH_MINIMUM AUTO_ARCH_FEATURES AUTO_ARCH_PTX
             AUTO_ARCH_COMPRESS AUTO_ARCH_STRICT AUTO_ARCH_TIMEOUT PARENT_SCOPE)
endfunction()

# Sets `out` to the first non-empty value among the normal variable `name`, the cache entry, the environment variable
# and `default`.
#
# The environment's value is saved in the cache. The build tool can re-run CMake from any shell, and the plan must not
# depend on that shell's environment.
function(_cuda_arch_auto_get_setting out name default)
  if(DEFINED ENV{${name}})
    set(_CUDA_ARCH_AUTO_ENV_${name} "$ENV{${name}}" CACHE INTERNAL "The last value of ${name} in the environment")
  endif()
  foreach(value IN ITEMS "${${name}}" "$CACHE{_CUDA_ARCH_AUTO_ENV_${name}}" "${default}")
    set(${out} "${value}" PARENT_SCOPE)
    if(NOT value STREQUAL "")
      return()
    endif()
  endforeach()
endfunction()

# Like _cuda_arch_auto_get_setting, for a boolean setting: sets `out` to 1 or 0, and fails on any other value.
function(_cuda_arch_auto_get_boolean_setting out name default)
  _cuda_arch_auto_get_setting(value ${name} ${default})
  string(TOUPPER "${value}" upper_value)
  if(upper_value MATCHES "^(1|ON|YES|TRUE|Y)$")
    set(${out} 1 PARENT_SCOPE)
  elseif(upper_value MATCHES "^(0|OFF|NO|FALSE|N)$")
    set(${out} 0 PARENT_SCOPE)
  else()
    _cuda_arch_auto_log_diagnostic(FATAL_ERROR "${name} is \"${value}\", which is not a boolean.
  Set it to ON or OFF. To specify GPUs, use AUTO_ARCH_GPUS.")
  endif()
endfunction()

# Logs each value that is overridden or comes from an earlier configure's environment, and each AUTO_ARCH_* variable
# that is not a setting.
function(_cuda_arch_auto_log_ineffective_settings)
  _cuda_arch_auto_get_plan_setting_names(names)
  list(APPEND names AUTO_ARCH AUTO_ARCH_CHECK AUTO_ARCH_HOST_CXX)
  foreach(name IN LISTS names)
    _cuda_arch_auto_get_setting(value ${name} "")
    set(cache_value "$CACHE{${name}}")
    set(environment_value "$ENV{${name}}")
    if(NOT cache_value STREQUAL "" AND NOT cache_value STREQUAL value)
      _cuda_arch_auto_log_once(STATUS
                               "${name}=${cache_value} in the cache has no effect: the project sets it to ${value}.")
    elseif(NOT environment_value STREQUAL "" AND NOT environment_value STREQUAL value)
      _cuda_arch_auto_log_once(
        STATUS "${name}=${environment_value} in the environment has no effect: the CMake variable is ${value}.")
    elseif(NOT value STREQUAL "" AND environment_value STREQUAL "" AND "${${name}}" STREQUAL "")
      _cuda_arch_auto_log_once(STATUS "${name}=${value} is cached from the environment of an earlier configure.
To clear it: -U_CUDA_ARCH_AUTO_ENV_${name}")
    endif()
  endforeach()

  get_directory_property(unknown_names VARIABLES)
  list(FILTER unknown_names INCLUDE REGEX "^AUTO_ARCH_[A-Z_]+$")
  _cuda_arch_auto_get_result_names(result_names)
  list(REMOVE_ITEM unknown_names ${names} ${result_names})
  list(JOIN names ", " known_names)
  foreach(name IN LISTS unknown_names)
    _cuda_arch_auto_log_once(STATUS "${name} has no effect: it is not a setting. The settings are ${known_names}.")
  endforeach()
endfunction()

# Warns about each setting that changed after `selection` was made. Called at the end of a directory.
function(_cuda_arch_auto_warn_about_late_settings selection)
  _cuda_arch_auto_get_plan_setting_names(names)
  foreach(name IN LISTS names ITEMS AUTO_ARCH)
    _cuda_arch_auto_get_global(value_at_selection selection_${selection}_${name})
    if(NOT "${${name}}" STREQUAL "" AND NOT "${${name}}" STREQUAL value_at_selection)
      _cuda_arch_auto_log_once(WARNING "${name}=${${name}} has no effect: it was set after the plan was computed.
  Set it before the first include(CudaArchAuto), or pass it with -D.")
    endif()
  endforeach()
endfunction()
