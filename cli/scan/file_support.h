// The GPUs and drivers that one file supports.
#pragma once

#include "cli/scan/file_report.h"

namespace cuda_arch {

/// Returns one GPU for each known chip, under its current compute capability.
Gpus list_all_capabilities();
/// Returns the compute capabilities of the discrete GPUs on which the file is usable, in ascending order.
std::vector<ComputeCapability> find_supported_capabilities(CompatibilityChecker& checker, Policy policy);
/// The file must not fail on `gpu`.
GpuRequirements get_gpu_requirements(CompatibilityChecker& checker, const Gpu& gpu, Policy policy);
/// `gpus` has at most 64 items.
KernelSupport get_kernel_support(const CompatibilityChecker& checker, const Gpus& gpus);

}  // namespace cuda_arch
