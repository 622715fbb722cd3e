#include "cli/fixes/fix.h"

#include <format>
#include <map>

#include "cli/fixes/fix_kinds.h"

namespace cuda_arch {
namespace {

// Whether installing another build of PyTorch replaces `distribution`.
bool is_installed_with_torch(const Distribution& distribution) {
  return distribution.kind == Distribution::Pip &&
         (is_torch(distribution) || is_torch_companion(distribution) || is_nvidia_distribution(distribution));
}

// The main file of a distribution has a primary architecture set and, among those that do, the most fatbins.
bool is_more_representative(const FileReport& a, const FileReport& b) {
  return std::pair(a.has_primary_set, a.results[0].fatbins) > std::pair(b.has_primary_set, b.results[0].fatbins);
}

std::string format_driver_update(std::optional<CudaVersion> required_driver) {
  return required_driver
             ? std::format("update the NVIDIA driver to {} or newer", format_driver_release(*required_driver))
             : "update the NVIDIA driver";
}

// The last driver for Kepler supports CUDA 11. The last for Maxwell to Volta runs CUDA 12 code, and no CUDA 13 toolkit
// can target those GPUs.
bool can_update_driver(const Gpu& gpu, std::optional<CudaVersion> required_driver) {
  const std::optional<CudaVersion> last_cuda = get_last_cuda(gpu.cc);
  return !last_cuda || !required_driver || required_driver->major_version <= last_cuda->major_version;
}

/// Selects the fix for each file from the failures of all files.
class FixSelector {
 public:
  FixSelector(const Gpus& gpus, const FileReports& file_reports) : gpus_(gpus), failures_(gpus.size()) {
    for (const FileReport& file_report : file_reports) {
      if (file_report.results.empty() || file_report.distribution.kind == Distribution::None) continue;
      const FileReport*& main_file = main_files_[format_distribution(file_report.distribution)];
      if (main_file == nullptr || is_more_representative(file_report, *main_file)) main_file = &file_report;
    }
    for (const FileReport& file_report : file_reports) record_failures(file_report);
  }

  Fix select_fix(const FileReport& file_report, size_t gpu_index) const {
    const Verdict verdict = file_report.results[gpu_index].verdict;
    if (verdict == Verdict::Jit && is_rebuildable(file_report)) return make_rebuild_fix(file_report, gpus_);
    if (verdict != Verdict::Fails) return {};
    Fix fix = make_failure_fix(file_report, gpu_index);
    // A distribution has one paragraph. NVIDIA's libraries and files outside any distribution are grouped by their fix.
    const bool group_by_distribution =
        file_report.nvidia == nullptr && file_report.distribution.kind != Distribution::None;
    if (fix.cause.empty())
      fix.cause = group_by_distribution ? format_distribution(file_report.distribution) : format_fix(fix);
    return fix;
  }

 private:
  /// The failures of all files on one GPU.
  struct GpuFailures {
    bool torch_fails = false;
    bool torch_needs_driver = false;             ///< A driver update alone fixes PyTorch.
    std::optional<CudaVersion> required_driver;  ///< The oldest driver that fixes every failure that a driver can fix.
    bool only_torch_needs_driver = true;         ///< Only PyTorch and what it installs need `required_driver`.
  };

  // If the distribution's main file needs a newer driver too, its verdict decides: once that file is compatible, the
  // other files are optional.
  bool needs_only_driver_update(const FileReport& file_report, size_t gpu_index) const {
    const auto main_file = main_files_.find(format_distribution(file_report.distribution));
    const bool use_main_file = main_file != main_files_.end() && main_file->second->results[gpu_index].required_driver;
    const CompatibilityResult& result = (use_main_file ? *main_file->second : file_report).results[gpu_index];
    return file_report.results[gpu_index].required_driver && result.with_new_driver != Verdict::Fails;
  }

  void record_failures(const FileReport& file_report) {
    const Distribution& distribution = file_report.distribution;
    const bool is_torch_wheel = is_torch(distribution) && distribution.kind == Distribution::Pip;
    if (is_torch_wheel || (is_torch_companion(distribution) && distribution.kind == Distribution::Pip))
      torch_distributions_[distribution.name] = distribution;
    if (is_torch_wheel && file_report.host.processor == Host::Aarch64) torch_platform_ = Platform::Aarch64;
    for (size_t i = 0; i < file_report.results.size(); ++i) {
      const CompatibilityResult& result = file_report.results[i];
      if (result.verdict != Verdict::Fails) continue;
      GpuFailures& failures = failures_[i];
      failures.torch_fails |= is_torch_wheel;
      if (!needs_only_driver_update(file_report, i) ||
          (result.error == CudaError::NewPtx && is_rebuildable(file_report)))
        continue;
      failures.required_driver = std::max(failures.required_driver, result.required_driver);
      failures.only_torch_needs_driver &= is_installed_with_torch(distribution);
      failures.torch_needs_driver |= is_torch_wheel;
    }
  }

