// Fleet files: the concatenated output of `nvidia-smi --query-gpu=name,compute_cap,driver_version --format=csv` from
// any number of machines, possibly exported from a spreadsheet.
#pragma once

#include "probe/cuda/gpu.h"
#include "probe/cuda/toolkit.h"

namespace cuda_arch {

/// Returns the distinct GPUs in `text`. Throws `Error`, with `source` and the line number, if a row identifies no GPU.
Gpus parse_fleet(std::string_view text, std::string_view source, const Toolkit& toolkit);

bool is_fleet_header(std::string_view line);

/// Whether `cc` is plausible as a driver's report of a new product, even if the tables lack it.
bool is_future_gpu(std::string_view name, ComputeCapability cc, std::string_view driver);

/// Returns the error message for the user-specified `text`, or an empty string if `cc` is in the architecture table or
/// is a target of `toolkit`. `cc` is the parsed `text`, and is empty if parsing failed.
std::string check_capability(std::string_view text, std::optional<ComputeCapability> cc, const Toolkit& toolkit);

}  // namespace cuda_arch
