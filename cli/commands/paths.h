// The PATH arguments of `check`, `list` and `supports`.
#pragma once

#include "cli/commands/command.h"
#include "cli/report/report.h"
#include "cli/util/console.h"
#include "probe/base/error.h"

namespace cuda_arch {

inline void add_path_arguments(CLI::App& app, Strings& paths) {
  app.add_option("PATH", paths, "Files, directories, environments, wheels, conda packages, container images");
}

inline void require_paths(const Strings& paths, std::string_view command_name) {
  if (!paths.empty()) return;
  throw_error(ExitCode::BadInput,
              std::format("No PATH was given.\n  Specify a file or a directory: cuda-arch {} .", command_name));
}

/// Prints a note if no file has GPU code, and the errors of unreadable files. Returns the exit code.
inline int finish_path_report(const FileReports& file_reports, const ReportStyle& style) {
  if (count_files(file_reports, FileState::Skipped) == file_reports.size()) print_note("No GPU code was found.");
  return finish_report(file_reports, style);
}

}  // namespace cuda_arch