  Fix make_failure_fix(const FileReport& file_report, size_t gpu_index) const {
    const CompatibilityResult& result = file_report.results[gpu_index];
    const Distribution& distribution = file_report.distribution;
    const GpuFailures& failures = failures_[gpu_index];
    if (result.error == CudaError::None)
      return {"get this package's wheel for aarch64", "", format_distribution(distribution)};
    if (failures.torch_fails && is_installed_with_torch(distribution) &&
        (failures.only_torch_needs_driver || !failures.torch_needs_driver))
      return make_torch_fix(gpus_[gpu_index], failures);
    if (needs_only_driver_update(file_report, gpu_index) && can_update_driver(gpus_[gpu_index], result.required_driver))
      return make_driver_fix(file_report, gpu_index);
    if (is_torch_companion(distribution) && distribution.kind == Distribution::Pip && distribution.torch_cuda &&
        !distribution.version.ends_with("+" + format_torch_tag(*distribution.torch_cuda))) {
      return {"install the build that matches the installed PyTorch",
              format_torch_install_command({distribution}, {*distribution.torch_cuda, /*is_installed_release=*/true})};
    }
    if (is_rebuildable(file_report)) return make_rebuild_fix(file_report, gpus_);
    Gpus failing_gpus;
    for (size_t i = 0; i < gpus_.size(); ++i) {
      if (file_report.results[i].verdict == Verdict::Fails) failing_gpus.push_back(gpus_[i]);
    }
    return make_published_fix(file_report, failing_gpus);
  }

  Fix make_driver_fix(const FileReport& file_report, size_t gpu_index) const {
    const CompatibilityResult& result = file_report.results[gpu_index];
    const Gpu& gpu = gpus_[gpu_index];
    if (result.error == CudaError::NewPtx && is_rebuildable(file_report)) {
      Fix fix = make_rebuild_fix(file_report, gpus_);
      fix.description +=
          std::format(", which adds a cubin for {} (or {})", gpu.cc, format_driver_update(result.required_driver));
      return fix;
    }
    const std::string update = format_driver_update(failures_[gpu_index].required_driver);
    if (result.error == CudaError::NewPtx)
      return {std::format("use a build with cubins for {}, or {}", gpu.cc, update), {}, update};
    if (!gpu.driver.cuda) return {update, {}, update};
    const std::string toolkits = result.error == CudaError::InsufficientDriver
                                     ? std::format("any CUDA {}.x", gpu.driver.cuda->major_version)
                                     : std::format("CUDA {} or older", *gpu.driver.cuda);
    return {std::format("{}, or use builds made with {}", update, toolkits), {}, update};
  }

  Fix make_torch_fix(const Gpu& gpu, const GpuFailures& failures) const {
    std::vector<Distribution> distributions;
    for (const auto& [name, distribution] : torch_distributions_)
      distributions.insert(is_torch(distribution) ? distributions.begin() : distributions.end(), distribution);
    const Platform platform = is_only_on_arm(gpu.cc) ? Platform::Aarch64 : torch_platform_;
    std::optional<TorchBuild> build = find_torch_build(distributions[0], gpus_, platform);
    if (!build) build = find_torch_build(distributions[0], {gpu}, platform);
    const std::string update = format_driver_update(failures.required_driver);
    Fix fix;
    if (build) {
      fix = {std::format("install PyTorch's CUDA {} build, which replaces the NVIDIA packages{}", build->cuda,
                         failures.torch_needs_driver ? " (or " + update + ")" : ""),
             format_torch_install_command(distributions, *build)};
    } else if (failures.torch_needs_driver) {
      fix = {update};
    } else {
      fix = {std::format(
          "no current release of PyTorch supports {}{}{}; look for one that does, or build its "
          "repository through cuda-arch build{}",
          describe_gpu(gpu), platform == Platform::Aarch64 ? " on Arm" : "",
          gpu.driver.cuda ? " with " + describe_driver(gpu.driver) : "", format_toolkit_requirement({gpu}))};
    }
    fix.cause = fix.command.empty() ? fix.description : fix.command;
    return fix;
  }

  const Gpus& gpus_;
  std::vector<GpuFailures> failures_;                        ///< One for each GPU.
  std::map<std::string, Distribution> torch_distributions_;  ///< PyTorch and its companions, by name.
  std::map<std::string, const FileReport*> main_files_;      ///< By distribution.
  Platform torch_platform_ = Platform::X86_64;
};

}  // namespace

void add_fixes(const Gpus& gpus, FileReports& file_reports) {
  const FixSelector selector(gpus, file_reports);
  for (FileReport& file_report : file_reports) {
    for (size_t gpu_index = 0; gpu_index < file_report.results.size(); ++gpu_index)
      file_report.fixes.push_back(selector.select_fix(file_report, gpu_index));
  }
}

}  // namespace cuda_arch
