# Logging and argument errors.

# Logs `text` at `level`, WARNING or FATAL_ERROR. Every line is indented, because message() re-wraps unindented lines.
function(_cuda_arch_auto_log_diagnostic level text)
  string(STRIP "${text}" text)
  string(REPLACE "\n" "\n " text "${text}")
  message(${level} " CudaArchAuto: ${text}")
endfunction()

# Logs `text` as status output. The lines after the first are indented.
function(_cuda_arch_auto_log_status text)
  string(STRIP "${text}" text)
  string(REPLACE "\n" "\n--   " text "${text}")
  message(STATUS "CudaArchAuto: ${text}")
endfunction()

# Logs `text` at `level`, STATUS or WARNING, at most once per configure.
function(_cuda_arch_auto_log_once level text)
  _cuda_arch_auto_get_global(was_logged "logged_${text}")
  _cuda_arch_auto_set_global("logged_${text}" 1)
  if(NOT was_logged AND level STREQUAL "STATUS")
    _cuda_arch_auto_log_status("${text}")
  elseif(NOT was_logged)
    _cuda_arch_auto_log_diagnostic(${level} "${text}")
  endif()
endfunction()

# Fails if cmake_parse_arguments(<prefix> ...) found an unknown argument or a keyword without a value.
function(_cuda_arch_auto_check_arguments prefix usage)
  if(DEFINED ${prefix}_UNPARSED_ARGUMENTS)
    string(REPLACE ";" " " names "${${prefix}_UNPARSED_ARGUMENTS}")
    _cuda_arch_auto_report_usage_error("unexpected argument \"${names}\"" "${usage}")
  elseif(DEFINED ${prefix}_KEYWORDS_MISSING_VALUES)
    string(REPLACE ";" " and " names "${${prefix}_KEYWORDS_MISSING_VALUES}")
    _cuda_arch_auto_report_usage_error("${names} needs a value" "${usage}")
  endif()
endfunction()

function(_cuda_arch_auto_report_usage_error error_message usage)
  _cuda_arch_auto_log_diagnostic(FATAL_ERROR "${error_message}. The form is:\n  ${usage}")
endfunction()
