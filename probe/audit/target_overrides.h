// Architecture lists for the CMake targets that cannot use CMAKE_CUDA_ARCHITECTURES unchanged.
#pragma once

#include "probe/audit/audit.h"

namespace cuda_arch {

struct TargetOverride {
  ArchSet architectures;  ///< The new CUDA_ARCHITECTURES. Empty if the target needs no override.
  ArchSet ptx_by_flag;    ///< PTX targets to request with -gencode.
};

/// Whether the target emits a PTX, OptiX or cubin file, for which CMake accepts only one architecture.
bool requires_single_architecture(const OverridingTarget& overriding);
/// Adds a message to `audit` if no single architecture supports every planned GPU.
TargetOverride select_single_architecture(const OverridingTarget& overriding, const Plan& plan, AuditResult& audit);

/// With device LTO, CMake generates an invalid flag for a -virtual entry, so PTX is requested with -gencode instead.
TargetOverride make_device_lto_override(const Plan& plan);

/// Maps each library's name to the architectures of the targets outside the module's scope that link it. Their device
/// link fails if a separable library lacks one of these architectures.
std::map<std::string_view, ArchSet> collect_parent_targets(const ProjectFile& project, const Toolkit& toolkit);
/// Adds to the plan's images those of `parent_targets` that the toolkit and the minimum allow.
TargetOverride extend_plan(const Plan& plan, const ArchSet& parent_targets);

}  // namespace cuda_arch
