# All global state of the module, with the file that writes each item.
#
# A plan is the selected architecture list with the GPUs and the toolkit that it was computed for. A selection is one
# probe response: a plan, its result variables and the settings that produced it. Both are identified by an MD5 key.
#
# Global properties, accessed through the *_global functions below
#   root_directory       state.cmake: the directory that contains probe/
#   work_directory       state.cmake: the module's directory in the build tree
#   executable_suffix    state.cmake: the suffix of executables on the build machine
#   watchers_suspended   selection/, hooks/, inject/, targets/traversal.cmake: the module itself is reading the
#                        variables that it watches
#   parent_list_*        selection/user_list.cmake: for each directory that includes the module, its parent's list
#   cache_*              selection/cache_entry.cmake: the cached CMAKE_CUDA_ARCHITECTURES at the first include
#   toolchain_*          selection/toolchain_list.cmake: the toolchain file's list, and whether it was queried
#   compiler_records     selection/compiler.cmake: the records that describe the enabled CUDA compiler
#   selection_*          selection/storage.cmake: each selection's results and settings, by key;
#                        selection/plan.cmake: the selection key for each request
#   first_selection      selection/storage.cmake: the key of the first selection that has a compiler
#   plan_*               selection/storage.cmake: each plan's text and architectures, by key;
#                        selection/restriction.cmake: the result of each restriction
#   selected_*           cuda_arch_auto_select.cmake: the plan key for each list that the function returned
#   logged_*             messages.cmake: the messages that _cuda_arch_auto_log_once has logged
#   directory_*          targets/traversal.cmake: the binary directories to visit, indexed from 1; their count; and
#                        whether all are finalized
#   project_records      targets/project_file.cmake: the content of the project file
#   file_records         targets/project_file.cmake: the content of each configuration's file list
#   link_items           targets/project_file.cmake: the link items of all targets, as one string
#   declarations         targets/declarations.cmake, selection/storage.cmake: all exemptions and plan keys, as one
#                        string
#   has_exemptions       targets/declarations.cmake, cuda_arch_auto_select.cmake: a target is restricted or ignored
#   recorded_*           targets/imported.cmake: the aliases and link flags that have a record
#   has_audit_targets    targets/audit.cmake: a target may deviate from its plan
#   has_checked_targets  targets/check.cmake: a target has a post-link check
#   injected             inject/initialization.cmake: the module was injected
#   injected_*           inject/, hooks/find_cuda.cmake: whether any code uses the plan; the architecture-specific
#                        lists; whether the project has read CMAKE_CUDA_ARCHITECTURES; the replacement count
#   projects_*           inject/project_variables.cmake: the rows of projects.csv, the user's values, and the
#                        variables that were injected
#   host_compiler        programs/host_compiler.cmake: the command that compiles the module's programs
#   locked               programs/files.cmake: this configure holds the build tree's lock
#   watched_*            programs/files.cmake: the files in CMAKE_CONFIGURE_DEPENDS
#   copied_*             programs/compile.cmake: the copied sources of probe/ and verify/
#   program_*            programs/compile.cmake: the path of each program's executable
#   prebuilt_exit_code   programs/compile.cmake: the exit code of a trial run of the installed probe
#   response_*           programs/request.cmake: the cached response to each request
#   tests_*              tests/add.cmake: the calls of cuda_arch_auto_add_tests, indexed from 1, and their arguments;
#                        tests/gpu_tests.cmake: the cuda_arch_auto_gpu_test count, and the last call's directory
#   launch_*             tests/launch.cmake: the compiler command, and the executable for each plan
#   command_line_help_*  hooks/command_line_entry.cmake: the help string that -D writes for each cache entry
#   detection_*          hooks/compiler_detection.cmake: whether CMake is detecting the compiler, and the saved list
#   internal_read_*      hooks/new_targets.cmake: whether the next read of CMAKE_CUDA_ARCHITECTURES is by CMake
#                        itself, and whether the watchers that detect this are installed
#   find_cuda_*          hooks/find_cuda.cmake: whether cuda_select_nvcc_arch_flags is watched, and the compute
#                        capability that it is processing
#   flags_before_torch   hooks/torch.cmake: CMAKE_CUDA_FLAGS before find_package(Torch)
#
# Directory properties. Subdirectories inherit the first two.
#   _CUDA_ARCH_AUTO_SCOPE             selection/initialization.cmake: the binary directory of the nearest include
#   _CUDA_ARCH_AUTO_SELECTION         selection/: the key of the directory's selection, or `off`
#   _CUDA_ARCH_AUTO_VISIT_MODE        targets/traversal.cmake: `directory_end` or `configure_end`
#   _CUDA_ARCH_AUTO_DEFERRED_TARGETS  targets/imported.cmake: targets that were passed to a public function here
#   _CUDA_ARCH_AUTO_HAS_LAUNCH_TESTS  tests/add.cmake: this project's launch tests exist
#   _CUDA_ARCH_AUTO_HAS_GPU_TESTS     tests/gpu_tests.cmake: the directory has the script that sets test resources
#
# Target properties
#   _CUDA_ARCH_AUTO_DECLARATION  targets/declarations.cmake: IGNORE, or the key of the target's restricted plan
#   _CUDA_ARCH_AUTO_RECORDED     targets/imported.cmake: the imported target has a record
#   _CUDA_ARCH_AUTO_TESTED       tests/add.cmake: the target was listed in TARGETS
#   _CUDA_ARCH_AUTO_CHECK_KEY    targets/check.cmake, on cuda_arch_verify: a hash of `declarations`
#
# Variables, in addition to the public results
#   _CUDA_ARCH_AUTO_APPLIED_SELECTION  selection/results.cmake: the key of the selection whose results the scope has
#   _CUDA_ARCH_AUTO_ORIGINAL_*         hooks/find_cuda.cmake: FindCUDA's flags before injection
#   _CUDA_ARCH_AUTO_INJECTED_*         hooks/find_cuda.cmake: FindCUDA's flags after injection
#
# Cache entries, which later versions must still read
#   _CUDA_ARCH_AUTO_ENV_*      settings.cmake: a setting's last value in the environment
#   _CUDA_ARCH_AUTO_FED_*      inject/project_variables.cmake: the value last injected into a project's variable
#   _CUDA_ARCH_AUTO_SEEN       selection/storage.cmake: detected.tsv belongs to this cache
#   _CUDA_ARCH_AUTO_NVLINK     selection/compiler.cmake: the nvlink of clang's toolkit
#   _CUDA_ARCH_AUTO_DEFAULT, _CUDA_ARCH_AUTO_PROJECTS_ENTRY
#                              written by version 0.1.0; selection/cache_entry.cmake migrates them
#   CMAKE_CUDA_ARCHITECTURES   selection/cache_entry.cmake: the help string records the value's owner

