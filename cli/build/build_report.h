// The summary that `cuda-arch build` prints after the build.
#pragma once

#include "cli/build/session.h"

namespace cuda_arch {

/// Returns the architectures that the nvcc calls received, and the architectures that these replaced.
std::string format_calls_report(const Session& session, const SessionRecords& records);

struct OutputsReport {
  std::string text;
  bool has_failure = false;
};
/// `is_planned` has an element for each GPU of `request`. Only the verdicts on planned GPUs count.
OutputsReport format_outputs_report(const BuildRequest& request, const SessionRecords& records,
                                    std::vector<BuildOutput> outputs, const std::vector<bool>& is_planned);

}  // namespace cuda_arch
