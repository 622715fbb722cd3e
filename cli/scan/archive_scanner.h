// Wheels, conda packages, container images and other archives, streamed through libarchive.
#pragma once

#include "cli/scan/member_reader.h"
#include "cli/scan/walk.h"

namespace cuda_arch {

/// Scans one archive on disk, or the directory of an extracted container image.
class ArchiveScanner {
 public:
  ArchiveScanner(InputFile file, ArchiveFormat archive_format);

  const std::string& path() const { return file_.path; }
  /// False for a compressed archive, whose members can only be read sequentially.
  bool supports_parallel_scan() const {
    return archive_format_ == ArchiveFormat::Zip || archive_format_ == ArchiveFormat::Tar ||
           archive_format_ == ArchiveFormat::Directory;
  }
  /// Scans the members that no other thread has claimed. Several threads may call it at once.
  ScanResult scan_members(const ScanRequest& request, Progress& progress);

 private:
  void scan_directory(const ArchiveScanContext& context, ScanResult& scan_result);

  InputFile file_;
  ArchiveFormat archive_format_;
  std::vector<std::string> directory_members_;
  ArchiveScanState state_;
};

}  // namespace cuda_arch
