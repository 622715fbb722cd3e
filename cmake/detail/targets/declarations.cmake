# Declares targets that are exempt from all or part of the plan.

# `declaration` is IGNORE, or the key of the target's restricted plan.
function(_cuda_arch_auto_declare_exemption target declaration)
  set_property(TARGET ${target} PROPERTY _CUDA_ARCH_AUTO_DECLARATION "${declaration}")
  _cuda_arch_auto_append_global(declarations " ${target} ${declaration}")
  _cuda_arch_auto_set_global(has_exemptions 1)
  if(declaration STREQUAL "IGNORE")
    _cuda_arch_auto_add_project_record(ignored ${target} "")
  endif()
endfunction()

# Sets the CUDA_ARCHITECTURES of `target`, and appends the CUDA compile `options` that they require.
function(_cuda_arch_auto_set_target_architectures target architectures options)
  set_property(TARGET ${target} PROPERTY CUDA_ARCHITECTURES "${architectures}")
  if(NOT options STREQUAL "")
    set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CUDA>:SHELL:${options}>")
  endif()
endfunction()
