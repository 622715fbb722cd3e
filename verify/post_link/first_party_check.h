// Checks first-party code under `Policy::Strict`: every fatbin is compatible with every planned GPU. It must also have
// the planned PTX.
#pragma once

#include "verify/compatibility/checker.h"
#include "verify/post_link/image_check.h"

namespace cuda_arch {

/// Whether `fatbin` has everything that `plan` requires.
bool is_as_planned(const CompatibilityChecker& checker, const Fatbin& fatbin, const Plan& plan);
/// Reports what a fatbin that is not as planned lacks. `file` names its file in the message.
void report_first_party_fatbin(std::string_view file, const CompatibilityChecker& checker, const Fatbin& fatbin,
                               const Plan& plan, ImageReport& report);

}  // namespace cuda_arch
