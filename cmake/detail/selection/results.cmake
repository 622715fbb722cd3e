# The result variables. A selection belongs to a directory, but variables belong to a scope, so every read of a result
# variable is watched. The watcher sets the results in scopes outside the function that included the module, and
# computes the plan in a project that never enables CUDA.

function(_cuda_arch_auto_get_result_names out)
  set(${out} CMAKE_CUDA_ARCHITECTURES AUTO_ARCH_GENCODE_FLAGS AUTO_ARCH_TORCH_LIST AUTO_ARCH_CAPABILITIES
             AUTO_ARCH_LOWEST AUTO_ARCH_HIGHEST PARENT_SCOPE)
endfunction()

function(_cuda_arch_auto_watch_results)
  _cuda_arch_auto_get_result_names(names)
  foreach(name IN LISTS names)
    variable_watch(${name} _cuda_arch_auto_handle_result_access)
  endforeach()
  variable_watch(AUTO_ARCH_TORCH_LIST _cuda_arch_auto_handle_torch_list_access)
endfunction()

# Sets the results of the current directory's selection in the parent scope of the calling function.
macro(_cuda_arch_auto_apply_results)
  get_directory_property(_selection _CUDA_ARCH_AUTO_SELECTION)
  set(_CUDA_ARCH_AUTO_APPLIED_SELECTION "${_selection}" PARENT_SCOPE)
  _cuda_arch_auto_get_result_names(_names)
  foreach(_name IN LISTS _names ITEMS TORCH_CUDA_ARCH_LIST)
    _cuda_arch_auto_get_global(_value selection_${_selection}_${_name})
    if(NOT _value STREQUAL "" OR (_name MATCHES "^AUTO_ARCH" AND NOT _selection MATCHES "^(off|)$"))
      set(${_name} "${_value}" PARENT_SCOPE)
    endif()
  endforeach()
endmacro()

# Watchers are functions, because a macro would evaluate its arguments as code. PARENT_SCOPE is the scope that reads the
# variable.
function(_cuda_arch_auto_handle_result_access variable access value file stack)
  get_directory_property(selection _CUDA_ARCH_AUTO_SELECTION)
  if(selection STREQUAL "${_CUDA_ARCH_AUTO_APPLIED_SELECTION}" AND NOT selection STREQUAL "")
    return()
  endif()
  get_directory_property(scope _CUDA_ARCH_AUTO_SCOPE)
  _cuda_arch_auto_get_global(is_suspended watchers_suspended)
  _cuda_arch_auto_get_global(is_detecting detection_running)
  if(is_suspended OR is_detecting OR scope STREQUAL "" OR NOT access MATCHES "READ")
    return()
  endif()
  if(selection STREQUAL "" AND variable STREQUAL "CMAKE_CUDA_ARCHITECTURES")
    _cuda_arch_auto_is_project_read(is_project_read "${stack}")
    # Under injection, a project reads the variable before enabling CUDA only to decide on its default list.
    _cuda_arch_auto_get_global(is_injected injected)
    if(is_injected OR NOT is_project_read)
      return()
    endif()
  endif()
  _cuda_arch_auto_set_global(watchers_suspended 1)
  if(selection STREQUAL "")
    _cuda_arch_auto_select_architectures(plan)
  endif()
  _cuda_arch_auto_apply_results()
  _cuda_arch_auto_set_global(watchers_suspended 0)
  # A build without CUDA may read CMAKE_CUDA_ARCHITECTURES, but reading any other result variable is an error.
  get_directory_property(selection _CUDA_ARCH_AUTO_SELECTION)
  if(selection STREQUAL "" AND variable STREQUAL "CMAKE_CUDA_ARCHITECTURES")
    _cuda_arch_auto_log_once(STATUS "no CUDA compiler was found, so CMAKE_CUDA_ARCHITECTURES is unchanged.")
  elseif(selection STREQUAL "")
    _cuda_arch_auto_report_missing_compiler(${variable})
  endif()
endfunction()

function(_cuda_arch_auto_handle_torch_list_access variable access)
  get_directory_property(selection _CUDA_ARCH_AUTO_SELECTION)
  _cuda_arch_auto_get_global(error_message selection_${selection}_torch_problem)
  if(access MATCHES "READ" AND NOT error_message STREQUAL "")
    _cuda_arch_auto_log_diagnostic(FATAL_ERROR "${error_message}")
  endif()
endfunction()
