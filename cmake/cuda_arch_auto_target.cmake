#[=======================================================================[.rst:
cuda_arch_auto_target
---------------------

.. code-block:: cmake

  cuda_arch_auto_target(<target> [MINIMUM <cc>] [MAXIMUM <cc>] [ONLY <arch>...] [FEATURES <kind>...])
  cuda_arch_auto_target(<target> IGNORE)

Sets the architectures of ``<target>`` to the plan, restricted to what the target's
code supports. A restriction that excludes every planned GPU is an error.

``MINIMUM``, ``MAXIMUM``
  The lowest and the highest compute capability that the code is built for.
``ONLY``
  The only architectures that the code compiles for. An architecture with a suffix,
  such as ``90a``, gets no baseline PTX.
``FEATURES``
  ``baseline``, ``family``, ``specific`` or architectures such as ``120a``, as for ``AUTO_ARCH_FEATURES``.
``IGNORE``
  Leaves the target unchanged, and excludes it from the audit, the post-link check
  and the tests.
#]=======================================================================]
function(cuda_arch_auto_target)
  set(usage "cuda_arch_auto_target(<target> [MINIMUM <cc>] [MAXIMUM <cc>] [ONLY <arch>...] [FEATURES <kind>...])
  cuda_arch_auto_target(<target> IGNORE)")
  if(ARGC EQUAL 0)
    _cuda_arch_auto_report_usage_error("the target is missing" "${usage}")
  elseif(NOT TARGET "${ARGV0}")
    _cuda_arch_auto_report_usage_error("\"${ARGV0}\" is not a target" "${usage}")
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg IGNORE "MINIMUM;MAXIMUM" "ONLY;FEATURES")
  _cuda_arch_auto_check_arguments(arg "${usage}")
  get_target_property(target ${ARGV0} NAME)
  get_target_property(is_imported ${target} IMPORTED)
  get_target_property(type ${target} TYPE)

  if(arg_IGNORE)
    if(NOT ARGC EQUAL 2)
      _cuda_arch_auto_report_usage_error("IGNORE takes no other argument" "${usage}")
    endif()
    _cuda_arch_auto_declare_exemption(${target} IGNORE)
    if(is_imported)
      _cuda_arch_auto_defer_target_record(${target})
    endif()
    return()
  elseif(is_imported OR type MATCHES "UTILITY|INTERFACE")
    _cuda_arch_auto_report_usage_error("target \"${target}\" compiles no sources" "${usage}")
  endif()

  get_property(_cuda_arch_auto_value TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
  _cuda_arch_auto_restrict_plan(restricted arg "${usage}" "${_cuda_arch_auto_value}")
  if(restricted_architectures STREQUAL "")
    _cuda_arch_auto_log_diagnostic(
      FATAL_ERROR "no architecture remains for target \"${target}\": ${restricted_reason}.
  Build for a GPU that the target supports: -DAUTO_ARCH_GPUS=<list>
  or make the target optional: cuda_arch_auto_select() returns an empty list in this case.")
  endif()
  _cuda_arch_auto_set_target_architectures(${target} "${restricted_architectures}" "${restricted_clang_flags}")
  _cuda_arch_auto_declare_exemption(${target} ${restricted_plan})
endfunction()
