// Selects the target for one GPU, or explains why there is none. Only `Plan::toolkit` and `Plan::settings` are read.
#pragma once

#include "probe/plan/plan.h"

namespace cuda_arch {

/// Returns true if `minimum` is empty. Both numbers of a renumbered chip count as equal.
bool meets_minimum(ComputeCapability cc, std::optional<ComputeCapability> minimum);
/// Returns the suffix in the list item of `gpu`, else the one that `features` requires, else 0.
char get_requested_suffix(const Gpu& gpu, const Features& features);
/// Returns the `a` or `f` form of the cubin `baseline` if AUTO_ARCH_FEATURES requires it, or prefers it and the toolkit
/// supports it. Otherwise returns `baseline`.
ArchTarget apply_features(const Plan& plan, ArchTarget baseline, ComputeCapability gpu);
/// Returns the baseline PTX of the highest architecture in `planned` whose PTX is compatible with `cc`, if any.
std::optional<ArchTarget> find_ptx_fallback(const ArchSet& planned, ComputeCapability cc, const Features& features);
/// Returns the cubin for the GPU's compute capability, else the highest compatible cubin, else the highest compatible
/// PTX, else nothing.
std::optional<ArchTarget> select_target(const Plan& plan, const Gpu& gpu);

/// Returns a suggested fix. It names `first_cuda` if that version is newer than the plan's toolkit.
std::string suggest_newer_toolkit(const Plan& plan, std::optional<CudaVersion> first_cuda);
/// Returns the error message for a GPU that is below the minimum, or for which `select_target` returns nothing.
std::string explain_unsupported_gpu(const Plan& plan, const Gpu& gpu);
/// Returns an error message if the driver of `gpu` cannot run `image`, and otherwise an empty string.
std::string explain_driver_incompatibility(const Plan& plan, const Gpu& gpu, ArchTarget image);

}  // namespace cuda_arch
