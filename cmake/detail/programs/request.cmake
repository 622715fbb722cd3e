# Sends requests to cuda-arch-probe and cuda-arch-audit. probe/base/records.h and probe/programs/response.h define the
# formats.

# Appends the record `<_key>=<_value>` to the variable named by `_records`.
function(_cuda_arch_auto_add_record _records _key _value)
  string(ASCII 30 _separator)
  set(${_records} "${${_records}}${_key}=${_value}${_separator}" PARENT_SCOPE)
endfunction()

# Sets the variable `request` to the records for a cuda-arch-audit `command` and the plan with the given `key`.
function(_cuda_arch_auto_create_plan_request command key)
  _cuda_arch_auto_get_global(plan plan_${key})
  set(request "")
  _cuda_arch_auto_add_record(request command ${command})
  _cuda_arch_auto_add_record(request plan "${plan}")
  set(request "${request}" PARENT_SCOPE)
endfunction()

# Runs the program `name` and sets `out` to its response, a CMake script. Fails with the program's error message.
function(_cuda_arch_auto_run_program out name request)
  _cuda_arch_auto_get_global(work_directory work_directory)
  _cuda_arch_auto_get_program_path(executable ${name})
  _cuda_arch_auto_write_file("${work_directory}/request" "${request}")
  execute_process(COMMAND "${executable}" - INPUT_FILE "${work_directory}/request" RESULT_VARIABLE exit_code
                  OUTPUT_VARIABLE script ERROR_VARIABLE error_message ENCODING UTF8)
  if(exit_code MATCHES "^[12]$" AND NOT error_message STREQUAL "")
    _cuda_arch_auto_log_diagnostic(FATAL_ERROR "${error_message}")
  elseif(NOT exit_code STREQUAL "0")
    file(REMOVE "${work_directory}/${name}.stamp")
    _cuda_arch_auto_log_diagnostic(FATAL_ERROR "${executable} failed to run (${exit_code}). ${error_message}
  Configure again; if the error persists, specify a compiler for the build machine: -DAUTO_ARCH_HOST_CXX=<path>")
  endif()
  set(${out} "${script}" PARENT_SCOPE)
endfunction()

# Sets `<prefix>_<key>` for each key in the response of the program `name`. Responses are cached, because many targets
# send identical requests. The response script expands `${prefix}`, so that parameter must keep its name.
function(_cuda_arch_auto_send_request prefix name request)
  string(MD5 key "${request}")
  _cuda_arch_auto_get_global(script response_${key})
  if(script STREQUAL "")
    _cuda_arch_auto_run_program(script ${name} "${request}")
    _cuda_arch_auto_set_global(response_${key} "${script}")
  endif()
  cmake_language(EVAL CODE "${script}")
endfunction()
