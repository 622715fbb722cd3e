#include "cli/scan/file_support.h"

#include "cli/scan/decompress.h"

namespace cuda_arch {
namespace {

// Returns the stored size of the image that the driver selects for `cc`, or 0 if none is compatible.
uint64_t get_selected_image_size(const Fatbin& fatbin, ComputeCapability cc) {
  const std::optional<ArchTarget> best = find_best_target(get_fatbin_targets(fatbin), cc);
  for (const FatbinEntry& entry : fatbin.entries) {
    if (entry.image == best) return entry.stored_size;
  }
  return 0;
}

}  // namespace

Gpus list_all_capabilities() {
  Gpus gpus;
  for (const Architecture& architecture : kArchitectures) {
    if (architecture.cc == get_current_capability(architecture.cc)) gpus.push_back({"", architecture.cc});
  }
  return gpus;
}

std::vector<ComputeCapability> find_supported_capabilities(CompatibilityChecker& checker, Policy policy) {
  std::vector<ComputeCapability> supported;
  for (const Gpu& gpu : list_all_capabilities()) {
    if (!is_jetson(gpu.cc) &&
        is_usable(checker.check(gpu, policy, CompatibilityChecker::Wording::WithoutNames).verdict))
      supported.push_back(gpu.cc);
  }
  return supported;
}

GpuRequirements get_gpu_requirements(CompatibilityChecker& checker, const Gpu& gpu, Policy policy) {
  GpuRequirements requirements;
  Gpu candidate = gpu;
  // Starts at the first driver that supports the GPU and the toolkit. Each failure gives the next driver to check. An
  // empty optional compares less than any version.
  auto required = std::max(get_first_cuda(gpu.cc), checker.get_toolkit_version().transform(get_minimum_driver));
  while (required > requirements.driver) {
    requirements.driver = candidate.driver.cuda = required;
    required = checker.check(candidate, policy, CompatibilityChecker::Wording::WithoutNames).required_driver;
  }
  for (const Fatbin* fatbin : checker.fatbins()) requirements.bytes += get_selected_image_size(*fatbin, gpu.cc);
  return requirements;
}

KernelSupport get_kernel_support(const CompatibilityChecker& checker, const Gpus& gpus) {
  KernelSupport support;
  for (const Fatbin* fatbin : checker.fatbins()) {
    GpuMask loadable;
    for (size_t i = 0; i < gpus.size(); ++i)
      loadable.set(i, !is_load_failure(checker.get_fatbin_status(*fatbin, gpus[i])));
    const auto names = list_all_kernels(checker.binary(), *fatbin, decompress_image);
    support.is_complete = support.is_complete && names;
    for (const std::string& name : names.value_or(std::vector<std::string>())) support.by_name[name] |= loadable;
  }
  return support;
}

}  // namespace cuda_arch
