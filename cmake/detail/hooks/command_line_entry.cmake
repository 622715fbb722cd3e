# Detects whether a cache entry was set by -D or by a preset. CMake records that only in the entry's help string, whose
# text depends on the CMake version and, since 4.4, on the variable. The module therefore queries the running CMake for
# the text.

# Sets `out` to the help string that this CMake writes for -D<name>.
function(_cuda_arch_auto_get_command_line_help out name)
  _cuda_arch_auto_get_global(help command_line_help_${name})
  if(help STREQUAL "")
    execute_process(
      COMMAND "${CMAKE_COMMAND}" -D${name}=1 -Dname=${name} -P
              "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/print_cache_help.cmake" OUTPUT_QUIET ERROR_VARIABLE output)
    string(REGEX REPLACE ".*<help>(.*)</help>.*" "\\1" help "${output}")
    _cuda_arch_auto_set_global(command_line_help_${name} "${help}")
  endif()
  set(${out} "${help}" PARENT_SCOPE)
endfunction()

# Sets `out` to TRUE if the cache entry `name` exists and was last written by -D or by a preset.
function(_cuda_arch_auto_is_command_line_entry out name)
  set(${out} FALSE PARENT_SCOPE)
  if(NOT DEFINED CACHE{${name}})
    return()
  endif()
  get_property(type CACHE ${name} PROPERTY TYPE)
  get_property(help CACHE ${name} PROPERTY HELPSTRING)
  # Only the command line leaves an entry without a type.
  set(expected_help "${help}")
  if(NOT type STREQUAL "UNINITIALIZED")
    _cuda_arch_auto_get_command_line_help(expected_help ${name})
  endif()
  if(help STREQUAL expected_help)
    set(${out} TRUE PARENT_SCOPE)
  endif()
endfunction()
