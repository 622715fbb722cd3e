# Finds and removes architecture flags: -gencode, -arch and their aliases.

# Sets `out` to a prefilter regex. Text that does not match has no architecture flags, and is not sent to
# cuda-arch-audit.
function(_cuda_arch_auto_get_flag_pattern out)
  set(${out} "(sm|compute|lto)_[0-9]|-(gpu-|offload-)?arch(itecture)?[= ;]+(native|all)" PARENT_SCOPE)
endfunction()

# Removes the architecture flags from `text`. Flags for `a` and `f` targets are preserved unless ARGN is ALL. Sets
# `<prefix>_text` to the remaining text, `<prefix>_removed` to the removed flags and `<prefix>_list` to their
# architectures.
function(_cuda_arch_auto_strip_flags prefix text)
  set(response_text "${text}")
  set(response_removed "")
  set(response_list "")
  _cuda_arch_auto_get_flag_pattern(pattern)
  if(text MATCHES "${pattern}")
    set(request "")
    _cuda_arch_auto_add_record(request command strip)
    _cuda_arch_auto_add_record(request scope "${ARGN}")
    _cuda_arch_auto_add_record(request text "${text}")
    _cuda_arch_auto_send_request(response audit "${request}")
  endif()
  foreach(name text removed list)
    set(${prefix}_${name} "${response_${name}}" PARENT_SCOPE)
  endforeach()
endfunction()

# Sets `out` to the compiler flags of every CUDA source in `directory`.
function(_cuda_arch_auto_get_directory_flags out directory)
  get_directory_property(flags DIRECTORY "${directory}" DEFINITION CMAKE_CUDA_FLAGS)
  foreach(type IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER "${type}" type)
    get_directory_property(configuration_flags DIRECTORY "${directory}" DEFINITION CMAKE_CUDA_FLAGS_${type})
    if(CMAKE_CONFIGURATION_TYPES)
      set(configuration_flags "$<$<CONFIG:${type}>:${configuration_flags}>")
    endif()
    string(APPEND flags " ${configuration_flags}")
  endforeach()
  set(${out} "$ENV{NVCC_PREPEND_FLAGS} ${flags} $ENV{NVCC_APPEND_FLAGS}" PARENT_SCOPE)
endfunction()
