// The text output of `cuda-arch list`.

#include <format>
#include <map>

#include "cli/report/report.h"
#include "cli/util/text_format.h"

namespace cuda_arch {
namespace {

std::string format_role_suffix(const ListedFatbin& listed) {
  const FatbinRole role = listed.fatbin.role;
  if (role == FatbinRole::Linked) return " (device link)";
  if (!listed.is_counted) return " (no code)";
  if (role == FatbinRole::Relocatable) return " (relocatable)";
  return role == FatbinRole::Embedded ? std::format(" (in {})", sanitize_for_terminal(listed.section)) : "";
}

}  // namespace

std::string format_list_report(const FileReports& file_reports) {
  std::string text;
  for (const FileReport& file_report : file_reports) {
    if (file_report.state != FileState::Checked) continue;
    const std::string distribution = format_distribution(file_report.distribution);
    text += std::format("{}{}\n", sanitize_for_terminal(format_location(file_report.location)),
                        distribution.empty() ? "" : " (" + distribution + ")");
    std::map<std::pair<std::string, ArchSet>, size_t> fatbin_counts;
    for (const ListedFatbin& listed : file_report.fatbins)
      ++fatbin_counts[{format_role_suffix(listed), get_fatbin_targets(listed.fatbin)}];
    for (const auto& [key, count] : fatbin_counts) {
      const auto& [role_suffix, targets] = key;
      text += std::format("  {}{}: {}\n", format_count(count, "fatbin"), role_suffix,
                          targets.empty() ? "empty" : format_cmake_targets(targets, " "));
    }
  }
  return text;
}

}  // namespace cuda_arch
