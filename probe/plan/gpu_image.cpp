#include "probe/plan/gpu_image.h"

namespace cuda_arch {
namespace {

// Returns "CUDA 12.9 or older: --nvcc <cuda-12.9>/bin/nvcc".
std::string format_toolkit_suggestion(const Plan& plan, CudaVersion cuda, std::string_view direction) {
  const std::string version = format_version(cuda);
  const char* option = plan.settings.caller == Caller::CMake ? "-DCMAKE_CUDA_COMPILER=" : "--nvcc ";
  return str_cat({"CUDA ", version, direction, ": ", option, "<cuda-", version, ">/bin/nvcc"});
}

std::string format_gpu_error(const Plan& plan, const Gpu& gpu, StrCatArgs cause, std::string_view fix) {
  std::string message = str_cat({"CUDA ", format_toolkit_version(plan.toolkit), " cannot build for ", describe_gpu(gpu),
                                 ": ", str_cat(cause), "."});
  if (!plan.toolkit.compiler.empty()) str_append(message, {"\n  compiler: ", plan.toolkit.compiler});
  return str_cat({message, "\n  driver: ", gpu.driver.text.empty() ? "not given" : describe_driver(gpu.driver), "\n  ",
                  fix, "\n  or build for other GPUs: ", format_setting_option(plan.settings, "AUTO_ARCH_GPUS"),
                  "portable"});
}

std::string format_old_driver_error(const Plan& plan, const Gpu& gpu, CudaVersion required, std::string_view subject) {
  std::string fix = str_cat({"Update the driver to ", format_driver_release(required), " or newer"});
  if (gpu.driver.cuda) str_append(fix, {"\n  or use ", format_toolkit_suggestion(plan, *gpu.driver.cuda, " or older")});
  return format_gpu_error(plan, gpu, {describe_driver(gpu.driver), " is too old for ", subject}, fix);
}

// Returns a target of `kind` for each compute capability of the toolkit that meets the minimum. The target is baseline
// unless AUTO_ARCH_FEATURES requires a suffix.
ArchSet get_allowed_targets(const Plan& plan, ImageKind kind) {
  ArchSet allowed;
  for (const ArchTarget target : plan.toolkit.targets) {
    if (target.suffix != get_required_suffix(plan.settings.features, target.cc)) continue;
    if (meets_minimum(target.cc, plan.settings.minimum)) insert_target(allowed, {target.cc, target.suffix, kind});
  }
  return allowed;
}

}  // namespace

bool meets_minimum(ComputeCapability cc, std::optional<ComputeCapability> minimum) {
  return !minimum || cc >= *minimum || is_same_chip(cc, *minimum);
}

char get_requested_suffix(const Gpu& gpu, const Features& features) {
  return gpu.requested.suffix != 0 ? gpu.requested.suffix : get_required_suffix(features, gpu.cc);
}

ArchTarget apply_features(const Plan& plan, ArchTarget baseline, ComputeCapability gpu) {
  const Features& features = plan.settings.features;
  if (const char suffix = get_required_suffix(features, baseline.cc)) return {baseline.cc, suffix};
  const ArchTarget specific{baseline.cc, 'a'};
  const ArchTarget family{baseline.cc, 'f'};
  const bool prefers_specific = features.preference == Preference::Specific && is_same_chip(baseline.cc, gpu);
  if (prefers_specific && can_build(plan.toolkit, specific)) return specific;
  return features.preference != Preference::Baseline && can_build(plan.toolkit, family) ? family : baseline;
}

std::optional<ArchTarget> find_ptx_fallback(const ArchSet& planned, ComputeCapability cc, const Features& features) {
  ArchSet candidates;
  for (const ArchTarget image : planned) {
    if (get_required_suffix(features, image.cc) == 0) insert_target(candidates, {image.cc, 0, ImageKind::Ptx});
  }
  return find_best_target(candidates, cc);
}

std::optional<ArchTarget> select_target(const Plan& plan, const Gpu& gpu) {
  const ComputeCapability cc = get_toolkit_capability(plan.toolkit, gpu.cc);
  const ImageKind kind = gpu.requested.ptx && !gpu.requested.cubin ? ImageKind::Ptx : ImageKind::Cubin;
  if (gpu.requested.suffix != 0) {
    const ArchTarget requested{cc, gpu.requested.suffix, kind};
    if (!can_build(plan.toolkit, requested)) return std::nullopt;
    return requested;
  }
  const std::optional<ArchTarget> cubin =
      find_best_target(get_allowed_targets(plan, ImageKind::Cubin), cc, gpu.driver.cuda);
  if (cubin && kind == ImageKind::Cubin) return apply_features(plan, *cubin, cc);
  if (gpu.requested.cubin && !gpu.requested.ptx) return std::nullopt;
  return find_best_target(get_allowed_targets(plan, ImageKind::Ptx), cc, gpu.driver.cuda);
}

std::string suggest_newer_toolkit(const Plan& plan, std::optional<CudaVersion> first_cuda) {
  if (first_cuda && (!plan.toolkit.version || *first_cuda > *plan.toolkit.version)) {
    return str_cat({"Use ", format_toolkit_suggestion(plan, *first_cuda, " or newer")});
  }
  return plan.toolkit.clang ? "Use a newer clang, or nvcc" : "Use a newer CUDA toolkit";
}

std::string explain_unsupported_gpu(const Plan& plan, const Gpu& gpu) {
  const std::optional<ComputeCapability> minimum = plan.settings.minimum;
  if (minimum && !meets_minimum(gpu.cc, minimum)) {
    return format_gpu_error(plan, gpu, {"this project's minimum is ", format_version(*minimum)}, "Use a newer GPU");
  }
  const ComputeCapability oldest = plan.toolkit.targets[0].cc;
  if (gpu.cc < oldest) {
    const std::optional<CudaVersion> last_cuda = get_last_cuda(gpu.cc);
    return format_gpu_error(plan, gpu, {"its oldest target is ", format_version(oldest)},
                            last_cuda ? str_cat({"Use ", format_toolkit_suggestion(plan, *last_cuda, " or older")})
                                      : "Use an older CUDA toolkit");
  }
  const char suffix = get_requested_suffix(gpu, plan.settings.features);
  const std::optional<CudaVersion> first_with_gpu = get_first_cuda(gpu.cc);
  const std::optional<CudaVersion> first_with_suffix = get_first_cuda_with_suffix(suffix);
  // An empty optional compares less than any version, so this selects the later of the known versions.
  const std::optional<CudaVersion> first_cuda = first_with_gpu > first_with_suffix ? first_with_gpu : first_with_suffix;
  return format_gpu_error(plan, gpu, {"it has no target ", format_nvcc_target({gpu.cc, suffix})},
                          suggest_newer_toolkit(plan, first_cuda));
}

std::string explain_driver_incompatibility(const Plan& plan, const Gpu& gpu, ArchTarget image) {
  if (!plan.toolkit.version) return {};
  const CudaVersion cuda = *plan.toolkit.version;
  if (!driver_supports_toolkit(gpu.driver.cuda, cuda)) {
    return format_old_driver_error(plan, gpu, get_minimum_driver(cuda), "this toolkit's runtime (error 35)");
  }
  const PtxVersion ptx = get_ptx_version(cuda);
  if (image.kind == ImageKind::Ptx && !driver_supports_ptx(gpu.driver.cuda, ptx)) {
    return format_old_driver_error(plan, gpu, get_first_cuda_for_ptx(ptx),
                                   "the PTX that this GPU depends on (error 222)");
  }
  return {};
}

}  // namespace cuda_arch
