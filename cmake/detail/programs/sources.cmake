# The sources of probe/ and verify/, for this project's build and for the module.
#
# The module compiles each group in one translation unit, so that headers are parsed once, and compiles the units of a
# program concurrently. Keep the compile times balanced: input_parsing against planning, and binary_analysis against
# the other groups of cuda-arch-verify.

function(_cuda_arch_auto_get_group_sources out group)
  set(input_parsing
      probe/base/file.cpp probe/base/records.cpp probe/base/text.cpp probe/cuda/architecture.cpp probe/cuda/gpu.cpp
      probe/cuda/version.cpp probe/gpu_list/catalog.cpp probe/gpu_list/cloud.cpp probe/gpu_list/fleet_file.cpp
      probe/gpu_list/gpu_list.cpp probe/gpu_list/edit_distance.cpp probe/gpu_list/product_name.cpp
      probe/plan/selection.cpp probe/plan/settings.cpp probe/plan/features.cpp)
  set(planning
      probe/base/error.cpp probe/cuda/toolkit.cpp probe/detect/compiler.cpp probe/detect/gpu_detection.cpp
      probe/plan/compression.cpp probe/plan/gpu_image.cpp probe/plan/user_list.cpp probe/plan/plan.cpp
      probe/plan/plan_format.cpp probe/plan/store_plan.cpp probe/plan/torch_list.cpp probe/programs/response.cpp
      probe/programs/probe.cpp)
  set(project_file probe/audit/project_file.cpp probe/plan/load_plan.cpp)
  set(audit probe/audit/audit.cpp probe/audit/flags.cpp probe/audit/inject.cpp probe/audit/target_overrides.cpp
            probe/plan/restriction.cpp probe/plan/project_format.cpp)
  set(binary_analysis
      verify/formats/archive.cpp
      verify/formats/binary.cpp
      verify/formats/coff.cpp
      verify/formats/cubin.cpp
      verify/formats/elf.cpp
      verify/formats/elf_file.cpp
      verify/formats/fatbin.cpp
      verify/formats/fatbin_entry.cpp
      verify/formats/nvidia.cpp
      verify/formats/ptx_text.cpp
      verify/formats/payload.cpp
      verify/formats/ptx.cpp
      verify/formats/reader.cpp
      verify/formats/fatbin_name.cpp
      verify/compatibility/code_evidence.cpp
      verify/compatibility/file_policy.cpp
      verify/compatibility/explanation.cpp
      verify/compatibility/arch_set_summary.cpp
      verify/compatibility/fatbin_status.cpp
      verify/compatibility/checker.cpp
      verify/compatibility/verdict.cpp)
  # Only the cuda-arch command uses this group.
  set(distribution_policy verify/compatibility/distribution_policy.cpp verify/compatibility/variant_name.cpp)
  set(link_line verify/link/library_resolver.cpp verify/link/link_line.cpp)
  set(link_check verify/link/configured_tree.cpp verify/link/link_inputs.cpp verify/post_link/first_party_check.cpp
                 verify/post_link/image_check.cpp verify/post_link/link_check.cpp)
  set(tests
      verify/ctest/gpu_allocation.cpp verify/ctest/gpu_test.cpp verify/ctest/gpu_test_run.cpp
      verify/ctest/image_test.cpp verify/ctest/launch_test.cpp verify/ctest/load_test.cpp verify/ctest/test_list.cpp
      verify/ctest/test_machine.cpp)
  set(${out} ${${group}} PARENT_SCOPE)
endfunction()

# Sets `out` to the sources of the groups in ARGN, each prefixed with `path_prefix`.
function(_cuda_arch_auto_get_sources out path_prefix)
  set(all_sources "")
  foreach(group IN LISTS ARGN)
    _cuda_arch_auto_get_group_sources(sources ${group})
    list(APPEND all_sources ${sources})
  endforeach()
  list(TRANSFORM all_sources PREPEND "${path_prefix}")
  set(${out} "${all_sources}" PARENT_SCOPE)
endfunction()
