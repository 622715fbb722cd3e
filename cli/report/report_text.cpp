// The text output of `check`, `doctor` and `run`.

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <span>

#include "cli/report/report.h"
#include "cli/util/console.h"
#include "cli/util/text_format.h"

namespace cuda_arch {
namespace {

// The limits of a report without --verbose.
constexpr size_t kMaxFailingRowCount = 4;
constexpr size_t kMaxJitFileCount = 2;
constexpr size_t kMaxPartialFileCount = 3;
constexpr size_t kMaxPassingFileCount = 20;
constexpr size_t kMaxPassingGroupCount = 3;

using FileList = std::vector<const FileReport*>;

/// The files of one distribution, or one file that belongs to no distribution.
struct FileGroup {
  std::string distribution;
  FileList files;  ///< The most severe verdict first.
};

Verdict get_group_verdict(const FileGroup& group) { return get_worst_verdict(*group.files[0]); }

// Returns the groups with the most severe verdict first.
std::vector<FileGroup> group_files(const FileReports& file_reports) {
  std::vector<FileGroup> groups;
  std::map<std::string, size_t> group_indices;
  for (const FileReport& file_report : file_reports) {
    if (file_report.state != FileState::Checked) continue;
    const std::string distribution = format_distribution(file_report.distribution);
    const size_t index =
        distribution.empty() ? groups.size() : group_indices.emplace(distribution, groups.size()).first->second;
    if (index == groups.size()) groups.push_back({distribution, {}});
    groups[index].files.push_back(&file_report);
  }
  for (FileGroup& group : groups)
    std::ranges::stable_sort(group.files, is_worse, [](const FileReport* file) { return get_worst_verdict(*file); });
  std::ranges::stable_sort(groups, is_worse, get_group_verdict);
  return groups;
}

class CheckReportFormatter {
 public:
  CheckReportFormatter(const Gpus& gpus, const ReportStyle& style) : gpus_(gpus), style_(style) {}

  std::string format_report(const FileReports& file_reports) {
    const std::vector<FileGroup> groups = group_files(file_reports);
    const auto first_passing = std::ranges::find_if(
        groups, [this](const FileGroup& group) { return !needs_explanation(get_group_verdict(group), style_); });
    add_failing_rows({groups.begin(), first_passing});
    add_passing_rows({first_passing, groups.end()});
    if (rows_.empty()) return {};
    const std::string causes = format_causes(file_reports, gpus_, style_);
    std::string text = format_table() + causes;
    // The notes on `partial` and `jit` files would distract from a failure.
    if (causes.empty() || style_.verbose)
      text += (partial_notes_.empty() ? "" : "\nUnavailable:\n" + partial_notes_) + format_jit_notes(file_reports);
    return text + "\n" + format_summary(file_reports);
  }

 private:
  struct Row {
    std::string title;
    std::vector<Verdict> verdicts;  ///< One for each GPU.
  };

  void add_row(std::string title, const FileList& files) {
    Row& row = rows_.emplace_back(std::move(title), std::vector(gpus_.size(), Verdict::Runs));
    for (const FileReport* file : files) {
      for (size_t i = 0; i < gpus_.size(); ++i)
        row.verdicts[i] = get_worse_verdict(row.verdicts[i], file->results[i].verdict);
    }
  }

  void add_group_rows(const FileGroup& group) {
    if (group.distribution.empty()) return add_row(format_short_path(*group.files[0]), group.files);
    add_row(std::format("{} ({})", group.distribution, format_count(group.files.size(), "file")), group.files);
    for (const FileReport* file : group.files) {
      if (style_.verbose) add_row("  " + format_short_path(*file), {file});
    }
  }

  // Adds the reason of each file's first `partial` verdict or, with --verbose, of every `partial` verdict.
  void add_partial_notes(const FileGroup& group) {
    size_t note_count = 0;
    for (const FileReport* file : group.files) {
      for (const CompatibilityResult& result : file->results) {
        if (result.verdict != Verdict::Partial || (result.exemption == Exemption::Variant && !style_.verbose)) continue;
        if (++note_count <= kMaxPartialFileCount || style_.verbose)
          partial_notes_ += wrap_text(format_short_path(*file) + ": " + result.reason, 2,
                                      style_.verbose ? std::string_view::npos : 2);
        if (!style_.verbose) break;
      }
    }
    if (note_count > kMaxPartialFileCount && !style_.verbose)
      partial_notes_ += std::format("  and in {} more of {}\n", note_count - kMaxPartialFileCount, group.distribution);
  }

