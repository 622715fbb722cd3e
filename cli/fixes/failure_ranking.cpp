#include "cli/fixes/failure_ranking.h"

#include <algorithm>
#include <map>

namespace cuda_arch {
namespace {

// An executable loads architecture-specific libraries whether or not it calls them.
bool is_optional_library(const FileReport& file_report, bool has_compatible_file, bool command_failed) {
  const auto needs_newer_driver = [](const CompatibilityResult& result) { return result.required_driver.has_value(); };
  if (file_report.program || !is_architecture_specific(file_report.images) ||
      std::ranges::any_of(file_report.results, needs_newer_driver))
    return false;
  return !command_failed || has_compatible_file || file_report.distribution.kind != Distribution::None;
}

// Returns a score that is higher for a more likely cause of the failure, or 0 if the file is not a cause.
int get_likelihood_score(const FileReport& file_report, bool has_compatible_file, bool command_failed) {
  constexpr int kPartialFirstPartyScore = 1;
  constexpr int kNvidiaScore = 2;
  constexpr int kPublishedScore = 3;
  constexpr int kFirstPartyScore = 4;
  // Every extension of PyTorch fails while PyTorch itself fails.
  constexpr int kTorchScore = 5;
  const Verdict verdict = get_worst_verdict(file_report);
  if (is_worse(Verdict::Partial, verdict) || is_optional_library(file_report, has_compatible_file, command_failed))
    return 0;
  if (verdict != Verdict::Fails) return command_failed && is_rebuildable(file_report) ? kPartialFirstPartyScore : 0;
  if (is_torch(file_report.distribution)) return kTorchScore;
  if (file_report.nvidia != nullptr) return kNvidiaScore;
  return is_rebuildable(file_report) ? kFirstPartyScore : kPublishedScore;
}

}  // namespace

void rank_failing_libraries(FileReports& file_reports, const std::vector<std::string>& loaded_paths,
                            bool command_failed) {
  std::map<std::string, int> load_indices;
  for (const std::string& path : loaded_paths) load_indices.emplace(path, static_cast<int>(load_indices.size()));
  const bool has_compatible_file = std::ranges::any_of(file_reports, [](const FileReport& file_report) {
    return file_report.state == FileState::Checked && get_worst_verdict(file_report) != Verdict::Fails;
  });
  for (FileReport& file_report : file_reports) {
    const int score = get_likelihood_score(file_report, has_compatible_file, command_failed);
    // Among files with equal scores, the file that was loaded last is closest to the failure.
    file_report.failure_rank =
        score == 0 ? 0 : score * static_cast<int>(loaded_paths.size()) + load_indices[file_report.location.file];
  }
}

}  // namespace cuda_arch
