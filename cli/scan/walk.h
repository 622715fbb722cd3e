// Expands the input paths to the list of files to scan.
#pragma once

#include "cli/scan/scan_result.h"

namespace cuda_arch {

struct InputFile {
  std::string path;
  uint64_t size = 0;
  bool named = false;               ///< It is one of the input paths.
  bool is_container_image = false;  ///< It is a directory that contains a container image.
  bool is_dependency = false;       ///< A named file needs this shared library.
};

/// Returns each inode once, however many links refer to it. The source directories of editable installs are included.
/// Adds their metadata, and the reports of unreadable or skipped paths, to `scan_result`.
std::vector<InputFile> find_input_files(const std::vector<std::string>& paths, ScanResult& scan_result);

}  // namespace cuda_arch