  void add_failing_rows(std::span<const FileGroup> groups) {
    const size_t shown_count =
        style_.verbose || groups.size() <= kMaxFailingRowCount ? groups.size() : kMaxFailingRowCount - 1;
    for (const FileGroup& group : groups.first(shown_count)) add_group_rows(group);
    FileList collapsed;
    for (const FileGroup& group : groups.subspan(shown_count)) collapsed.append_range(group.files);
    if (!collapsed.empty())
      add_row(std::format("{} more ({} files)", groups.size() - shown_count, collapsed.size()), collapsed);
  }

  void add_passing_rows(std::span<const FileGroup> groups) {
    const size_t file_count = std::ranges::count(groups, std::string(), &FileGroup::distribution);
    const size_t distribution_count = groups.size() - file_count;
    const bool collapse_distributions = !style_.verbose && distribution_count > kMaxPassingGroupCount;
    const bool collapse_files =
        !style_.verbose && file_count > (rows_.empty() ? kMaxPassingFileCount : kMaxPassingGroupCount);
    FileList distribution_files;
    FileList unowned_files;
    const char* qualifier = rows_.empty() ? "" : " other";
    for (const FileGroup& group : groups) {
      if (group.distribution.empty() ? collapse_files : collapse_distributions) {
        (group.distribution.empty() ? unowned_files : distribution_files).append_range(group.files);
      } else {
        add_group_rows(group);
        add_partial_notes(group);
      }
    }
    if (collapse_distributions)
      add_row(std::format("{}{} packages ({} files)", distribution_count, qualifier, distribution_files.size()),
              distribution_files);
    if (collapse_files) add_row(std::format("{}{} files", unowned_files.size(), qualifier), unowned_files);
  }

  // Returns two lines. With more than three GPUs, the name is on the first and the compute capability on the second.
  std::array<std::string, 2> format_column_heading(const Gpu& gpu) const {
    const bool is_ambiguous = std::ranges::count(gpus_, gpu.cc, &Gpu::cc) > 1;
    const std::string driver = is_ambiguous && !gpu.driver.text.empty() ? " " + gpu.driver.text : "";
    std::string_view name = is_physical_gpu(gpu) ? std::string_view(gpu.name) : std::string_view();
    if (!name.empty() && gpus_.size() <= 3) return {"", std::format("{} ({}){}", name, gpu.cc, driver)};
    for (const char* brand : {"NVIDIA ", "GeForce ", "Tesla "}) remove_prefix(name, brand);
    return {std::string(name), format_version(gpu.cc) + driver};
  }

  std::string format_table() const {
    size_t title_width = 0;
    for (const Row& row : rows_) title_width = std::max(title_width, row.title.size());
    std::vector<std::string> lines(2, pad_right("", title_width));
    for (const Row& row : rows_) lines.push_back(pad_right(row.title, title_width));
    for (size_t i = 0; i < gpus_.size(); ++i) {
      const auto [name, capability] = format_column_heading(gpus_[i]);
      size_t width = std::max(name.size(), capability.size());
      for (const Row& row : rows_) width = std::max(width, std::string_view(format_verdict(row.verdicts[i])).size());
      if (i + 1 == gpus_.size()) width = 0;
      lines[0] += "  " + pad_right(name, width);
      lines[1] += "  " + pad_right(capability, width);
      for (size_t row_index = 0; row_index < rows_.size(); ++row_index) {
        const Verdict verdict = rows_[row_index].verdicts[i];
        lines[2 + row_index] += "  " + colorize_verdict(verdict, pad_right(format_verdict(verdict), width), style_);
      }
    }
    std::string text;
    for (const std::string& line : lines) text += trim_whitespace(line).empty() ? "" : line + "\n";
    return text;
  }

  std::string format_jit_notes(const FileReports& file_reports) const {
    std::string text;
    size_t file_count = 0;
    for (const FileReport& file : file_reports) {
      const auto result = std::ranges::find(file.results, Verdict::Jit, &CompatibilityResult::verdict);
      if (result == file.results.end() || (++file_count > kMaxJitFileCount && !style_.verbose)) continue;
      const Fix& fix = file.fixes[result - file.results.begin()];
      text += wrap_text(format_short_path(file) + ": " + result->reason, 2);
      text += wrap_text(
          "to avoid it, " + (fix.description.empty() ? "use a build with cubins for this GPU" : fix.description), 4);
      if (!fix.command.empty()) text += std::format("      {}\n", fix.command);
    }
    return file_count == 0 ? ""
                           : std::format("\nPTX JIT compilation at the first start, in {}:\n{}",
                                         format_count(file_count, "file"), text);
  }

