# The entry point of CudaArchAutoInject, and the functions that the files in inject/ share.

function(_cuda_arch_auto_inject)
  _cuda_arch_auto_get_boolean_setting(is_enabled AUTO_ARCH ON)
  if(is_enabled)
    _cuda_arch_auto_set_global(injected 1)
    _cuda_arch_auto_watch_find_cuda()
    _cuda_arch_auto_watch_project_variables()
  endif()
endfunction()

# Computes the replacement for a project's `list` and `flags` under the plan `plan_key`. `format` is FindCUDA's output
# format, or empty. Sets `<prefix>_*`:
#   is_specific    `list` and `flags` are architecture-specific or family-specific, and are preserved
#   has_unplanned  they contain an architecture that is not in the plan
#   changed        `list` and its replacement produce different images
#   architectures  the replacement list
#   same_syntax    the replacement list, as bare numbers if `list` has bare numbers
#   flags          the replacement as nvcc flags
#   plan           the serialized plan of the replacement, if it differs from `plan_key` and supports a GPU
function(_cuda_arch_auto_get_replacement prefix plan_key list flags format)
  _cuda_arch_auto_get_global(planned plan_${plan_key}_architectures)
  _cuda_arch_auto_create_plan_request(replace "${plan_key}")
  foreach(name planned list flags format)
    _cuda_arch_auto_add_record(request ${name} "${${name}}")
  endforeach()
  _cuda_arch_auto_send_request(response audit "${request}")
  set(${prefix}_is_specific "${response_particular}" PARENT_SCOPE)
  set(${prefix}_has_unplanned "${response_foreign}" PARENT_SCOPE)
  set(${prefix}_same_syntax "${response_alike}" PARENT_SCOPE)
  foreach(name changed architectures flags plan)
    set(${prefix}_${name} "${response_${name}}" PARENT_SCOPE)
  endforeach()
endfunction()

# Called at the end of configure. Fails if all of the project's code is architecture-specific and does not support a
# planned GPU.
function(_cuda_arch_auto_require_supported_gpus)
  _cuda_arch_auto_get_global(uses_plan injected_uses_plan)
  _cuda_arch_auto_get_global(list injected_specific_list)
  if(uses_plan OR list STREQUAL "")
    return()
  endif()
  _cuda_arch_auto_get_global(selection first_selection)
  _cuda_arch_auto_get_global(plan_key selection_${selection}_plan)
  _cuda_arch_auto_create_plan_request(served "${plan_key}")
  _cuda_arch_auto_add_record(request list "${list}")
  _cuda_arch_auto_send_request(response audit "${request}")
endfunction()
