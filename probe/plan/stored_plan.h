// A serialized plan, for the programs that run after the probe. Each line is a keyword and its fields, separated by
// tabs:
//   toolkit VERSION TARGETS COMPILER
//   images LIST
//   trait NAME
//   setting NAME VALUE
//   gpu ARCH_SPEC ORIGIN DRIVER NAME
// Each configure regenerates it, so the format need not be stable between releases.
#pragma once

#include "probe/plan/plan.h"

namespace cuda_arch {

struct GpuOriginName {
  GpuOrigin origin;
  const char* name;
};
/// The values of the field ORIGIN.
constexpr GpuOriginName kGpuOriginNames[] = {
    {GpuOrigin::Detected, "detected"}, {GpuOrigin::Named, "named"},       {GpuOrigin::Group, "group"},
    {GpuOrigin::All, "all"},           {GpuOrigin::Portable, "portable"}, {GpuOrigin::Major, "all-major"},
    {GpuOrigin::Listed, "listed"},
};

std::string serialize_plan(const Plan& plan);
/// Throws if `text` has no toolkit targets. Defined in a separate file, because the probe does not call it.
Plan deserialize_plan(std::string_view text);

}  // namespace cuda_arch
