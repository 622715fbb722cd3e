#[=======================================================================[.rst:
cuda_arch_auto_select
---------------------

.. code-block:: cmake

  cuda_arch_auto_select(<variable> [MINIMUM <cc>] [MAXIMUM <cc>] [ONLY <arch>...] [FEATURES <kind>...])

Sets ``<variable>`` to the architectures that ``cuda_arch_auto_target`` would assign
to a target, or to an empty list if the restriction excludes every planned GPU. Use
the result to decide whether to build optional kernels. A target whose
``CUDA_ARCHITECTURES`` equals the result counts as restricted.
#]=======================================================================]
function(cuda_arch_auto_select)
  set(usage "cuda_arch_auto_select(<variable> [MINIMUM <cc>] [MAXIMUM <cc>] [ONLY <arch>...] [FEATURES <kind>...])")
  if(ARGC EQUAL 0 OR ARGV0 MATCHES "^(MINIMUM|MAXIMUM|ONLY|FEATURES|)$")
    _cuda_arch_auto_report_usage_error("the variable's name is missing" "${usage}")
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MINIMUM;MAXIMUM" "ONLY;FEATURES")
  _cuda_arch_auto_check_arguments(arg "${usage}")
  _cuda_arch_auto_restrict_plan(restricted arg "${usage}" "${CMAKE_CUDA_ARCHITECTURES}")
  get_directory_property(selection _CUDA_ARCH_AUTO_SELECTION)
  _cuda_arch_auto_get_global(planned selection_${selection}_CMAKE_CUDA_ARCHITECTURES)
  if(NOT restricted_architectures STREQUAL "" AND NOT restricted_architectures STREQUAL planned)
    _cuda_arch_auto_set_global("selected_${restricted_architectures}" ${restricted_plan})
    _cuda_arch_auto_set_global(has_exemptions 1)
    _cuda_arch_auto_add_clang_flags("${restricted_clang_flags}")
  endif()
  set(${ARGV0} "${restricted_architectures}" PARENT_SCOPE)
endfunction()
