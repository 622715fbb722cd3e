#include "cli/scan/distribution_support.h"

#include <map>
#include <tuple>

#include "verify/compatibility/variant_name.h"

namespace cuda_arch {
namespace {

using FileReportPointers = std::vector<const FileReport*>;

std::string get_release_key(const FileReport& file) {
  const std::string_view name = file.location.name();
  return normalize_distribution_name(file.distribution.kind != Distribution::None
                                         ? std::string_view(file.distribution.name)
                                         : name.substr(0, name.find('.')));
}

GpuSupport summarize_gpu_support(const FileReportPointers& files, size_t gpu_index, ComputeCapability cc) {
  GpuSupport support{.cc = cc, .index = gpu_index};
  // Among the variants of a library, the one that requires the oldest driver is sufficient.
  std::map<std::string, GpuRequirements> requirements_by_library;
  for (const FileReport* file : files) {
    const CompatibilityResult& result = file->results[gpu_index];
    support.verdict = get_worse_verdict(support.verdict, result.verdict);
    support.compatible_fatbin_count += result.fatbins - result.missing;
    support.missing_fatbin_count += result.missing;
    const GpuRequirements& requirements = file->requirements[gpu_index];
    if (!requirements.driver) continue;
    const std::string untagged_path = remove_variant_tags(file->location.path());
    GpuRequirements& minimum = requirements_by_library[untagged_path.empty() ? file->location.path() : untagged_path];
    if (!minimum.driver || requirements.driver < minimum.driver) minimum = requirements;
  }
  if (support.verdict == Verdict::Fails) return support;
  for (const auto& [library, requirements] : requirements_by_library) {
    support.requirements.driver = std::max(support.requirements.driver, requirements.driver);
    support.requirements.bytes += requirements.bytes;
  }
  return support;
}

// Returns the text after the `count`th `separator`, or an empty string.
std::string get_text_after(std::string_view text, std::string_view separator, int count) {
  while (count-- > 0) consume_token(text, separator);
  return std::string(text);
}

// Returns a description of the code that `baseline` can load on a GPU and `current` cannot, or an empty string.
std::string find_lost_code(const DistributionSupport& baseline, const GpuSupport& old,
                           const DistributionSupport& current, const GpuSupport& gpu) {
  for (const auto& [name, loadable] : current.kernels.by_name) {
    const auto previous = baseline.kernels.by_name.find(name);
    if (!loadable[gpu.index] && previous != baseline.kernels.by_name.end() && previous->second[old.index])
      return "kernel " + sanitize_for_terminal(name);
  }
  // The kernel names of a large archive member are not retained, so its fatbins are counted instead.
  const bool has_all_names = baseline.kernels.is_complete && current.kernels.is_complete;
  const bool is_shifted =
      gpu.compatible_fatbin_count < old.compatible_fatbin_count && gpu.missing_fatbin_count > old.missing_fatbin_count;
  return !has_all_names && is_shifted ? "some of its fatbins" : "";
}

std::vector<std::string> find_distribution_losses(const DistributionSupport& baseline,
                                                  const DistributionSupport& current) {
  std::string dropped_gpus;
  std::map<std::string, std::string> gpus_by_lost_code;
  std::map<std::pair<std::string, std::string>, std::string> gpus_by_branch_change;
  for (const GpuSupport& old : baseline.gpus) {
    if (!is_supported(old)) continue;
    const auto gpu = std::ranges::find_if(current.gpus, [&old](const GpuSupport& other) { return other.cc == old.cc; });
    if (gpu == current.gpus.end() || !is_supported(*gpu)) {
      append_list_item(dropped_gpus, ", ", {format_version(old.cc)});
    } else if (const std::string code = find_lost_code(baseline, old, current, *gpu); !code.empty()) {
      append_list_item(gpus_by_lost_code[code], ", ", {format_version(old.cc)});
    } else if (gpu->requirements.driver > old.requirements.driver &&
               format_driver_branch(*gpu) != format_driver_branch(old)) {
      append_list_item(gpus_by_branch_change[{format_driver_branch(*gpu), format_driver_branch(old)}], ", ",
                       {format_version(old.cc)});
    }
  }
  std::vector<std::string> losses;
  if (!dropped_gpus.empty()) losses.push_back(std::format("{} no longer supports {}", current.name, dropped_gpus));
  for (const auto& [code, gpus] : gpus_by_lost_code)
    losses.push_back(std::format("{} no longer has {} for {}", current.name, code, gpus));
  for (const auto& [branches, gpus] : gpus_by_branch_change)
    losses.push_back(std::format("{} requires driver {} on {} (previously {})", current.name, branches.first, gpus,
                                 branches.second));
  return losses;
}

}  // namespace

std::string format_driver_branch(const GpuSupport& gpu) {
  const std::string release = format_driver_release(gpu.requirements.driver.value_or(CudaVersion()));
  return release.substr(0, release.find(" ("));
}

std::vector<DistributionSupport> summarize_support(const FileReports& file_reports, const Gpus& gpus) {
  // One distribution may occur twice, for two platforms or from two wheels.
  std::map<std::pair<std::string, Location>, FileReportPointers> distributions;
  for (const FileReport& file : file_reports) {
    if (file.state != FileState::Checked) continue;
    const bool is_unowned = file.distribution.kind == Distribution::None;
    distributions[{is_unowned ? sanitize_for_terminal(format_location(file.location))
                              : format_distribution(file.distribution),
                   get_root_location(file.location)}]
        .push_back(&file);
  }
  std::vector<DistributionSupport> summaries;
  for (const auto& [identity, files] : distributions) {
    const auto host_file =
        std::ranges::find_if(files, [](const FileReport* file) { return file->host.processor != Host::Unknown; });
    const Host host = host_file != files.end() ? (*host_file)->host : Host();
    DistributionSupport& support = summaries.emplace_back(
        DistributionSupport{identity.first, get_release_key(*files[0]), format_platform(host), {}});
    support.local_version = get_text_after(files[0]->distribution.version, "+", 1);
    if (is_in_wheel(files[0]->location)) support.wheel_tags = get_text_after(identity.second.name(), "-", 2);
    for (const FileReport* file : files) {
      if (!file->kernel_support) continue;
      support.kernels.is_complete = support.kernels.is_complete && file->kernel_support->is_complete;
      for (const auto& [name, loadable] : file->kernel_support->by_name) support.kernels.by_name[name] |= loadable;
    }
    for (size_t i = 0; i < gpus.size(); ++i) {
      if (host.processor != Host::X86_64 || !is_only_on_arm(gpus[i].cc))
        support.gpus.push_back(summarize_gpu_support(files, i, gpus[i].cc));
    }
  }
  return summaries;
}

std::vector<std::string> find_support_losses(const std::vector<DistributionSupport>& baseline,
                                             const std::vector<DistributionSupport>& current) {
  std::multimap<std::pair<std::string, std::string>, const DistributionSupport*> by_key;
  for (const DistributionSupport& support : current) by_key.emplace(std::pair(support.key, support.platform), &support);
  std::vector<std::string> lines;
  for (const DistributionSupport& old : baseline) {
    auto [first, end] = by_key.equal_range({old.key, old.platform});
    // Two single files are compared regardless of their names.
    if (first == end && baseline.size() == 1 && current.size() == 1 && old.platform == current[0].platform) {
      first = by_key.begin();
      end = by_key.end();
    }
    if (first == end)
      lines.push_back(std::format("{}{}{} was removed", old.name, old.platform.empty() ? "" : " for ", old.platform));
    // Among several builds of one distribution, the same variant is compared. Among equals, the one with the fewest
    // losses is reported.
    std::vector<std::string> fewest_losses;
    std::tuple<bool, bool, size_t> best_rank;
    for (auto match = first; match != end; ++match) {
      const DistributionSupport& candidate = *match->second;
      std::vector<std::string> losses = find_distribution_losses(old, candidate);
      const std::tuple rank(candidate.local_version != old.local_version, candidate.wheel_tags != old.wheel_tags,
                            losses.size());
      if (match != first && rank >= best_rank) continue;
      best_rank = rank;
      fewest_losses = std::move(losses);
    }
    lines.append_range(fewest_losses);
  }
  return lines;
}

}  // namespace cuda_arch
