// The audit: the configure-time check for CMake targets that will certainly fail to compile, or certainly lack an image
// for a planned GPU. The post-link check covers the uncertain cases.
#pragma once

#include "probe/audit/project_file.h"
#include "probe/base/message_list.h"

namespace cuda_arch {

/// A CMake target whose architectures, flags or output kind may override the plan.
struct OverridingTarget {
  Target target;
  std::string_view flags;      ///< The compile flags of the target and of its directory.
  bool uses_plan = false;      ///< Its architectures came from the plan.
  bool compiles_cuda = false;  ///< True only if this is certain.
  bool sources_add_images = false;
  bool emits_ptx = false;
  bool emits_optix = false;
  bool emits_cubin = false;
  bool separable = false;
  bool device_lto = false;
};
std::vector<OverridingTarget> read_overriding_targets(const ProjectFile& project);

struct AuditResult {
  MessageList errors;
  MessageList warnings;
};

/// Checks `overriding` against `plan`, which is the target's plan after any restriction. Adds messages to `audit`.
void audit_target(const ProjectFile& project, const OverridingTarget& overriding, const Plan& plan, AuditResult& audit);

}  // namespace cuda_arch
