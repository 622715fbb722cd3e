# Finds the list that takes precedence over the plan. In order: a parent project's, the user's, the toolchain file's, or
# a cached list of unknown owner.

# Records the parent directory's CMAKE_CUDA_ARCHITECTURES. Called by the include, while the parent's variable still has
# the value that the current directory inherited.
function(_cuda_arch_auto_record_parent_list)
  get_directory_property(parent PARENT_DIRECTORY)
  get_directory_property(scope _CUDA_ARCH_AUTO_SCOPE)
  get_directory_property(selection _CUDA_ARCH_AUTO_SELECTION)
  _cuda_arch_auto_get_global(is_injected injected)
  # A parent that has included the module, but has not enabled CUDA yet, uses the plan.
  if(parent STREQUAL "" OR is_injected OR scope STREQUAL CMAKE_CURRENT_BINARY_DIR OR (scope AND selection STREQUAL ""))
    return()
  endif()
  get_directory_property(list DIRECTORY "${parent}" DEFINITION CMAKE_CUDA_ARCHITECTURES)
  _cuda_arch_auto_get_global(planned selection_${selection}_CMAKE_CUDA_ARCHITECTURES)
  if(NOT list STREQUAL "$CACHE{CMAKE_CUDA_ARCHITECTURES}" AND NOT list STREQUAL planned)
    _cuda_arch_auto_set_global("parent_list_${CMAKE_CURRENT_BINARY_DIR}" "${list}")
  endif()
endfunction()

# Sets these variables:
#   <prefix>_list      the list that takes precedence, or empty
#   <prefix>_source    the name of that list in messages
#   <prefix>_owner     its owner, as for _cuda_arch_auto_detect_cache_owner
#   <prefix>_replaced  the project's list that is replaced, or empty
function(_cuda_arch_auto_find_user_list prefix)
  get_directory_property(scope _CUDA_ARCH_AUTO_SCOPE)
  _cuda_arch_auto_get_global(parent_list "parent_list_${scope}")
  _cuda_arch_auto_get_global(owner cache_owner)
  _cuda_arch_auto_get_global(list cache_value)
  _cuda_arch_auto_get_global(applied_list selection_${_CUDA_ARCH_AUTO_APPLIED_SELECTION}_CMAKE_CUDA_ARCHITECTURES)
  _cuda_arch_auto_get_cache_help(help)
  set(source CMAKE_CUDA_ARCHITECTURES)
  set(current_list "${CMAKE_CUDA_ARCHITECTURES}")
  set(is_cmake_default FALSE)
  if(current_list STREQUAL "$CACHE{CMAKE_CUDA_ARCHITECTURES}" AND (owner STREQUAL "cmake" OR help STREQUAL
                                                                                             "CUDA architectures"))
    set(is_cmake_default TRUE)
  endif()

  set(toolchain_list "")
  if(CMAKE_TOOLCHAIN_FILE AND DEFINED CMAKE_SYSTEM_NAME AND NOT owner STREQUAL "user" AND NOT current_list STREQUAL ""
     AND NOT (is_cmake_default AND owner STREQUAL "cmake"))
    _cuda_arch_auto_get_toolchain_list(toolchain_list)
  endif()
  if(NOT parent_list STREQUAL "")
    set(list "${parent_list}")
    set(source "the parent project's CMAKE_CUDA_ARCHITECTURES")
    set(owner user)
  elseif(NOT toolchain_list STREQUAL "" AND NOT (owner STREQUAL "unknown" AND current_list STREQUAL list
                                                 AND NOT list STREQUAL toolchain_list))
    set(list "${toolchain_list}")
    set(source "the toolchain file's CMAKE_CUDA_ARCHITECTURES")
    set(owner user)
  elseif(NOT owner MATCHES "^(user|unknown|maybe_cmake)$")
    set(list "")
    set(owner "")
  endif()

  if(is_cmake_default OR current_list STREQUAL list OR current_list STREQUAL applied_list)
    set(current_list "")
  endif()
  if(NOT list AND NOT list STREQUAL "")
    set(list OFF)
  endif()
  set(${prefix}_list "${list}" PARENT_SCOPE)
  set(${prefix}_source "${source}" PARENT_SCOPE)
  set(${prefix}_owner "${owner}" PARENT_SCOPE)
  set(${prefix}_replaced "${current_list}" PARENT_SCOPE)
endfunction()
