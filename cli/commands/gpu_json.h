// The key `gpus` in the JSON output of `detect` and `doctor`.
#pragma once

#include "cli/report/json_schema.h"
#include "probe/cuda/gpu.h"

namespace cuda_arch {

struct GpuSummary {
  std::string name;
  ComputeCapability cc;
};
CUDA_ARCH_DEFINE_TO_JSON(GpuSummary, name, cc)

inline std::vector<GpuSummary> make_gpu_summaries(const Gpus& gpus) {
  std::vector<GpuSummary> summaries;
  for (const Gpu& gpu : gpus) summaries.push_back({gpu.name, gpu.cc});
  return summaries;
}

}  // namespace cuda_arch
