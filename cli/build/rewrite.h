// Rewrites an nvcc command line for a plan. These functions have no side effects.
#pragma once

#include "cli/build/nvcc_call.h"
#include "probe/plan/plan.h"

namespace cuda_arch {

enum class RewriteAction {
  Planned,         ///< The call received the plan's targets.
  Unchanged,       ///< The call has only `a` or `f` targets.
  SingleTarget,    ///< The call received one target, because its phase accepts no more.
  ProjectTargets,  ///< The source compiles only for the project's list, which starts at a higher compute capability.
};

/// Returns false for a query such as --version, and for the compile by which CMake detects nvcc's default architecture:
/// CMake caches that result in the build tree, so it must not reflect the plan.
bool needs_plan(const NvccCall& call);
/// Returns the targets in the call's original flags that `toolkit` supports.
ArchSet get_project_targets(const NvccCall& call, const Toolkit& toolkit);
/// Whether `call` stays unchanged because it has only `a` or `f` targets.
bool keeps_project_targets(const NvccCall& call);
/// True for -cubin, -ptx, -optix-ir and -ltoir.
bool takes_single_target(const NvccCall& call);

/// Returns the plan's targets, or one target if the phase accepts no more. The project's `a` and `f` targets remain if
/// they are compatible with a planned GPU. With `add_project_targets`, all of the project's targets remain.
ArchSet get_planned_targets(const NvccCall& call, const Plan& plan, bool add_project_targets);
/// Returns the targets for a second attempt after a compile for `failed_targets`: the project's list, and the plan's
/// targets for the newer GPUs that the list lacks. Empty unless that list starts at a higher compute capability.
ArchSet get_retry_targets(const NvccCall& call, const Plan& plan, const ArchSet& failed_targets);

/// Returns the command that builds `targets`, with the plan's compression flags.
NvccCommand rewrite_command(const NvccCall& call, const ArchSet& targets, const Plan& plan);

}  // namespace cuda_arch
