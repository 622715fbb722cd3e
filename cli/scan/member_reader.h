// Reads the members of one archive, including nested archives.
#pragma once

#include "cli/archives/archive_format.h"
#include "cli/scan/scan_result.h"

namespace cuda_arch {

/// An archive may expand to `kBaseExpansionBytes` plus `kMaxExpansionRatio` times its size.
constexpr int64_t kMaxExpansionRatio = 100;
constexpr int64_t kBaseExpansionBytes = int64_t{1} << 30;
constexpr const char* kUnreadableArchiveReason = "the file has an archive signature but cannot be extracted";

/// The state that is shared by the threads that read one archive on disk.
struct ArchiveScanState {
  std::string path;
  std::atomic<uint64_t> next_member_index{0};  ///< The index of the next member that no thread has claimed.
  std::atomic<int64_t> remaining_bytes{0};  ///< The unused part of the expansion limit. Negative once it is exceeded.
};

struct ArchiveScanContext {
  ArchiveScanState& outermost;
  const ScanRequest& request;
  Progress& progress;
};

/// `open_status` is the result of opening `handle`. `layer` is null unless the archive may be a layer of a container
/// image. Throws `Error` if the archive is corrupt, `ArchiveLimitError` and `std::bad_alloc`.
void read_members(const ArchiveScanContext& context, archive* handle, int open_status, const Location& location,
                  Layer* layer, ScanResult& scan_result);

/// Whether a discovered archive is skipped. One that `is_installed`, in a Python environment or a container image, is
/// data unless `has_code_name` is true for it. Appends a report if the skipped file also has an archive's name.
bool skip_data_archive(const Location& location, bool is_installed, FileReports& file_reports);

}  // namespace cuda_arch
