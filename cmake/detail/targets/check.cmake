# Adds the post-link check, which verify/post_link/link_check.cpp implements.

# Sets `out` to whether the targets of the current directory are checked. The plan may come later, from a directory that
# enables CUDA. Under injection, no target is checked until a plan exists.
function(_cuda_arch_auto_is_check_enabled out)
  get_directory_property(scope _CUDA_ARCH_AUTO_SCOPE)
  get_directory_property(selection _CUDA_ARCH_AUTO_SELECTION)
  set(${out} FALSE PARENT_SCOPE)
  if(scope STREQUAL "" OR selection STREQUAL "off")
    return()
  endif()
  _cuda_arch_auto_get_boolean_setting(is_check_enabled AUTO_ARCH_CHECK ON)
  _cuda_arch_auto_get_boolean_setting(is_enabled AUTO_ARCH ON)
  _cuda_arch_auto_get_global(is_injected injected)
  _cuda_arch_auto_get_global(first_selection first_selection)
  if(NOT selection STREQUAL "" OR (is_enabled AND (NOT is_injected OR NOT first_selection STREQUAL "")))
    set(${out} ${is_check_enabled} PARENT_SCOPE)
  endif()
endfunction()

# Sets `out` to the check command, to which the caller appends the target name. The key in the command makes the build
# tool relink a target when the plan changes, even if its sources are unchanged.
function(_cuda_arch_auto_get_check_command out)
  _cuda_arch_auto_get_global(executable_suffix executable_suffix)
  set(${out} CMakeFiles/CudaArchAuto/cuda-arch-verify${executable_suffix}
             "check-$<TARGET_PROPERTY:cuda_arch_verify,_CUDA_ARCH_AUTO_CHECK_KEY>" . "files-$<CONFIG>" PARENT_SCOPE)
endfunction()

function(_cuda_arch_auto_add_post_link_checks targets)
  _cuda_arch_auto_get_check_command(command)
  set(has_checked_targets FALSE)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "^(UTILITY|INTERFACE|OBJECT)")
      add_custom_command(TARGET ${target} POST_BUILD COMMAND ${command} ${target}
                         WORKING_DIRECTORY "${CMAKE_BINARY_DIR}" VERBATIM)
      add_dependencies(${target} cuda_arch_verify)
      set(has_checked_targets TRUE)
    elseif(type STREQUAL "OBJECT_LIBRARY")
      _cuda_arch_auto_produces_image_files(produces_images ${target})
      get_target_property(is_excluded ${target} EXCLUDE_FROM_ALL)
      if(produces_images AND NOT is_excluded)
        _cuda_arch_auto_add_check_target(${target} $<TARGET_OBJECTS:${target}>)
      endif()
    endif()
  endforeach()
  if(has_checked_targets)
    _cuda_arch_auto_set_global(has_checked_targets 1)
  endif()
endfunction()

# Sets `out` to whether the object library `target` produces PTX, cubin or fatbin files, which are never linked.
function(_cuda_arch_auto_produces_image_files out target)
  set(${out} FALSE PARENT_SCOPE)
  foreach(kind PTX CUBIN FATBIN)
    get_target_property(value ${target} CUDA_${kind}_COMPILATION)
    if(value)
      set(${out} TRUE PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Checks a `target` whose directory ended before the module was included, and which therefore cannot get a POST_BUILD
# command.
function(_cuda_arch_auto_add_external_check target)
  get_target_property(type ${target} TYPE)
  _cuda_arch_auto_is_check_enabled(is_check_enabled)
  if(is_check_enabled AND NOT type STREQUAL "OBJECT_LIBRARY")
    _cuda_arch_auto_add_check_target(${target})
  endif()
endfunction()

# Adds a custom target that checks `target` whenever it or a file in ARGN changes.
function(_cuda_arch_auto_add_check_target target)
  _cuda_arch_auto_can_add_rules(can_add_rules)
  if(NOT can_add_rules)
    return()
  endif()
  _cuda_arch_auto_set_global(has_checked_targets 1)
  _cuda_arch_auto_get_check_command(command)
  set(stamp CMakeFiles/CudaArchAuto/passed/${target}.stamp)
  add_custom_command(
    OUTPUT "${CMAKE_BINARY_DIR}/${stamp}" COMMAND "${CMAKE_COMMAND}" -E rm -f ${stamp} COMMAND ${command} ${target}
    COMMAND "${CMAKE_COMMAND}" -E touch ${stamp} DEPENDS ${target} ${ARGN} cuda_arch_verify
    WORKING_DIRECTORY "${CMAKE_BINARY_DIR}" COMMENT "Checking ${target}" VERBATIM)
  add_custom_target(cuda_arch_check_${target} ALL DEPENDS "${CMAKE_BINARY_DIR}/${stamp}")
  set_property(TARGET cuda_arch_check_${target} PROPERTY FOLDER CudaArchAuto)
endfunction()

function(_cuda_arch_auto_set_check_key)
  _cuda_arch_auto_get_global(work_directory work_directory)
  _cuda_arch_auto_get_global(declarations declarations)
  string(MD5 key "${declarations}")
  string(SUBSTRING ${key} 0 12 key)
  set_property(TARGET cuda_arch_verify PROPERTY _CUDA_ARCH_AUTO_CHECK_KEY ${key})
  file(MAKE_DIRECTORY "${work_directory}/passed")
endfunction()
