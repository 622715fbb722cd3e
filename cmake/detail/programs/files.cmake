# Reads and writes the module's files in the build tree.

# Blocks until any other configure of the same build tree has exited. A failure to lock is ignored, because some network
# file systems do not support locks.
function(_cuda_arch_auto_lock_build_tree)
  _cuda_arch_auto_get_global(is_locked locked)
  if(NOT is_locked)
    _cuda_arch_auto_get_global(work_directory work_directory)
    file(LOCK "${work_directory}/lock" GUARD PROCESS RESULT_VARIABLE ignored)
    _cuda_arch_auto_set_global(locked 1)
  endif()
endfunction()

# Sets `out` to the content of `path`, or to empty if the file does not exist.
function(_cuda_arch_auto_read_file out path)
  set(text "")
  if(EXISTS "${path}")
    file(READ "${path}" text)
  endif()
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

# Replaces `path` atomically, and only if its content differs from `text`, so that its dependents are not rebuilt.
function(_cuda_arch_auto_write_file path text)
  _cuda_arch_auto_read_file(old_text "${path}")
  if(NOT old_text STREQUAL text)
    file(WRITE "${path}.new" "${text}")
    _cuda_arch_auto_read_file(written_text "${path}.new")
    if(NOT written_text STREQUAL text)
      _cuda_arch_auto_log_diagnostic(FATAL_ERROR "cannot write ${path}.\n  Check that the disk has free space.")
    endif()
    file(RENAME "${path}.new" "${path}")
  endif()
endfunction()

# Makes the build tool re-run CMake when `path` is modified or deleted.
function(_cuda_arch_auto_add_configure_dependency path)
  # CMake 4.4 generates duplicate Ninja rules for a file that is listed under two equivalent paths.
  cmake_path(NORMAL_PATH path)
  string(MD5 key "${path}")
  _cuda_arch_auto_get_global(is_watched watched_${key})
  if(is_watched)
    return()
  endif()
  _cuda_arch_auto_set_global(watched_${key} TRUE)
  if(path MATCHES "[][]")
    # An unbalanced bracket would corrupt the list. A relative path omits the common prefix, and any bracket in it.
    file(RELATIVE_PATH path "${CMAKE_CURRENT_SOURCE_DIR}" "${path}")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
endfunction()
