// Combines an injected plan with the architectures that a project specifies.
#pragma once

#include "probe/plan/plan.h"

namespace cuda_arch {

/// Returns the plan for code that a project builds for `project_targets`. It retains their `a` and `f` targets, and has
/// no baseline target for a compute capability that the project lists only with a suffix: for an A100 and an RTX 5090,
/// `75;120a` becomes `80;120a`. An architecture-specific list is unchanged, and its plan has only the GPUs it supports.
Plan make_injected_plan(const Plan& plan, const ArchSet& project_targets);

/// Whether `project_targets` has a baseline target whose compute capability is not in `plan`. If so, the project did
/// not derive its list from the plan.
bool has_unplanned_target(const Plan& plan, const ArchSet& project_targets);

}  // namespace cuda_arch
