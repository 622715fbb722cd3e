#include "cli/build/build_report.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>
#include <set>

#include "cli/report/report.h"
#include "cli/util/text_format.h"
#include "probe/base/file.h"

namespace cuda_arch {
namespace {

constexpr size_t kMaxListedFileCount = 3;

// Returns a line that lists the `calls` with `action`, or an empty string if there are none.
std::string format_calls_with_action(const std::vector<CallRecord>& calls, RewriteAction action,
                                     std::string_view description) {
  std::string names;
  size_t call_count = 0;
  for (const CallRecord& call : calls) {
    if (call.action != action || ++call_count > kMaxListedFileCount) continue;
    append_list_item(
        names, ", ",
        std::format("{} ({})", sanitize_for_terminal(get_base_name(call.source)), format_nvcc_targets(call.targets)));
  }
  if (call_count > kMaxListedFileCount) names += std::format(" and {} more", call_count - kMaxListedFileCount);
  return call_count == 0 ? "" : std::format("cuda-arch: {}: {}.\n", description, names);
}

bool is_in_python_package(const BuildOutput& output) {
  return !output.wheel_member.empty() ||
         std::ranges::any_of(std::array{"/lib.linux-", ".cpython-", ".abi3."},
                             [&output](const char* part) { return output.path.contains(part); });
}

// The libraries of a Python package form a distribution, as they will in its wheel. Any other linked file keeps its own
// verdict. An object or a standalone image is only an input of other code, so the whole build is its distribution.
void apply_build_distributions(std::vector<BuildOutput>& outputs, const Gpus& gpus) {
  std::vector<DistributionFile> all_files;
  std::vector<DistributionFile> package_files;
  for (BuildOutput& output : outputs) {
    all_files.push_back({.file = &output, .path = output.path, .distribution = "build", .needed = output.is_linked});
    if (output.is_linked && !output.program && !output.is_dependency && is_in_python_package(output))
      package_files.push_back({&output, output.path, "package"});
  }
  apply_distribution_policy(all_files, gpus, HostCheck::Off);
  apply_distribution_policy(package_files, gpus, HostCheck::Off);
}

std::string format_output_path(std::string_view path, const BuildRequest& request) {
  // The path of a deleted directory, such as pip's temporary build directory, is of no use to the reader.
  if (!remove_prefix(path, request.working_directory + "/") && !std::filesystem::exists(path))
    path = get_base_name(path);
  return sanitize_for_terminal(path);
}

// Appends the `lines` that `text` does not contain yet.
void append_unique_lines(std::string& text, std::string_view lines) {
  while (!lines.empty()) {
    const std::string line = std::format("  {}\n", consume_line(lines));
    if (!text.contains(line)) text += line;
  }
}

// Returns the cause for an output whose `cause_path` no shim recorded.
std::string explain_unrecorded_cause(const BuildOutput& output, const SessionRecords& records) {
  // The error for the unwrapped calls states the cause.
  if (!output.cause.empty() || !records.unwrapped_calls.empty()) return output.cause;
  return sanitize_for_terminal(get_base_name(output.cause_path)) +
         " was written during this build, but not by a compiler call of this command.\n"
         "It is a copy of a stale or prebuilt file, or a build server compiled it.";
}

// Returns the phrase for a result that the report lists, or null.
const char* get_listed_status(const BuildOutput& output, const CompatibilityResult& result) {
  if (result.verdict == Verdict::Fails) return "fails";
  if (result.verdict != Verdict::Partial || result.exemption == Exemption::NvidiaLibrary ||
      result.exemption == Exemption::Variant)
    return nullptr;
  if (result.exemption != Exemption::OptionalLibrary) return "is partial";
  // An unrecorded object for newer GPUs is either stale or requires those GPUs.
  return output.is_linked || (output.cause_path == output.path && !has_suffix(output.images)) ? "is unavailable"
                                                                                              : nullptr;
}

}  // namespace

std::string format_calls_report(const Session& session, const SessionRecords& records) {
  ArchSet project_targets;
  size_t call_count = 0;
  for (const CallRecord& call : records.calls) {
    if (call.action != RewriteAction::Planned) continue;
    ++call_count;
    for (const ArchTarget target : call.targets) insert_target(project_targets, target);
  }
  std::string plans;
  std::string warnings;
  for (const Plan& plan : records.plans) {
    const std::string notes = session.read_plan_notes(plan);
    std::string_view rest = notes;
    append_list_item(plans, " or ", std::format("{} ({})", format_nvcc_targets(plan.images), consume_line(rest)));
    warnings += rest;
  }
  if (!project_targets.empty())
    plans += (session.request().add_project_targets ? ", in addition to " : ", instead of ") +
             format_nvcc_targets(project_targets);
  return (call_count == 0 ? "" : std::format("cuda-arch: {} got {}.\n", format_count(call_count, "nvcc call"), plans)) +
         warnings +
         format_calls_with_action(records.calls, RewriteAction::SingleTarget,
                                  "got one image, the maximum for their output format") +
         format_calls_with_action(records.calls, RewriteAction::Unchanged, "unchanged, with only a or f targets") +
         format_calls_with_action(records.calls, RewriteAction::ProjectTargets,
                                  "kept the project's list, since they do not compile under the plan");
}

OutputsReport format_outputs_report(const BuildRequest& request, const SessionRecords& records,
                                    std::vector<BuildOutput> outputs, const std::vector<bool>& is_planned) {
  const Gpus& gpus = request.requested.gpus;
  apply_build_distributions(outputs, gpus);
  std::set<std::string> built_paths;
  for (const BuildOutput& output : outputs) {
    if (output.cause_path != output.path) built_paths.insert(output.path);
  }
  VerdictCounts counts;
  VerdictCounts reported_counts;
  std::string text;
  // The last output is listed first, because it is the most likely to be the file that the user runs.
  for (const BuildOutput& output : std::views::reverse(outputs)) {
    size_t worst_index = std::ranges::find(is_planned, true) - is_planned.begin();
    for (size_t i = worst_index; i < gpus.size(); ++i) {
      if (is_planned[i] && is_worse(output.results[i].verdict, output.results[worst_index].verdict)) worst_index = i;
    }
    const CompatibilityResult& result = output.results.at(worst_index);
    ++counts[result.verdict];
    const char* status = get_listed_status(output, result);
    if (status == nullptr || ++reported_counts[result.verdict] > kMaxListedFileCount) continue;
    const std::string path = format_output_path(output.path, request);
    text += std::format("cuda-arch: {} {} on {}: {}\n", path, status, describe_gpu(gpus[worst_index]), result.reason);
    // If this build compiled `cause_path`, the cause is that call's architecture list, which is printed already.
    const bool is_recorded = output.cause_path.empty() || built_paths.contains(output.cause_path);
    const bool fails = result.verdict == Verdict::Fails;
    const bool is_specific = is_architecture_specific(output.images);
    if (!is_recorded && !is_specific && (fails || result.exemption == Exemption::OptionalLibrary))
      append_unique_lines(text, explain_unrecorded_cause(output, records));
    if (fails && (is_recorded || is_specific))
      append_unique_lines(text, "If it is only for other GPUs, add: --ignore " + quote_shell_argument(path));
  }
  return {std::format("{}cuda-arch: {}\n", text, format_verdict_counts(counts)), counts.contains(Verdict::Fails)};
}

}  // namespace cuda_arch
