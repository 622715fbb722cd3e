#[=======================================================================[.rst:
cuda_arch_auto_add_tests
------------------------

.. code-block:: cmake

  cuda_arch_auto_add_tests([TARGETS <target>...])

Adds ``cuda_arch.launch`` and ``cuda_arch.launch_ptx``, and for each target
``cuda_arch.images.<target>`` and ``cuda_arch.load.<target>``. All have the label
``cuda_arch``; the tests that need a GPU also have ``gpu``.

``TARGETS``
  The default is every target, in any directory, whose file contains GPU code or
  depends on a prebuilt library with GPU code. A static library is omitted if tested
  executables contain all of its code. A restricted library is always tested.
#]=======================================================================]
function(cuda_arch_auto_add_tests)
  set(usage "cuda_arch_auto_add_tests([TARGETS <target>...])")
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" TARGETS)
  _cuda_arch_auto_check_arguments(arg "${usage}")
  set(targets "")
  foreach(name IN LISTS arg_TARGETS)
    if(NOT TARGET ${name})
      _cuda_arch_auto_report_usage_error("\"${name}\" is not a target" "${usage}")
    endif()
    get_target_property(type ${name} TYPE)
    if(type MATCHES "UTILITY|INTERFACE")
      _cuda_arch_auto_report_usage_error("target \"${name}\" (${type}) builds no file to test" "${usage}")
    endif()
    get_target_property(target ${name} NAME)
    list(APPEND targets ${target})
  endforeach()
  _cuda_arch_auto_add_named_tests("${targets}")
endfunction()
