#include "cli/scan/distribution_context.h"

#include <map>
#include <ranges>
#include <set>

#include "cli/distributions/kernel_caches.h"
#include "cli/distributions/ownership.h"
#include "cli/util/file_names.h"

namespace cuda_arch {

void assign_distributions(const MetadataFiles& metadata_files, FileReports& file_reports) {
  std::vector<Distribution> owners = find_owners(
      metadata_files, file_reports | std::views::transform(&FileReport::location) | std::ranges::to<std::vector>());
  for (size_t i = 0; i < owners.size(); ++i) file_reports[i].distribution = std::move(owners[i]);
  // One published wheel in nine, such as vLLM and torchvision, has the linux_* tag of a local build in its WHEEL file.
  // A primary architecture set, which covers many GPUs, identifies these wheels as published.
  std::set<std::string> published_names;
  for (const FileReport& file_report : file_reports) {
    if (file_report.has_primary_set || is_torch(file_report.distribution) ||
        is_torch_companion(file_report.distribution))
      published_names.insert(file_report.distribution.name);
  }
  for (FileReport& file_report : file_reports) {
    if (file_report.distribution.kind == Distribution::Built && published_names.contains(file_report.distribution.name))
      file_report.distribution.kind = Distribution::Pip;
  }
}

std::vector<DistributionFile> make_distribution_files(FileReports& file_reports, const MetadataFiles& metadata_files) {
  std::map<Location, CudaVersion> compat_drivers;
  for (const MetadataFile& metadata : metadata_files) {
    if (const auto version = get_compat_driver_version(metadata.location)) {
      CudaVersion& newest = compat_drivers[get_root_location(metadata.location)];
      newest = std::max(newest, *version);
    }
  }
  const KernelCaches caches(metadata_files);
  std::vector<DistributionFile> distribution_files;
  for (FileReport& file_report : file_reports) {
    if (file_report.results.empty()) continue;
    const Location root = get_root_location(file_report.location);
    DistributionFile distribution_file{&file_report, file_report.location.path()};
    if (!file_report.named && file_report.distribution.kind != Distribution::None) {
      distribution_file.distribution =
          std::format("{}\n{}", format_distribution(file_report.distribution), format_location(root));
      distribution_file.add_on_from = find_add_on_minimum(file_report.distribution);
    }
    distribution_file.is_cache_entry = !file_report.named && !file_report.was_loaded &&
                                       file_report.distribution.kind == Distribution::None &&
                                       caches.contains_entry(file_report.location);
    distribution_file.from_wheel = is_in_wheel(file_report.location);
    distribution_file.torch_cuda = file_report.distribution.torch_cuda;
    if (const auto found = compat_drivers.find(root); found != compat_drivers.end())
      distribution_file.compat_cuda = found->second;
    distribution_files.push_back(std::move(distribution_file));
  }
  return distribution_files;
}

}  // namespace cuda_arch
