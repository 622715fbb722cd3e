# Identifies the CUDA compiler that a plan is computed for.

# Records the compiler after CUDA is enabled. A build tree has one CUDA compiler, whichever directory enabled it.
function(_cuda_arch_auto_record_compiler)
  _cuda_arch_auto_get_compiler_after_reset(compiler)
  set(records "")
  _cuda_arch_auto_add_record(records compiler "${compiler}")
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "Clang")
    # On later configures, an include before project() runs before CMake has set CMAKE_CUDA_DEVICE_LINKER.
    if(CMAKE_CUDA_DEVICE_LINKER)
      set(_CUDA_ARCH_AUTO_NVLINK "${CMAKE_CUDA_DEVICE_LINKER}" CACHE INTERNAL "The nvlink of clang's toolkit")
    endif()
    get_filename_component(bin_directory "${_CUDA_ARCH_AUTO_NVLINK}" DIRECTORY)
    _cuda_arch_auto_get_global(executable_suffix executable_suffix)
    _cuda_arch_auto_add_record(records ptxas "${bin_directory}/ptxas${executable_suffix}")
  endif()
  _cuda_arch_auto_set_global(compiler_records "${records}")
endfunction()

# Sets `out` to whether `compiler`, which CMake has not identified yet, is clang. Only clang implements
# -print-resource-dir.
function(_cuda_arch_auto_is_clang out compiler)
  execute_process(COMMAND ${compiler} -print-resource-dir RESULT_VARIABLE exit_code OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${exit_code}" 0 is_clang)
  set(${out} ${is_clang} PARENT_SCOPE)
endfunction()

# Sets `out` to the records for the enabled compiler or, failing that, for FindCUDA's nvcc, FindCUDAToolkit's nvcc or
# CMAKE_CUDA_COMPILER. If `out` is empty, the probe searches for nvcc.
function(_cuda_arch_auto_get_compiler_records out)
  _cuda_arch_auto_get_global(records compiler_records)
  foreach(name CUDA_NVCC_EXECUTABLE CUDAToolkit_NVCC_EXECUTABLE CMAKE_CUDA_COMPILER)
    if(records STREQUAL "" AND ${name})
      _cuda_arch_auto_is_clang(is_clang "${${name}}")
      if(NOT is_clang)
        _cuda_arch_auto_add_record(records compiler "${${name}}")
      endif()
    endif()
  endforeach()
  set(${out} "${records}" PARENT_SCOPE)
endfunction()

function(_cuda_arch_auto_report_missing_compiler variable)
  _cuda_arch_auto_log_diagnostic(
    FATAL_ERROR "${variable} requires a CUDA compiler, but no nvcc was found in CUDACXX, CUDA_HOME or PATH.
  Enable CUDA first, or specify a compiler: -DCMAKE_CUDA_COMPILER=<path>")
endfunction()
