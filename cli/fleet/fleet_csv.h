#pragma once

#include "probe/cuda/gpu.h"

namespace cuda_arch {

/// Returns the fleet file for `gpus`. The file has a `runner` column if any GPU has a runner.
std::string format_fleet(const Gpus& gpus);

}  // namespace cuda_arch
