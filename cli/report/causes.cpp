// Groups the failures by root cause, and formats a paragraph for each cause.

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "cli/report/report.h"
#include "cli/util/text_format.h"

namespace cuda_arch {
namespace {

constexpr size_t kMaxCauseCount = 3;
/// No further paragraph begins after this number of lines, so that a report needs at most one screen.
constexpr int kMaxPrecedingLineCount = 11;
constexpr size_t kMaxOtherSubjectCount = 4;

// Returns the text of cudaGetErrorString.
const char* get_cuda_error_string(CudaError error) {
  switch (error) {
    case CudaError::NoImage:
      return "no kernel image is available for execution on the device";
    case CudaError::NewPtx:
      return "the provided PTX was compiled with an unsupported toolchain";
    case CudaError::InsufficientDriver:
      return "CUDA driver version is insufficient for CUDA runtime version";
    default:
      return "device kernel image is invalid";
  }
}

struct Failure {
  const FileReport* file;
  size_t gpu_index;
};
const CompatibilityResult& get_result(const Failure& failure) { return failure.file->results[failure.gpu_index]; }

// The subject of a paragraph is the file's distribution, or the file itself if it belongs to none.
std::string format_subject(const Failure& failure) {
  const Distribution& distribution = failure.file->distribution;
  return distribution.kind != Distribution::None ? format_distribution(distribution) : format_short_path(*failure.file);
}

// A failure with a higher priority is reported first. The criteria are the failure rank, the severity, PyTorch,
// first-party code, and then the distribution's main file.
auto get_report_priority(const Failure& failure) {
  const FileReport& file = *failure.file;
  return std::tuple(file.failure_rank, get_severity(get_result(failure).verdict), is_torch(file.distribution),
                    file.nvidia == nullptr, is_locally_built(file.distribution), file.has_primary_set,
                    get_result(failure).fatbins);
}

/// The failures that have one root cause, by descending priority.
using Cause = std::vector<Failure>;

std::vector<Cause> find_causes(const FileReports& file_reports, const ReportStyle& style) {
  std::vector<Failure> failures;
  for (const FileReport& file : file_reports) {
    for (size_t gpu_index = 0; gpu_index < file.results.size(); ++gpu_index) {
      if (needs_explanation(file.results[gpu_index].verdict, style)) failures.push_back({&file, gpu_index});
    }
  }
  std::ranges::stable_sort(failures, std::greater(), get_report_priority);
  std::vector<Cause> causes;
  std::map<std::pair<Verdict, std::string>, size_t> cause_indices;
  for (const Failure& failure : failures) {
    const std::string& cause = failure.file->fixes[failure.gpu_index].cause;
    const auto [entry, is_new] = cause_indices.try_emplace(
        {get_result(failure).verdict, cause.empty() ? format_subject(failure) : cause}, causes.size());
    if (is_new) causes.emplace_back();
    causes[entry->second].push_back(failure);
  }
  return causes;
}

std::string format_cause_heading(const Cause& cause, const Gpus& gpus, const ReportStyle& style) {
  std::set<size_t> gpu_indices;
  for (const Failure& failure : cause) gpu_indices.insert(failure.gpu_index);
  std::string names;
  for (const size_t gpu_index : gpu_indices) {
    const Gpu& gpu = gpus[gpu_index];
    const std::string short_name = is_physical_gpu(gpu) && !gpu.name.empty() ? gpu.name : format_version(gpu.cc);
    append_list_item(names, ", ", gpu_indices.size() == 1 ? describe_gpu(gpu) : short_name);
  }
  const Verdict verdict = get_result(cause[0]).verdict;
  return wrap_text(std::format("{} {}{} on {}", format_subject(cause[0]), verdict == Verdict::Fails ? "" : "is ",
                               colorize_verdict(verdict, format_verdict(verdict), style), names),
                   0);
}

// A paragraph explains only its first failure. This line names the subjects of the other failures.
std::string format_other_subjects(const Cause& cause) {
  std::set<std::string> seen_subjects{format_subject(cause[0])};
  std::string names;
  size_t nvidia_count = 0;
  size_t other_count = 0;
  for (const Failure& failure : cause) {
    const std::string subject = format_subject(failure);
    if (!seen_subjects.insert(subject).second) continue;
    if (is_nvidia_distribution(failure.file->distribution)) {
      ++nvidia_count;
    } else if (++other_count <= kMaxOtherSubjectCount) {
      append_list_item(names, ", ", subject);
    }
  }
  if (other_count > kMaxOtherSubjectCount) names += std::format(", {} more", other_count - kMaxOtherSubjectCount);
  if (nvidia_count != 0) append_list_item(names, ", ", format_count(nvidia_count, "NVIDIA package"));
  return names.empty() ? "" : wrap_text("the same cause: " + names, 2, 2);
}

// Returns " (and 2 more)" if the subject of the first failure has three failing files.
std::string format_other_file_count(const Cause& cause) {
  std::set<const FileReport*> files;
  for (const Failure& failure : cause) {
    if (format_subject(failure) == format_subject(cause[0])) files.insert(failure.file);
  }
  return files.size() > 1 ? std::format(" (and {} more)", files.size() - 1) : "";
}

std::string format_cause(const Cause& cause, const Gpus& gpus, const ReportStyle& style) {
  std::string text = "\n" + format_cause_heading(cause, gpus, style);
  const Fix& fix = cause[0].file->fixes[cause[0].gpu_index];
  if (!fix.description.empty()) text += wrap_text("fix: " + fix.description + (fix.command.empty() ? "" : ":"), 2);
  if (!fix.command.empty()) text += std::format("    {}\n", fix.command);
  for (const Failure& failure : cause) {
    const bool is_subject = failure.file == cause[0].file && failure.file->distribution.kind == Distribution::None;
    const std::string prefix =
        is_subject ? ""
                   : format_short_path(*failure.file) + (style.verbose ? "" : format_other_file_count(cause)) + ": ";
    text += wrap_text(prefix + get_result(failure).reason, 2, style.verbose ? std::string_view::npos : 2);
    if (!style.verbose) break;
  }
  if (const CudaError error = get_result(cause[0]).error; error != CudaError::None)
    text += std::format("  CUDA error {}: {}\n", get_error_code(error), get_cuda_error_string(error));
  return style.verbose ? text : text + format_other_subjects(cause);
}

}  // namespace

std::string format_causes(const FileReports& file_reports, const Gpus& gpus, const ReportStyle& style) {
  const std::vector<Cause> causes = find_causes(file_reports, style);
  std::string text;
  std::string omitted_names;
  std::set<std::string> omitted_subjects;
  for (size_t i = 0; i < causes.size(); ++i) {
    if (style.verbose || (i < kMaxCauseCount && std::ranges::count(text, '\n') <= kMaxPrecedingLineCount)) {
      text += format_cause(causes[i], gpus, style);
    } else if (const std::string subject = format_subject(causes[i][0]); omitted_subjects.insert(subject).second) {
      append_list_item(omitted_names, ", ", subject);
    }
  }
  if (omitted_names.empty()) return text;
  return text + "\n" +
         wrap_text(std::format("--verbose explains {} more: {}", omitted_subjects.size(), omitted_names), 0, 1);
}

}  // namespace cuda_arch