# Sets `out` to the global `name`. An unset property yields an empty string, never the value of a cache entry with the
# same name as `out`.
function(_cuda_arch_auto_get_global out name)
  get_property(_cuda_arch_auto_value GLOBAL PROPERTY "_cuda_arch_auto_${name}")
  set(${out} "${_cuda_arch_auto_value}" PARENT_SCOPE)
endfunction()

function(_cuda_arch_auto_set_global name value)
  set_property(GLOBAL PROPERTY "_cuda_arch_auto_${name}" "${value}")
endfunction()

# Appends `text` to the global `name`. A property is extended in place, whereas a variable is copied on each append.
function(_cuda_arch_auto_append_global name text)
  set_property(GLOBAL APPEND_STRING PROPERTY "_cuda_arch_auto_${name}" "${text}")
endfunction()

# Increments the global `name`, and sets `out` to the new value.
function(_cuda_arch_auto_increment_global out name)
  _cuda_arch_auto_get_global(count ${name})
  math(EXPR count "0${count} + 1")
  _cuda_arch_auto_set_global(${name} ${count})
  set(${out} ${count} PARENT_SCOPE)
endfunction()

function(_cuda_arch_auto_initialize_state)
  get_filename_component(root_directory "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../.." ABSOLUTE)
  _cuda_arch_auto_set_global(root_directory "${root_directory}")
  _cuda_arch_auto_set_global(work_directory "${CMAKE_BINARY_DIR}/CMakeFiles/CudaArchAuto")
  if(CMAKE_HOST_WIN32)
    _cuda_arch_auto_set_global(executable_suffix .exe)
  endif()
  foreach(name _CUDA_ARCH_AUTO_SCOPE _CUDA_ARCH_AUTO_SELECTION)
    define_property(DIRECTORY PROPERTY ${name} INHERITED BRIEF_DOCS "Private" FULL_DOCS "Private to CudaArchAuto")
  endforeach()
endfunction()
_cuda_arch_auto_initialize_state()
