#pragma once

#include "cli/distributions/metadata.h"
#include "cli/scan/file_report.h"

namespace cuda_arch {

/// Sets the `distribution` of each report.
void assign_distributions(const MetadataFiles& metadata_files, FileReports& file_reports);

/// Returns the input of `apply_distribution_policy` for each report with results. Call `assign_distributions` first.
std::vector<DistributionFile> make_distribution_files(FileReports& file_reports, const MetadataFiles& metadata_files);

}  // namespace cuda_arch
