#pragma once

#include "cli/scan/check_binary.h"

namespace cuda_arch {

enum class InputKind {
  CommandLine,  ///< Paths that the user named. A file in an unknown format is reported.
  Loaded,       ///< Files that a process loaded.
};

/// Scans files, directories and archives in parallel. The reports are sorted by location, and have their distributions
/// but no fixes. Throws `std::bad_alloc` if any thread runs out of memory.
FileReports scan_paths(const std::vector<std::string>& paths, const ScanRequest& request,
                       InputKind input_kind = InputKind::CommandLine);

}  // namespace cuda_arch
