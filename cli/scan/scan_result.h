#pragma once

#include <atomic>
#include <map>
#include <stdexcept>

#include "cli/distributions/metadata.h"
#include "cli/scan/check_binary.h"
#include "cli/scan/path_list.h"

namespace cuda_arch {

/// The changes that one layer of a container image makes to the layers below it.
struct Layer {
  PathList replaced_paths;      ///< The paths that it writes or deletes, including their descendants.
  PathList opaque_directories;  ///< The directories whose lower contents it hides.
  std::multimap<std::string, std::string> hard_links;  ///< Maps each target to its links.
};

/// The output of scanning files and archives. The maps describe an archive that may be a container image, and are keyed
/// by member path.
struct ScanResult {
  FileReports file_reports;
  MetadataFiles metadata_files;
  std::map<std::string, Layer> layers;
  std::map<std::string, std::string> manifests;
  std::map<std::string, std::string> manifest_errors;  ///< The error message for each possible manifest past a limit.
  std::map<std::string, std::string> symlinks;
};

void merge_scan_result(ScanResult& destination, ScanResult&& source);

/// The input exceeds a documented limit, so nothing more is read from the outermost archive. It is not an `Error`, so
/// that the handlers for a corrupt member do not catch it.
struct ArchiveLimitError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Shared by all threads.
struct Progress {
  std::atomic<uint64_t> file_count{0};
  std::atomic<uint64_t> byte_count{0};
};

}  // namespace cuda_arch
