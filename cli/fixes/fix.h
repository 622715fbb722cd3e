#pragma once

#include "cli/scan/file_report.h"

namespace cuda_arch {

/// Sets `fixes` in each report: a suggested fix for each `fails` or `jit` verdict, selected by the origin of the file's
/// distribution and by the CUDA error. Any other verdict gets an empty `Fix`.
void add_fixes(const Gpus& gpus, FileReports& file_reports);

}  // namespace cuda_arch
