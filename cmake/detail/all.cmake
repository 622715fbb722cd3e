# Defines all functions of the module. If a build contains several copies of the module, only the first is loaded. The
# other copies, which may be of another version, call its _cuda_arch_auto_start and _cuda_arch_auto_inject, so these two
# names must not change.
if(NOT COMMAND _cuda_arch_auto_start)
  foreach(
    _cuda_arch_auto_file IN
    ITEMS state
          messages
          settings
          selection/cache_entry
          selection/storage
          selection/compiler
          selection/restriction
          selection/user_list
          selection/plan
          selection/results
          selection/initialization
          selection/toolchain_list
          hooks/cache_reset
          hooks/command_line_entry
          hooks/compiler_detection
          hooks/find_cuda
          hooks/new_targets
          hooks/torch
          inject/list_variable
          inject/project_variables
          inject/initialization
          inject/targets
          programs/request
          programs/compile
          programs/commands
          programs/files
          programs/host_compiler
          programs/msvc
          programs/sources
          targets/audit
          targets/check
          targets/declarations
          targets/project_file
          targets/flags
          targets/imported
          targets/traversal
          tests/add
          tests/gpu_tests
          tests/launch
          ../cuda_arch_auto_add_tests
          ../cuda_arch_auto_gpu_test
          ../cuda_arch_auto_select
          ../cuda_arch_auto_target)
    include("${CMAKE_CURRENT_LIST_DIR}/${_cuda_arch_auto_file}.cmake")
  endforeach()
endif()
