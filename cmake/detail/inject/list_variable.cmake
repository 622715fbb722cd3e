# A project may derive macros, source lists and custom commands from its CMAKE_CUDA_ARCHITECTURES. A hard-coded list is
# therefore replaced when the variable is read, and not only in the targets.

function(_cuda_arch_auto_watch_list_variable)
  _cuda_arch_auto_watch_internal_reads()
  variable_watch(CMAKE_CUDA_ARCHITECTURES _cuda_arch_auto_handle_list_access)
endfunction()

function(_cuda_arch_auto_handle_list_access variable access value file stack)
  _cuda_arch_auto_is_project_read(is_project_read "${stack}")
  _cuda_arch_auto_get_global(is_suspended watchers_suspended)
  _cuda_arch_auto_get_global(is_detecting detection_running)
  get_directory_property(selection _CUDA_ARCH_AUTO_SELECTION)
  _cuda_arch_auto_get_global(planned selection_${selection}_CMAKE_CUDA_ARCHITECTURES)
  if(is_suspended OR is_detecting OR NOT is_project_read OR NOT planned OR NOT access STREQUAL "READ_ACCESS")
    return()
  endif()
  _cuda_arch_auto_get_global(was_read injected_list_was_read)
  _cuda_arch_auto_set_global(injected_list_was_read 1)
  if(CMAKE_CUDA_ARCHITECTURES STREQUAL planned)
    return()
  endif()
  _cuda_arch_auto_get_global(plan_key selection_${selection}_plan)
  _cuda_arch_auto_get_replacement(replacement ${plan_key} "${CMAKE_CUDA_ARCHITECTURES}" "" "")
  # After the project has read the plan, a subset of the plan may be intentional, as after list(POP_FRONT).
  if(replacement_is_specific OR (was_read AND NOT replacement_has_unplanned) OR replacement_same_syntax STREQUAL
                                                                                CMAKE_CUDA_ARCHITECTURES)
    return()
  endif()
  _cuda_arch_auto_log_replacement(CMAKE_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
  set(CMAKE_CUDA_ARCHITECTURES "${replacement_same_syntax}" PARENT_SCOPE)
endfunction()
