#include "cli/scan/check_binary.h"

#include <unordered_set>

#include "cli/scan/decompress.h"
#include "cli/scan/file_support.h"
#include "cli/scan/ptx_suffix.h"
#include "probe/base/error.h"
#include "verify/formats/nvidia.h"

namespace cuda_arch {
namespace {

std::vector<ListedFatbin> list_fatbins(const CompatibilityChecker& checker) {
  const Binary& binary = checker.binary();
  const std::unordered_set<const Fatbin*> counted(checker.fatbins().begin(), checker.fatbins().end());
  std::vector<ListedFatbin> listed;
  for (const Fatbin& fatbin : binary.fatbins) {
    const SectionView& section = binary.sections[fatbin.section_index];
    listed.emplace_back(fatbin, section.section, section.member, get_recorded_source(binary, fatbin),
                        counted.contains(&fatbin));
  }
  return listed;
}

FileReport make_checked_report(CompatibilityChecker& checker, const Location& location, const ScanRequest& request,
                               Policy policy) {
  using enum CompatibilityChecker::Wording;
  FileReport report{{}, location};
  describe_file(checker, location.path(), decompress_image, report);
  // A file with one architecture set has no fatbin to exempt.
  const bool is_uniform = checker.count_arch_sets() == 1;
  for (const Gpu& gpu : request.gpus) {
    const CompatibilityResult& result =
        report.results.emplace_back(checker.check(gpu, policy, request.requirements ? WithoutNames : Full));
    report.depends_on_policy =
        report.depends_on_policy || (result.missing != 0 && !is_uniform && report.nvidia == nullptr);
    if (request.requirements)
      report.requirements.push_back(result.verdict != Verdict::Fails ? get_gpu_requirements(checker, gpu, policy)
                                                                     : GpuRequirements());
  }
  const Binary& binary = checker.binary();
  if (!request.requirements && !binary.standalone && get_worst_verdict(report) == Verdict::Fails) {
    report.toolkit = binary.runtime ? binary.runtime : checker.get_toolkit_version();
    report.supported_capabilities = find_supported_capabilities(checker, policy);
  }
  return report;
}

}  // namespace

void check_binary(Binary binary, const Location& location, const ScanRequest& request, FileReports& file_reports,
                  FileOrigin origin) {
  const bool is_listing = request.gpus.empty();
  if (binary.fatbins.empty()) return;
  if (!is_listing && origin != FileOrigin::ByName && is_nvidia_tool(location.name())) {
    return file_reports.push_back(
        make_skipped_report(location, "internal GPU code of the NVIDIA driver, a compiler or a profiler"));
  }
  correct_ptx_suffixes(binary, decompress_image);
  CompatibilityChecker checker(binary, decompress_image);
  if (checker.fatbins().empty() && !is_listing) return;
  FileReport report = make_checked_report(checker, location, request, request.policy.value_or(Policy::Published));
  report.depends_on_policy = report.depends_on_policy && !request.policy && !is_in_wheel(location);
  if (report.depends_on_policy && location.is_in_archive())
    report.local_report = std::make_shared<FileReport>(make_checked_report(checker, location, request, Policy::Local));
  if (request.list_kernels)
    report.kernel_support = std::make_shared<KernelSupport>(get_kernel_support(checker, request.gpus));
  if (is_listing) report.fatbins = list_fatbins(checker);
  file_reports.push_back(std::move(report));
}

void apply_local_policy(const ScanRequest& request, FileReport& file_report) {
  if (!file_report.depends_on_policy || !is_locally_built(file_report.distribution)) return;
  const auto copy_results = [&file_report](const FileReport& local) {
    file_report.results = local.results;
    file_report.requirements = local.requirements;
    file_report.toolkit = local.toolkit;
    file_report.supported_capabilities = local.supported_capabilities;
  };
  if (file_report.local_report) return copy_results(*file_report.local_report);
  try {
    Binary binary = read_binary_file(file_report.location.file);
    correct_ptx_suffixes(binary, decompress_image);
    CompatibilityChecker checker(binary, decompress_image);
    copy_results(make_checked_report(checker, file_report.location, request, Policy::Local));
  } catch (const Error& error) {
    file_report = make_unreadable_report(file_report.location, error.message);
  }
}

}  // namespace cuda_arch
