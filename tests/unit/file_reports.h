// Synthetic file reports.
#pragma once

#include "cli/scan/file_report.h"
#include "tests/unit/support.h"

namespace cuda_arch {

/// Returns the report of a file with one `verdict` for one GPU.
inline FileReport make_file_report(const Location& location, Verdict verdict, const Distribution& distribution = {}) {
  FileReport file_report{{parse_test_targets("75-real")}, location};
  CompatibilityResult result;
  result.verdict = verdict;
  result.error = verdict == Verdict::Fails ? CudaError::NoImage : CudaError::None;
  result.reason = "the reason";
  file_report.results = {result};
  file_report.distribution = distribution;
  return file_report;
}

}  // namespace cuda_arch
