// Ranks the files that a command loaded by the likelihood that they caused its failure.
#pragma once

#include "cli/scan/file_report.h"

namespace cuda_arch {

/// Sets `failure_rank` in each report. The rank 0 excludes a file as the cause. `loaded_paths` is in load order.
void rank_failing_libraries(FileReports& file_reports, const std::vector<std::string>& loaded_paths,
                            bool command_failed);

}  // namespace cuda_arch