  const Gpus& gpus_;
  const ReportStyle& style_;
  std::vector<Row> rows_;
  std::string partial_notes_;
};

}  // namespace

std::string colorize_verdict(Verdict verdict, std::string_view text, const ReportStyle& style) {
  const char* color = verdict == Verdict::Fails           ? "\033[1;31m"
                      : needs_explanation(verdict, style) ? "\033[33m"
                                                          : "\033[32m";
  return style.color ? std::format("{}{}\033[0m", color, text) : std::string(text);
}

std::string format_short_path(const FileReport& file_report) {
  // The end of site-packages/ and of dist-packages/.
  constexpr std::string_view kSiteSuffix = "-packages/";
  constexpr size_t kMaxPathLength = 70;
  const bool has_distribution = file_report.distribution.kind != Distribution::None;
  std::string path = has_distribution ? file_report.location.path() : format_location(file_report.location);
  if (const size_t site_offset = path.rfind(kSiteSuffix); has_distribution && site_offset != std::string::npos)
    path.erase(0, site_offset + kSiteSuffix.size());
  if (const std::string home = get_environment("HOME") + "/"; home.size() > 2 && path.starts_with(home))
    path.replace(0, home.size(), "~/");
  const size_t tail_offset = path.size() > kMaxPathLength
                                 ? std::min(path.find('/', path.size() - kMaxPathLength), path.rfind('/'))
                                 : std::string::npos;
  return sanitize_for_terminal(tail_offset == std::string::npos ? path : "..." + path.substr(tail_offset));
}

std::string format_verdict_counts(const VerdictCounts& counts) {
  size_t file_count = 0;
  std::string list;
  for (const auto& [verdict, count] : counts) {
    file_count += count;
    append_list_item(list, ", ", std::format("{} {}", count, format_verdict(verdict)));
  }
  return std::format("{} with GPU code{}{}.", format_count(file_count, "file"), list.empty() ? "" : ": ", list);
}

std::string format_summary(const FileReports& file_reports) {
  VerdictCounts counts;
  for (const FileReport& file_report : file_reports) {
    if (file_report.state == FileState::Checked) ++counts[get_worst_verdict(file_report)];
  }
  if (counts.empty()) return "No GPU code was found there.\n";
  const bool is_partial_worst = counts.begin()->first == Verdict::Partial;
  return std::format("{}{}\n", format_verdict_counts(counts),
                     is_partial_worst ? " Partial lacks only code for other GPUs; see --verbose." : "");
}

std::string format_check_report(const FileReports& file_reports, const Gpus& gpus, const ReportStyle& style) {
  return CheckReportFormatter(gpus, style).format_report(file_reports);
}

std::string format_skipped_files(const FileReports& file_reports, const ReportStyle& style) {
  constexpr size_t kMaxListedCount = 3;
  const size_t count = count_files(file_reports, FileState::Skipped);
  if (count == 0) return {};
  if (count > kMaxListedCount && !style.verbose)
    return std::format("{} files were skipped; --verbose lists them.\n", count);
  std::string text = std::format("{} {} skipped:\n", format_count(count, "file"), count == 1 ? "was" : "were");
  for (const FileReport& file_report : file_reports) {
    if (file_report.state == FileState::Skipped)
      text += wrap_text(format_short_path(file_report) + ": " + file_report.problem, 2);
  }
  return text;
}

int finish_report(const FileReports& file_reports, const ReportStyle& style) {
  bool has_failure = style.strict && count_files(file_reports, FileState::Checked) == 0;
  for (const FileReport& file_report : file_reports) {
    const Verdict verdict = get_worst_verdict(file_report);
    has_failure |= style.strict ? needs_explanation(verdict, style) : verdict == Verdict::Fails;
    if (file_report.state == FileState::Unreadable) print_note(file_report.problem);
  }
  return count_files(file_reports, FileState::Unreadable) != 0 ? 2 : static_cast<int>(has_failure);
}

}  // namespace cuda_arch
