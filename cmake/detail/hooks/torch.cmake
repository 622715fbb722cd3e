# find_package(Torch) sets CMAKE_CUDA_ARCHITECTURES to OFF and appends flags derived from TORCH_CUDA_ARCH_LIST. That
# list cannot express every plan, and the flags would also apply to restricted targets, so the module reverts both
# changes.

function(_cuda_arch_auto_watch_torch)
  variable_watch(CMAKE_DISABLE_FIND_PACKAGE_Torch _cuda_arch_auto_save_flags_before_torch)
  variable_watch(Torch_FOUND _cuda_arch_auto_handle_torch_found)
endfunction()

# Sets `out` to the user's TORCH_CUDA_ARCH_LIST from the cache or the environment.
function(_cuda_arch_auto_get_user_torch_list out)
  unset(TORCH_CUDA_ARCH_LIST)
  _cuda_arch_auto_get_setting(value TORCH_CUDA_ARCH_LIST "")
  set(${out} "${value}" PARENT_SCOPE)
endfunction()

# find_package reads CMAKE_DISABLE_FIND_PACKAGE_Torch before it loads the package, so the current flags include none of
# Torch's.
function(_cuda_arch_auto_save_flags_before_torch)
  _cuda_arch_auto_set_global(flags_before_torch "${CMAKE_CUDA_FLAGS}")
endfunction()

function(_cuda_arch_auto_handle_torch_found variable access value file stack)
  if(access STREQUAL "MODIFIED_ACCESS" AND value)
    _cuda_arch_auto_set_global(watchers_suspended 1)
    _cuda_arch_auto_revert_torch_changes()
    _cuda_arch_auto_set_global(watchers_suspended 0)
  endif()
endfunction()

# Sets `out` to CMAKE_CUDA_FLAGS without Torch's architecture flags. If those flags came from the user's
# TORCH_CUDA_ARCH_LIST, their architectures become the selection.
function(_cuda_arch_auto_strip_torch_flags out)
  _cuda_arch_auto_get_global(original_flags flags_before_torch)
  string(FIND "${CMAKE_CUDA_FLAGS}" "${original_flags}" index)
  if(NOT index EQUAL 0)
    set(original_flags "")
  endif()
  string(LENGTH "${original_flags}" length)
  string(SUBSTRING "${CMAKE_CUDA_FLAGS}" ${length} -1 added_flags)
  _cuda_arch_auto_strip_flags(flags "${added_flags}" ALL)
  _cuda_arch_auto_get_user_torch_list(user_list)
  if(NOT user_list STREQUAL "" AND NOT flags_list STREQUAL "")
    # Torch has already converted the names and numbers in the user's list to flags.
    _cuda_arch_auto_select_architectures(plan "${flags_list}" TORCH_CUDA_ARCH_LIST)
  endif()
  set(${out} "${original_flags}${flags_text}" PARENT_SCOPE)
endfunction()

# Sets CMAKE_CUDA_FLAGS and the result variables in the parent scope of the calling function.
macro(_cuda_arch_auto_revert_torch_changes)
  get_directory_property(_selection _CUDA_ARCH_AUTO_SELECTION)
  _cuda_arch_auto_get_global(_planned selection_${_selection}_CMAKE_CUDA_ARCHITECTURES)
  if(_planned)
    _cuda_arch_auto_strip_torch_flags(_flags)
    set(CMAKE_CUDA_FLAGS "${_flags}" PARENT_SCOPE)
    _cuda_arch_auto_apply_results()
  endif()
endmacro()
