#include "cli/scan/scan_result.h"

#include <iterator>

namespace cuda_arch {

void merge_scan_result(ScanResult& destination, ScanResult&& source) {
  std::ranges::move(source.file_reports, std::back_inserter(destination.file_reports));
  std::ranges::move(source.metadata_files, std::back_inserter(destination.metadata_files));
  destination.layers.merge(source.layers);
  destination.manifests.merge(source.manifests);
  destination.manifest_errors.merge(source.manifest_errors);
  destination.symlinks.merge(source.symlinks);
}

}  // namespace cuda_arch
