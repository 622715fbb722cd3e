// Formats file reports as text and as JSON.
#pragma once

#include <functional>
#include <map>

#include "cli/scan/file_report.h"

namespace cuda_arch {

struct ReportStyle {
  bool color = false;
  bool strict = false;   ///< Also explain the verdict `partial`.
  bool verbose = false;  ///< Print a row for every file.
};

/// Whether the report has a paragraph for a file with this verdict.
inline bool needs_explanation(Verdict verdict, const ReportStyle& style) {
  return !is_usable(verdict) || (style.strict && verdict == Verdict::Partial);
}
/// Returns `text` in the terminal color of `verdict`, or unchanged if `style` has no color.
std::string colorize_verdict(Verdict verdict, std::string_view text, const ReportStyle& style);
/// Returns the path of a distribution's file relative to its environment or archive. Returns the full path of any other
/// file, with ~ for the home directory. A long path loses its leading components.
std::string format_short_path(const FileReport& file_report);

/// Returns a paragraph with one fix for each root cause, the most severe first. Each begins with an empty line.
std::string format_causes(const FileReports& file_reports, const Gpus& gpus, const ReportStyle& style);
struct WorstVerdictFirst {
  bool operator()(Verdict a, Verdict b) const { return is_worse(a, b); }
};
/// The number of files with each verdict.
using VerdictCounts = std::map<Verdict, size_t, WorstVerdictFirst>;
/// Returns "3 files with GPU code: 1 fails, 2 runs."
std::string format_verdict_counts(const VerdictCounts& counts);
/// Returns the last line of a report.
std::string format_summary(const FileReports& file_reports);
/// Returns a table of files against GPUs, failures first, followed by the causes. Empty if no file was checked.
std::string format_check_report(const FileReports& file_reports, const Gpus& gpus, const ReportStyle& style);
/// Returns the number of skipped files, and their paths if they are few or `style` is verbose.
std::string format_skipped_files(const FileReports& file_reports, const ReportStyle& style);
/// Returns the architecture sets of each file's fatbins.
std::string format_list_report(const FileReports& file_reports);

using TextSink = std::function<void(std::string_view)>;
/// `first_members` is JSON text that precedes the key `files`: additional members, each followed by a comma.
void write_check_json(const FileReports& file_reports, const Gpus& gpus, const TextSink& write_text,
                      std::string_view first_members = {});
void write_list_json(const FileReports& file_reports, const TextSink& write_text);

/// Prints the error of each unreadable file, and returns the exit code.
int finish_report(const FileReports& file_reports, const ReportStyle& style);

}  // namespace cuda_arch
