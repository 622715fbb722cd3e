#include "cli/scan/unknown_file.h"

#include "cli/util/file_names.h"

namespace cuda_arch {

void report_unknown_file(const Location& location, std::string_view head, FileOrigin origin,
                         FileReports& file_reports) {
  using namespace std::string_view_literals;
  const std::string_view name = location.name();
  // Docker leaves empty files where it mounted the driver, and macOS archives each file's attributes as a "._" file.
  if ((head.empty() && is_nvidia_tool(name)) || name.starts_with("._")) return;
  const bool is_truncated_magic =
      head.size() >= 2 && ("\177ELF"sv.starts_with(head) || "!<arch>\n"sv.starts_with(head));
  const bool has_known_extension = is_named_as_gpu_code(name) || has_archive_name(name);
  const char* cause = head.empty() ? "the file is empty" : "the content does not match the file extension";
  if (is_truncated_magic || is_named_as_library(name) || (has_known_extension && origin == FileOrigin::ByName)) {
    const std::string detail = is_truncated_magic ? std::format("the file ends after {} bytes", head.size()) : cause;
    file_reports.push_back(make_unreadable_report(
        location, std::format("{}: truncated or corrupt file: {}.\n  Download or build the file again.",
                              sanitize_for_terminal(format_location(location)), detail)));
  } else if (has_known_extension) {
    file_reports.push_back(make_skipped_report(location, cause));
  }
}

}  // namespace cuda_arch
