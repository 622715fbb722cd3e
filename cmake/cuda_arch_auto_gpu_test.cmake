#[=======================================================================[.rst:
cuda_arch_auto_gpu_test
-----------------------

.. code-block:: cmake

  cuda_arch_auto_gpu_test(NAME <name> [GPUS <count>] [PERCENT <share>] [MINIMUM <cc>] COMMAND <command>...)

Adds a test with the label ``gpu``. CTest allocates compatible GPUs to the test
through ``CUDA_VISIBLE_DEVICES``. Without a compatible GPU the test is skipped, or
fails if ``AUTO_ARCH_STRICT`` is on.

``GPUS``
  The number of distinct GPUs that the test requires. The default is 1.
``PERCENT``
  The test's share of each GPU, from 1 to 100. The default is 100.
``MINIMUM``
  The lowest compute capability that the test supports.
``COMMAND``
  As for ``add_test``. A target runs only on GPUs for which it has a compatible image.
#]=======================================================================]
function(cuda_arch_auto_gpu_test)
  set(usage "cuda_arch_auto_gpu_test(NAME <name> [GPUS <count>] [PERCENT <share>] [MINIMUM <cc>] COMMAND <command>...)")
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;GPUS;PERCENT;MINIMUM" COMMAND)
  _cuda_arch_auto_check_arguments(arg "${usage}")
  if(NOT DEFINED arg_GPUS)
    set(arg_GPUS 1)
  endif()
  if(NOT DEFINED arg_PERCENT)
    set(arg_PERCENT 100)
  endif()
  if(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND)
    _cuda_arch_auto_report_usage_error("NAME and COMMAND are both required" "${usage}")
  elseif(NOT arg_GPUS MATCHES "^[1-9][0-9]?[0-9]?$")
    _cuda_arch_auto_report_usage_error("GPUS \"${arg_GPUS}\" is not an integer from 1 to 999" "${usage}")
  elseif(NOT arg_PERCENT MATCHES "^([1-9][0-9]?|100)$")
    _cuda_arch_auto_report_usage_error("PERCENT \"${arg_PERCENT}\" is not an integer from 1 to 100" "${usage}")
  endif()
  _cuda_arch_auto_parse_minimum(minimum "${arg_MINIMUM}" "${usage}")

  # The COMMAND arguments are forwarded as variable references, which preserves empty arguments, brackets and
  # semicolons.
  set(arguments "")
  set(keyword "")
  math(EXPR last_index "${ARGC} - 1")
  foreach(index RANGE ${last_index})
    if(ARGV${index} MATCHES "^(NAME|GPUS|PERCENT|MINIMUM|COMMAND)$")
      set(keyword "${ARGV${index}}")
    elseif(keyword STREQUAL "COMMAND" AND arguments STREQUAL "")
      _cuda_arch_auto_resolve_command(command "${ARGV${index}}")
      set(arguments [["${command_executable}"]])
    elseif(keyword STREQUAL "COMMAND")
      string(APPEND arguments " \"\${ARGV${index}}\"")
    endif()
  endforeach()

  string(ASCII 31 US)
  _cuda_arch_auto_record_gpu_test(test_id "${arg_NAME}"
                                  "${arg_GPUS}${US}${arg_PERCENT}${US}${minimum}${US}${command_target}")
  _cuda_arch_auto_get_global(work_directory work_directory)
  _cuda_arch_auto_get_global(executable_suffix executable_suffix)
  set(verify_path "${work_directory}/cuda-arch-verify${executable_suffix}")
  set(runner [["${verify_path}" gpu_test "${CMAKE_BINARY_DIR}" "files-$<CONFIG>" cuda_arch::gpu_tests]])
  cmake_language(EVAL CODE "add_test(NAME \"\${arg_NAME}\" COMMAND ${runner} ${test_id} --run-test ${arguments})")
  # SKIP_REGULAR_EXPRESSION still applies if the project overrides the test's SKIP_RETURN_CODE.
  set_tests_properties("${arg_NAME}" PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION
                                                "^Skipped: no GPU to run on")
endfunction()
