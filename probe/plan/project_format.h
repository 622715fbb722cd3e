// The formats of other projects' architecture variables: see probe/data/projects.csv.
#pragma once

#include "probe/plan/plan.h"

namespace cuda_arch {

/// Returns an empty string for a plan without images. Throws if `format` is unknown or cannot represent the plan.
std::string format_for_project(const Plan& plan, std::string_view format);
/// Returns "Kokkos_ARCH_AMPERE86". Throws if the plan has several compute capabilities, or an unknown one.
std::string format_kokkos_option(const Plan& plan);

}  // namespace cuda_arch
