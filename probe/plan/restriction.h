// Restricts a plan to the architectures that the code of one CMake target supports.
#pragma once

#include "probe/plan/plan.h"

namespace cuda_arch {

/// The keywords of cuda_arch_auto_target().
struct Restriction {
  std::optional<ComputeCapability> minimum{};
  ArchSet only{};               ///< As cubins.
  std::string_view features{};  ///< Empty to use the plan's AUTO_ARCH_FEATURES.
  ComputeCapability maximum = kFutureGpu;
};

/// Returns a plan without images if `restriction` excludes every planned GPU.
Plan restrict_plan(const Plan& plan, const Restriction& restriction);

/// Returns the target for a PTX or cubin file, or nothing if no single target of `kind` supports every planned GPU.
std::optional<ArchTarget> find_single_target(const Plan& plan, ImageKind kind);

}  // namespace cuda_arch
