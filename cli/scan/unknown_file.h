#pragma once

#include "cli/scan/check_binary.h"

namespace cuda_arch {

/// Reports a file in an unknown format whose name indicates a known one. A library is unreadable (truncated, or a
/// placeholder). An archive, cubin or fatbin is unreadable if `origin` is `ByName`, and is otherwise skipped.
void report_unknown_file(const Location& location, std::string_view head, FileOrigin origin, FileReports& file_reports);

}  // namespace cuda_arch
